// Hands out the last report again if the page is as it was, which takes a quarter of the time of a new one.
// Much changes without a mutation, so the live state and every element's box and visibility are compared too.

const REUSE_FOR_MS = 30_000;
const MOST_REUSED_ELEMENTS = 60_000;
const STATEFUL = ":hover, :active, :focus, :target, :popover-open, :modal, :user-invalid, :not(:defined)";

/** @type {{report: PackedReport, collector: Collector, state: unknown[], expiry: number} | null} */
let lastReport = null;

/** @param {Collector} collector @param {PackedReport} report */
function keepReport(collector, report) {
  forgetReport();
  if (collector.visits.size > MOST_REUSED_ELEMENTS) return;
  lastReport = { report, collector, state: liveState(collector), expiry: setTimeout(forgetReport, REUSE_FOR_MS) };
}

function forgetReport() {
  clearTimeout(lastReport?.expiry);
  lastReport = null;
}

function reusableReport() {
  if (!lastReport || lastReport.state[0] !== mutationCount()) return null;
  const { report, collector, state } = lastReport;
  const current = liveState(collector);
  const isSame = current.length === state.length && current.every((value, at) => value === state[at]);
  return isSame && looksTheSame(collector) ? report : null;
}

/** Whatever selectors and fields can tell apart without a mutation. @param {Collector} collector */
function liveState({ roots, scrollers }) {
  /** @type {unknown[]} */
  const state = [mutationCount(), document.URL, innerWidth, innerHeight, scrollX, scrollY, window.length];
  state.push(matchMedia("(prefers-color-scheme: dark)").matches);
  for (const element of scrollers) state.push(element.scrollLeft, element.scrollTop);
  for (const root of roots) {
    for (const element of root.querySelectorAll(STATEFUL)) state.push(element);
    for (const animation of root.getAnimations()) state.push(animation, animation.currentTime);
    for (const field of /** @type {NodeListOf<any>} */ (root.querySelectorAll("input, textarea, select"))) {
      state.push(field.value, field.checked, field.indeterminate, field.validationMessage, field.files?.length);
      for (const option of field.selectedOptions ?? []) state.push(option);
    }
    for (const sheet of sheetsOf(root)) state.push(sheet, sheet.disabled, ruleCount(sheet));
  }
  return state;
}

/** @param {Document | ShadowRoot} root @returns {CSSStyleSheet[]} */
function sheetsOf(root) {
  // Firefox has refused extensions a walk over adopted sheets. Their effects are still compared.
  const adopted = /** @type {any} */ (root).wrappedJSObject ? [] : root.adoptedStyleSheets;
  return [...root.styleSheets, ...adopted];
}

/** @param {CSSStyleSheet} sheet */
function ruleCount(sheet) {
  try {
    return sheet.cssRules.length;
  } catch {
    // Another origin's rules are closed to the page as well, so they cannot change.
    return -1;
  }
}

/**
 * Catches the rest by its effect: a loaded font or picture, an edited rule, a new shadow root.
 * @param {Collector} collector
 */
function looksTheSame({ visits, undisplayed }) {
  for (const { element, style, box, opacity, visibility } of visits.values()) {
    if (!style || !box) continue;
    const { x, y, width, height } = domMethods.getBoundingClientRect.call(element);
    if (x !== box.x || y !== box.y || width !== box.width || height !== box.height) return false;
    if (style.opacity !== opacity || style.visibility !== visibility) return false;
  }
  return undisplayed.every((style) => style.display === "none");
}
