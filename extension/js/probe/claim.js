// Checks that an element, and those that say what it is about, still show what the background last saw.

/** The hidden field of each editor that draws its own text. @type {WeakMap<Element, Element | null>} */
const keyboards = new WeakMap();
/** The most that a time between two pieces may take. */
const MAX_GAP = 48;

/** @param {Element} element @param {string} source */
function shownBy(element, source) {
  if (source === "#value") return /** @type {HTMLInputElement} */ (element).value;
  if (source !== "#text") return domMethods.getAttribute.call(element, source) ?? domMethods.getAttribute.call(element, `xlink:${source}`);
  /** @type {Node[]} */ const children = [];
  pushChildren(element, domGetters.tag.call(element), children);
  return children.reverse().map((child) => (child instanceof Text ? child.data : "")).join("");
}

/** @param {string} text @param {string[]} pieces */
function consistsOf(text, [first, ...rest]) {
  if (!text.startsWith(first) || rest.length === 0) return text === first;
  for (let at = first.length; at <= Math.min(first.length + MAX_GAP, text.length); at++) {
    if (consistsOf(text.slice(at), rest)) return true;
  }
  return false;
}

/** Whether one has been moved, but not with the other. @param {Element} one @param {Element} other @param {number} since */
function hasLeft(one, other, since) {
  for (let up = /** @type {Node | null} */ (one); up && !Node.prototype.contains.call(up, other); up = up.parentNode) {
    if ((removedAt.get(up) ?? 0) > since) return true;
  }
  return false;
}

/** @param {Border.ClaimedPart} part */
function partShows({ handle, source }) {
  const element = elementOf(handle);
  return (element && shownBy(element, source)?.replaceAll("\0", "").toWellFormed()) ?? null;
}

/** The element, if the claim still holds. @param {Border.Claim} claim @returns {any} */
function claimed({ handle, since, parts, keyboard }) {
  const [element, hasMutated] = [elementOf(handle), mutationCount() !== since];
  if (element && keyboard) keyboards.set(element, elementOf(keyboard));
  const holds = (/** @type {Border.ClaimedPart} */ part) => {
    const [other, text] = [elementOf(part.handle), partShows(part)];
    if (!element || !other || text === null || !consistsOf(text, part.pieces)) return false;
    return !hasMutated || !(hasLeft(other, element, since) || hasLeft(element, other, since));
  };
  return parts.every(holds) ? element : null;
}
