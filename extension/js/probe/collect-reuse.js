// Finds what still holds of the last report, so that only the rest is collected again.
// Much changes without a mutation, so every box is measured again, and the paint near the view is compared. After a
// change, all styles are compared there, and wherever a selector can have reached from it.

/** After this long, all is collected afresh. */
const REUSE_FOR_MS = 30_000;
const STATES = [":focus", ":target", ":popover-open", ":modal", ":user-invalid", "form:invalid"];
/** These hold for all that is around an element, and what they restyle is near the view. */
const POINTED_AT = ":hover, :active, :focus-within";
const NEAR_VIEWPORTS = 3;

/** @typedef {{page: unknown[], elements: Map<Element, string>, animated: Map<Animation, string>}} LiveState */
/** @type {{walked: Collector, settings: unknown[], state: LiveState, wholeAt: number, expiry: number} | null} */
let lastReport = null;

/** @param {Collector} walked @param {ReturnType<typeof reviewReport>} review */
function keepReport(walked, review) {
  const wholeAt = (walked.earlier && lastReport?.wholeAt) || performance.now();
  forgetReport();
  Object.assign(walked, { earlier: null, sheet: new FactSheet() });
  for (const visit of walked.order) visit.size = 1;
  for (const visit of walked.order.toReversed()) if (visit.parent) visit.parent.size += visit.size;
  // The review has just taken the state, unless the walk has found other trees or panes.
  const isTaken = review && areSame(review.walked.roots, walked.roots) && areSame(review.walked.scrollers, walked.scrollers);
  lastReport = { walked, settings: settingsOf(walked), state: isTaken ? review.state : liveState(walked), wholeAt, expiry: setTimeout(forgetReport, REUSE_FOR_MS) };
}

function forgetReport() {
  clearTimeout(lastReport?.expiry);
  lastReport = null;
}

/** Has the next report ask an element, and those around it, again. @param {Visit | null | undefined} visit */
function reopen(visit) {
  for (; visit && !visit.isOpen; visit = visit.parent) visit.isOpen = true;
}

/** The same for all that is in it. @param {Visit | undefined} visit */
function restyle(visit) {
  if (visit) visit.isRestyled = true;
  reopen(visit);
}

/** A change among a node's children can restyle any of them, through `+`, `~` or `:nth-child`. @param {Node | null} node */
function suspect(node) {
  const visit = lastReport?.walked.visits.get(/** @type {Element} */ (node instanceof ShadowRoot ? node.host : node));
  if (visit) visit.isSuspect = true;
  reopen(visit);
}

/** @param {MutationRecord[]} records */
function noteChanges(records) {
  const visits = /** @type {Map<Node, Visit> | undefined} */ (lastReport?.walked.visits);
  for (const { type, target, addedNodes } of visits ? records : []) {
    suspect(type === "childList" ? target : domGetters.parent.call(target));
    for (const node of type === "attributes" ? [target] : addedNodes) restyle(visits?.get(node));
  }
}

/** What can change the style of every element. @param {Collector} walked */
function settingsOf({ roots }) {
  const styleEdits = askPage("styleEdits");
  /** @type {unknown[]} */
  const settings = [innerWidth, innerHeight, matchMedia("(prefers-color-scheme: dark)").matches, styleEdits];
  for (const root of roots) for (const sheet of sheetsOf(root)) settings.push(sheet, sheet.disabled);
  return settings;
}

/** Whatever selectors and fields can tell apart. @param {Collector} walked @returns {LiveState} */
function liveState({ roots, scrollers, styleEdits }) {
  /** @type {unknown[]} */
  const page = [mutationCount(), document.URL, scrollX, scrollY, window.length, getSelection()?.toString()];
  const [elements, animated] = [new Map(), new Map()];
  for (const element of scrollers) page.push(element.scrollLeft, element.scrollTop);
  for (const root of roots) {
    for (const field of /** @type {NodeListOf<any>} */ (root.querySelectorAll("input, textarea, select"))) {
      const chosen = field.selectedOptions && Array.from(field.selectedOptions, (option) => option.index);
      elements.set(field, `${field.checked} ${field.indeterminate} ${field.files?.length} ${chosen} ${field.validationMessage} ${field.value}`);
    }
    for (const element of root.querySelectorAll(STATES.join())) {
      elements.set(element, STATES.filter((state) => domMethods.matches.call(element, state)) + (elements.get(element) ?? ""));
    }
    for (const element of root.querySelectorAll(POINTED_AT)) page.push(element, domMethods.matches.call(element, ":hover"));
    for (const animation of root.getAnimations()) animated.set(animation, `${animation.playState} ${animation.currentTime}`);
    page.push(generatingSelectors(root, styleEdits).selectors.join());
  }
  return { page, elements, animated };
}

