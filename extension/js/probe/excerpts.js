// Reports small parts of the page between two looks: what may be a notice, and fields whose value may not last.

const MAX_EXCERPT_ELEMENTS = 400;
const MAX_NOTICE_LENGTH = 600;
/** Of each kind between two commands, so that a page that never rests pays little. */
const MAX_NOTICE_EXCERPTS = 24;
/** By then a toast has slid or faded in. */
const NOTICE_ARRIVES_MS = 350;
const LIVE_REGIONS = "[role=alert], [role=status], [aria-live], output";

/** @type {WeakSet<Element>} */ const formerPasswords = new WeakSet();
/** @type {WeakMap<Element, string>} */ const reportedValues = new WeakMap();
/** @type {Set<Element>} */ const arrivals = new Set();
let noticeExcerpts = { marked: 0, plain: 0 };

/** @param {HTMLInputElement} field */
function noteValue(field) {
  reportedValues.set(field, field.value);
  return field.value;
}

/** Returns false if the element holds too much. @param {Element} element @param {Border.ExcerptReason} reason */
function sendExcerpt(element, reason) {
  const collector = new Collector(MAX_EXCERPT_ELEMENTS);
  /** @type {Visit | null} */ let above = null;
  for (const outer of [...lineage(element)].slice(1).reverse()) {
    above = collector.element(outer, domGetters.tag.call(outer), above, true);
    if (!above) return true;
  }
  const complete = collector.walk(element, true, above) && collector.finish();
  if (!complete) return false;
  // There is no asking later, as the element may be gone.
  const { visits, sheet } = collector;
  const indexes = new Map([...visits.values()].map((visit) => [handleOf(visit.element), visit.index]));
  const written = [...visits.values()].filter((visit) => visit.ink).map((visit) => visit.element);
  for (const [handle, key, value] of backdropFacts(visits, written)) sheet.fact(indexes.get(handle) ?? 0, key, value);
  push({ excerpt: { reason, root: handleOf(element), report: sheet.pack(true) } });
  return true;
}

/** A page may send, log or clear what was typed before the next look. @param {Event} event */
function reportTypedValues(event) {
  // The background knows what it is typing itself.
  if (!port || !event.isTrusted || (event instanceof KeyboardEvent && event.key !== "Enter")) return;
  for (const field of typedFields) {
    if (!field.isConnected || !field.value || reportedValues.get(field) === field.value) continue;
    // The most that fits, as its label and its group tell what a field is for.
    const around = [...lineage(field)].slice(0, 5).reverse();
    around.some((element) => sendExcerpt(element, "fields"));
  }
  typedFields.clear();
}

/** @param {MutationRecord[]} records */
function noteArrivals(records) {
  const wasIdle = arrivals.size === 0;
  for (const { type, target, addedNodes, removedNodes } of records.slice(0, 200)) {
    const element = target instanceof Element ? target : target.parentElement;
    if (!element) continue;
    if (type === "attributes") arrivals.add(element);
    else if (addedNodes[0] instanceof Element) arrivals.add(addedNodes[0]);
    else if ((addedNodes.length && !removedNodes.length) || domMethods.closest.call(element, LIVE_REGIONS)) arrivals.add(element);
  }
  if (wasIdle && arrivals.size) void nextTask().then(reportArrivals);
}

function reportArrivals() {
  const candidates = [...arrivals];
  arrivals.clear();
  if (noticeExcerpts.marked >= MAX_NOTICE_EXCERPTS) return;
  for (const element of candidates.slice(-20)) {
    if (!element.isConnected || element.childElementCount > 12) continue;
    const length = element.textContent?.trim().length ?? 0;
    if (length === 0 || length > MAX_NOTICE_LENGTH) continue;
    const floats = (/** @type {Element} */ around) => getComputedStyle(around).position === "fixed";
    const isLive = domMethods.closest.call(element, LIVE_REGIONS) || domMethods.querySelector.call(element, LIVE_REGIONS);
    if (isLive || [...lineage(element)].slice(0, 3).some(floats)) {
      noticeExcerpts.marked += 1;
      sendExcerpt(element, "notice");
      setTimeout(() => element.isConnected && sendExcerpt(element, "notice"), NOTICE_ARRIVES_MS);
    } else if (candidates.length <= 4 && noticeExcerpts.plain++ < MAX_NOTICE_EXCERPTS) {
      sendExcerpt(element, "notice");
    }
  }
}
