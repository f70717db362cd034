// Tells whether the last report still holds, which takes a quarter of the time of a new one.
// Much changes without a mutation, so the live state and every element's box and paint are compared too.

const REUSE_FOR_MS = 30_000;
const STATEFUL = ":hover, :active, :focus, :target, :popover-open, :modal, :user-invalid, :not(:defined)";

/** @typedef {Pick<Collector, "roots" | "scrollers" | "visits" | "undisplayed" | "generated">} Walked */

/** @type {Walked & {state: unknown[], expiry: number} | null} */
let lastReport = null;

/** @param {Walked} walked */
function keepReport({ roots, scrollers, visits, undisplayed, generated }) {
  const walked = { roots, scrollers, visits, undisplayed, generated };
  lastReport = { ...walked, state: liveState(walked), expiry: setTimeout(forgetReport, REUSE_FOR_MS) };
}

function forgetReport() {
  clearTimeout(lastReport?.expiry);
  lastReport = null;
}

/** @param {number | null} serial */
function reportHolds(serial) {
  if (serial !== reportsMade || !lastReport || lastReport.state[0] !== mutationCount()) return false;
  const [{ state }, current] = [lastReport, liveState(lastReport)];
  return current.length === state.length && current.every((value, at) => value === state[at]) && looksTheSame(lastReport);
}

/** Whatever selectors and fields can tell apart without a mutation. @param {Walked} walked */
function liveState({ roots, scrollers }) {
  /** @type {unknown[]} */
  const state = [mutationCount(), document.URL, innerWidth, innerHeight, scrollX, scrollY, window.length];
  const styleEdits = askPage("styleEdits");
  state.push(matchMedia("(prefers-color-scheme: dark)").matches, styleEdits, getSelection()?.toString());
  for (const element of scrollers) state.push(element.scrollLeft, element.scrollTop);
  for (const root of roots) {
    for (const element of root.querySelectorAll(STATEFUL)) state.push(element);
    for (const animation of root.getAnimations()) state.push(animation, animation.playState);
    for (const field of /** @type {NodeListOf<any>} */ (root.querySelectorAll("input, textarea, select"))) {
      state.push(field.value, field.checked, field.indeterminate, field.validationMessage, field.files?.length);
      for (const option of field.selectedOptions ?? []) state.push(option);
    }
    for (const sheet of sheetsOf(root)) state.push(sheet, sheet.disabled);
    state.push(generatingSelectors(root, styleEdits).selectors.join());
  }
  return state;
}


/**
 * Catches the rest by its effect: a loaded font or picture, an edited rule, a new shadow root.
 * @param {Walked} walked
 */
function looksTheSame({ visits, undisplayed, generated }) {
  if (generated.some(([style, look]) => generatedLook(style) !== look)) return false;
  for (const { element, style, box, paint, ink, decoration } of visits.values()) {
    if (!style || !box || !paint) continue;
    const { x, y, width, height } = domMethods.getBoundingClientRect.call(element);
    if (x !== box.x || y !== box.y || width !== box.width || height !== box.height) return false;
    if (style.opacity !== paint.opacity || style.visibility !== paint.visibility) return false;
    if (style.clipPath !== paint.clipPath || style.filter !== paint.filter) return false;
    if (style.backgroundColor !== paint.backgroundColor || (ink && ink !== inkOf(element, style))) return false;
    if (decoration && decoration !== style.textDecorationLine) return false;
  }
  return undisplayed.every((style) => style.display === "none");
}