/** @param {unknown[]} first @param {unknown[]} second */
const areSame = (first, second) => first.length === second.length && first.every((value, at) => value === second[at]);

/** @template T @param {Map<T, string>} before @param {Map<T, string>} now */
const changedKeys = (before, now) => [...before.keys(), ...now.keys()].filter((key) => before.get(key) !== now.get(key));

/**
 * The last report's walk with its changes marked, or `null` if none of it can be used.
 * @param {number | null} serial
 */
function reviewReport(serial) {
  mutationCount();
  if (serial !== reportsMade || !lastReport || performance.now() - lastReport.wholeAt > REUSE_FOR_MS) return null;
  const { walked, settings, state } = lastReport;
  if (!areSame(settings, settingsOf(walked))) return null;
  const current = liveState(walked);
  const [elements, animations] = [changedKeys(state.elements, current.elements), changedKeys(state.animated, current.animated)];
  for (const element of elements) {
    reopen(walked.visits.get(element));
    suspect(domGetters.parent.call(element));
  }
  for (const { effect } of animations) restyle(walked.visits.get(/** @type {any} */ (effect)?.target));
  const hasChanged = walked.skipped !== null || elements.length + animations.length > 0 || !areSame(state.page, current.page);
  // A script that holds a rule can edit it with no sign.
  const [mayEditRules, near] = [askPage("mayHoldRules") !== false, NEAR_VIEWPORTS * innerHeight];
  let [isAsItWas, suspectUntil] = [!hasChanged, hasChanged && !walked.hasLocalRules ? Infinity : 0];
  for (let at = 0, visit; (visit = walked.order[at]); at += visit.isRestyled ? visit.size : 1) {
    const { style, box } = visit;
    if (visit.isSuspect) suspectUntil = Math.max(suspectUntil, at + visit.size);
    if (!style || !box || visit.isRestyled) continue;
    const now = domMethods.getBoundingClientRect.call(visit.element);
    visit.hasMoved = now.x !== box.x || now.y !== box.y || now.width !== box.width || now.height !== box.height;
    if (visit.hasMoved) visit.box = now;
    const isNear = now.y < near && now.y + now.height > -near;
    const isSuspect = at < suspectUntil || (hasChanged && isNear);
    if ((isSuspect && !hasItsStyles(visit)) || ((isSuspect || isNear || mayEditRules) && !hasItsPaint(visit, style))) {
      restyle(visit);
    } else if (visit.checks?.some((check) => !check())) {
      suspectUntil = Math.max(suspectUntil, at + visit.size);
      reopen(visit);
    } else {
      if (visit.hasMoved && fitsText(now) !== fitsText(box)) reopen(visit);
      if (visit.before?.box && isOutOfOrder(now, visit.before.box)) reopen(visit.parent);
      if (!visit.hasMoved) continue;
    }
    isAsItWas = false;
  }
  return { walked, isAsItWas, state: current };
}

/** @param {Visit} visit */
function hasItsStyles({ style, asked }) {
  for (let at = 0; at < asked.length; at += 2) if (style?.[/** @type {any} */ (asked[at])] !== asked[at + 1]) return false;
  return true;
}

/** @param {Visit} visit @param {CSSStyleDeclaration} style */
function hasItsPaint({ element, paint, ink, decoration }, style) {
  if (style.opacity !== paint?.opacity || style.visibility !== paint.visibility) return false;
  if (style.clipPath !== paint.clipPath || style.filter !== paint.filter) return false;
  if (style.backgroundColor !== paint.backgroundColor || (ink && ink !== inkOf(element, style))) return false;
  return !decoration || decoration === style.textDecorationLine;
}

/** A test that a text which was measured has moved only with its element. @param {Text} text @param {DOMRect} box @param {Visit} visit */
function staysInPlace(text, box, visit) {
  const [left, top] = [box.x - (visit.box?.x ?? 0), box.y - (visit.box?.y ?? 0)];
  return () => {
    const [{ x, y, width, height }, around] = [boxOfText(text), visit.box ?? box];
    return [x - around.x - left, y - around.y - top, width - box.width, height - box.height].every((by) => Math.abs(by) < 0.01);
  };
}
