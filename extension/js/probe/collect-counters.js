// Reports what boxes do to CSS counters. The style rules say which elements to ask.

/** @type {WeakMap<PseudoRules, string[]>} Each lasts as long as its sheet's other search does. */
const countingSelectors = new WeakMap();

/** @param {CSSStyleDeclaration} style */
const countsOf = (style) => [style.counterReset, style.counterIncrement, style.counterSet];

/** @param {Collector} collector @returns {Border.LateFact[]} */
function counterFacts({ roots, visits, styleEdits, knowsGenerating }) {
  if (!knowsGenerating) return [];
  const counting = new Set([/** @type {Element} */ (document.documentElement)]);
  for (const root of roots) {
    // One may have come since the walk.
    if (!generatingSelectors(root, styleEdits).isWhole) return [];
    const selectors = sheetsOf(root).flatMap((sheet) => {
      const search = pseudoRulesOf(sheet, styleEdits);
      if (!countingSelectors.has(search)) {
        /** @type {string[]} */ const found = [];
        forEachRule(sheet.cssRules, "", ({ style }, selector) => selector && style && countsOf(style).some(Boolean) && found.push(selector));
        countingSelectors.set(search, found);
      }
      return countingSelectors.get(search) ?? [];
    });
    for (const selector of [...selectors, "[style*=counter]"]) {
      const owners = ownersOf(root, selector);
      if (!owners) return [];
      for (const element of owners) counting.add(element);
    }
  }
  /** @type {Border.LateFact[]} */ const facts = [];
  for (const element of [...counting].filter((known) => visits.get(known)?.style)) {
    for (const [side, key] of /** @type {const} */ ([[null, ":counts"], ["::before", ":before-counts"], ["::after", ":after-counts"]])) {
      const style = getComputedStyle(element, side);
      if (!side || (style.content !== "none" && style.display !== "none")) facts.push([handleOf(element), key, countsOf(style).join(";")]);
    }
  }
  return facts;
}
