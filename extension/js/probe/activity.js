// Reports what the page is doing, and follows links.

/** What the page set about since the last action began. */
let intents = noIntents();
/** A page may revoke a file's URL as soon as it has clicked its link. @type {{url: string, blob: Promise<Blob>} | null} */
let heldFile = null;
/** The fields that failed a check since then. @type {Set<unknown>} */
const invalidFields = new Set();
let rules = { keepPage: false, openLinksQuietly: false, saveQuietly: false };
/** @type {WeakSet<Animation>} */
let earlierAnimations = new WeakSet();

function noIntents() {
  return { leaves: false, opensTab: false, downloads: false, heldBack: false, linkToOpen: "", fileToSave: /** @type {[string, string] | null} */ (null) };
}

/** @param {Event} event @param {string} url @param {string} name */
function noteDownload(event, url, name) {
  intents.downloads = true;
  if (!rules.saveQuietly || !event.cancelable) return;
  event.preventDefault();
  intents.fileToSave = [url, name.toWellFormed()];
  heldFile = url.startsWith("blob:") ? { url, blob: fetch(url).then((response) => response.blob()) } : null;
}

/** Finite animations that can move or reveal something. */
function runningAnimations() {
  return document.getAnimations().filter((animation) => {
    const onlyPaints = animation instanceof CSSTransition && /color|shadow|outline/.test(animation.transitionProperty);
    return !onlyPaints && animation.playState === "running" && animation.effect?.getComputedTiming().endTime !== Infinity;
  });
}

/** @param {Border.BeginAction} request */
function beginAction(request) {
  watch(document);
  askPage("watch", request);
  intents = noIntents();
  invalidFields.clear();
  rules = request;
  earlierAnimations = new WeakSet(runningAnimations());
  agentActsUntil = performance.now() + 10_000;
}

/** @param {Border.EndAction} request */
function endAction({ dismissDialogsForMs }) {
  askPage("dismiss", dismissDialogsForMs);
  askPage("releaseWindows", true);
  agentActsUntil = 0;
  guard = null;
}

/** Those that began with the last action, and that time moves on. */
const newAnimations = () => runningAnimations().filter((animation) => !earlierAnimations.has(animation) && msLeftOf(animation) > 0);

/** @param {Animation} animation */
const msLeftOf = ({ effect, currentTime }) => Number(effect?.getComputedTiming().endTime) - Number(currentTime);

function activity() {
  return {
    ...intents,
    invalidField: invalidFields.has(focusedElement()) ? handleOf(focusedElement()) : null,
    url: location.href,
    animationMs: newAnimations().reduce((longest, animation) => Math.max(longest, msLeftOf(animation)), 0),
    work: askPage("work"),
    mutations: mutationCount(),
    hidden: document.hidden,
  };
}

/** The count of mutations that last stood through a whole frame. */
let restedAt = -1;

/** Lets the page draw once and run what that queued. The wait is bounded, since a covered window draws nothing. */
async function nextFrame() {
  const before = mutationCount();
  if (document.hidden) askPage("runOverdue");
  else await new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));
  await nextTask();
  if (mutationCount() === before) restedAt = before;
}

/** Unlike a timer, a message is not delayed in a hidden tab. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => ((port1.onmessage = resolve), port2.postMessage(0)));
}

/** @param {any} event A `navigate` event. */
function noteNavigation(event) {
  if (performance.now() > agentActsUntil || event.destination.sameDocument) return;
  if (event.defaultPrevented) return;
  if (event.downloadRequest !== null) return noteDownload(event, event.destination.url, event.downloadRequest);
  // Sending a form is not losing its text.
  const submits = event.formData || event.sourceElement?.matches("form, button, input");
  if (rules.keepPage && event.cancelable && !submits) {
    event.preventDefault();
    intents.heldBack = true;
  }
  queueMicrotask(() => (intents.leaves ||= !event.defaultPrevented));
}

let formsHeldUntil = 0;

/** @param {Event} event */
function holdForm(event) {
  if (performance.now() > formsHeldUntil) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** When the browser refuses a form, it moves the focus to the first such field. @param {Event} event */
function noteInvalid({ target }) {
  if (performance.now() < agentActsUntil) invalidFields.add(target);
}

/** Runs after the page's own handlers. @param {MouseEvent} event */
function noteLinkClick(event) {
  const link = performance.now() < agentActsUntil && !event.defaultPrevented && linkAt(/** @type {Element} */ (event.composedPath()[0]));
  if (!link) return;
  const asksForTab = link.target === "_blank" || event.ctrlKey || event.metaKey;
  if (askPage("withhold", link.href)) event.preventDefault();
  else if (link.download) intents.downloads = true;
  else if (asksForTab && rules.openLinksQuietly && /^https?:/.test(link.href)) {
    event.preventDefault();
    intents.linkToOpen = link.href;
  } else intents.opensTab ||= asksForTab;
}

/** @param {Element | null} element */
function linkAt(element) {
  const anchor = [...lineage(element)].find((around) => around.matches("a[*|href], area[href]"));
  if (!anchor) return null;
  const written = anchor.getAttribute("href") ?? anchor.getAttribute("xlink:href") ?? "";
  const href = anchor instanceof HTMLElement ? String(Reflect.get(anchor, "href")) : URL.parse(written, document.baseURI)?.href;
  const target = anchor.getAttribute("target") || document.querySelector("base[target]")?.getAttribute("target") || "";
  return {
    href: href ?? written,
    target: target === window.name ? "" : target.startsWith("_") ? target.toLowerCase() : target,
    download: anchor.hasAttribute("download"),
    referrerPolicy: /\bnoreferrer\b/i.test(anchor.getAttribute("rel") ?? "") ? "no-referrer" : anchor.getAttribute("referrerpolicy"),
  };
}

/** A copy of the link that is not in the document reaches none of the page's click handlers. @param {Border.FollowLink} request */
function followLink({ claim, href }) {
  const link = linkAt(claimed(claim));
  if (link?.href !== href) return null;
  const copy = /** @type {HTMLAnchorElement} */ (document.createElementNS("http://www.w3.org/1999/xhtml", "a"));
  Object.assign(copy, { href, target: "_top", referrerPolicy: link.referrerPolicy ?? "" });
  copy.click();
  return true;
}
