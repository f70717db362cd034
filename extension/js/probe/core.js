// The probe's memory: handles for elements, a count of mutations, and the claims that the background makes about them.

/**
 * An element as the background last saw it: its href, and words that its record must still show, in order.
 * @typedef {{handle: number, record: number | null, href: string | null, words: string[]}} Claim
 */

/** @type {WeakMap<Element, number>} */
const handles = new WeakMap();
/** The elements of the last report, and those that were pointed out since. @type {Map<number, Element>} */
const handled = new Map();
let lastHandle = 0;

/** @param {Element} element */
function handleOf(element) {
  let handle = handles.get(element);
  if (handle === undefined) handles.set(element, (handle = ++lastHandle));
  handled.set(handle, element);
  return handle;
}

/** @param {number} handle @returns {Element | null} */
function elementOf(handle) {
  const element = handled.get(handle);
  return element?.isConnected ? element : null;
}

// Looking it up costs as much as calling it.
const closedRootOf = chrome.dom?.openOrClosedShadowRoot;

/** @param {Element} element @returns {ShadowRoot | null} */
function shadowRootOf(element) {
  if (!closedRootOf) return element.openOrClosedShadowRoot ?? null;
  return element instanceof HTMLElement ? closedRootOf(element) : null;
}

/** The element and those around it as they are rendered: through slots and shadow hosts. @param {Element | null} element */
function* lineage(element) {
  while (element) {
    yield element;
    const [child, parent] = [element, element.parentNode];
    const slots = (parent instanceof Element && shadowRootOf(parent)?.querySelectorAll("slot")) || [];
    const slot = [...slots].find((candidate) => candidate.assignedElements().includes(child));
    element = slot ?? (parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null);
  }
}

let mutations = 0;
let mutatedAt = -1000;
/** @type {(() => void)[]} */
const mutationWaiters = [];
/** @type {WeakSet<Node>} */
let watched = new WeakSet();
let lastCommandAt = 0;
const UNUSED_AFTER_MS = 60_000;
const mutationObserver = new MutationObserver(noteMutation);
const typeObserver = new MutationObserver((records) => {
  for (const { target, oldValue } of records) {
    if (oldValue?.toLowerCase() === "password") noteSecret(/** @type {Element} */ (target));
  }
});

function noteMutation() {
  mutations += 1;
  mutatedAt = performance.now();
  for (const wake of mutationWaiters.splice(0)) wake();
  // A page that agents have left should pay nothing. The count has moved, so the next action looks afresh.
  if (performance.now() - lastCommandAt > UNUSED_AFTER_MS) {
    mutationObserver.disconnect();
    watched = new WeakSet();
    handled.clear();
  }
}

/** @param {Document | ShadowRoot} root */
function watch(root) {
  if (watched.has(root)) return;
  watched.add(root);
  mutationObserver.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
  typeObserver.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
}

function mutationCount() {
  if (mutationObserver.takeRecords().length > 0) noteMutation();
  return mutations;
}

/** @param {{handle: number, record: number | null}} node */
function fingerprint({ handle, record }) {
  const [element, around] = [elementOf(handle), elementOf(record ?? handle)];
  if (!element || !around) return null;
  let text = element.getAttribute("aria-label") ?? "";
  const walker = document.createTreeWalker(around, NodeFilter.SHOW_TEXT);
  while (text.length < 4000 && walker.nextNode()) text += ` ${walker.currentNode.nodeValue?.slice(0, 1000)}`;
  return { href: element.getAttribute("href"), text: text.toWellFormed(), mutations: mutationCount() };
}

/** The element, if the claim still holds. @param {Claim} claim @returns {any} */
function claimed(claim) {
  const found = fingerprint(claim);
  if (!found || found.href !== claim.href) return null;
  let matched = 0;
  for (const word of found.text.split(/\p{White_Space}+/u)) if (word === claim.words[matched]) matched += 1;
  return matched === claim.words.length ? elementOf(claim.handle) : null;
}

/** Asks page.js, which answers before the dispatch returns. @param {string} name @param {unknown} [argument] */
function askPage(name, argument) {
  /** @type {any} */
  let answer = null;
  const take = (/** @type {any} */ event) => (answer = JSON.parse(event.detail, wellFormed));
  addEventListener("tablane:answer", take);
  dispatchEvent(new CustomEvent("tablane:ask", { detail: JSON.stringify([name, argument]) }));
  removeEventListener("tablane:answer", take);
  return answer;
}

/** Half an emoji is not valid JSON to Rust. @param {string} _ @param {unknown} value */
function wellFormed(_, value) {
  return typeof value === "string" ? value.toWellFormed() : value;
}
