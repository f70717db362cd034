// The probe's memory: handles for elements, and a count of mutations.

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
const UNUSED_AFTER_MS = 300_000;
/** The count of mutations at which each node was last taken from its place. @type {WeakMap<Node, number>} */
const removedAt = new WeakMap();
const mutationObserver = new MutationObserver(noteMutation);
const typeObserver = new MutationObserver((records) => {
  for (const { target, oldValue } of records) {
    if (oldValue?.toLowerCase() === "password") formerPasswords.add(/** @type {Element} */ (target));
  }
});

/** @param {MutationRecord[]} records */
function noteMutation(records) {
  mutations += 1;
  for (const { type, removedNodes } of records) {
    if (type === "childList") for (const node of removedNodes) removedAt.set(node, mutations);
  }
  noteChanges(records);
  // What the parser adds after a draft is no notice.
  if (draft === null) noteArrivals(records);
  noteGuardedChange();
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
  watchTypes(root);
}

/** @param {Document | ShadowRoot} root */
const watchTypes = (root) => typeObserver.observe(root, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });

function mutationCount() {
  const records = mutationObserver.takeRecords();
  if (records.length > 0) noteMutation(records);
  return mutations;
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
