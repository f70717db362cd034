// Reports the text that CSS generates. Asking for a pseudo-element costs as much as all other facts of an element, so
// the style rules say which elements to ask.

/** Beside a sheet that cannot be searched, this many childless elements are asked. Then one answers for its kind. */
const MAX_BLIND_QUESTIONS = 3000;
const PSEUDO = /::(before|after)/;
/** Icon fonts draw from the private use area. */
const HAS_TEXT = /"[^"]*[^"\s\ue000-\uf8ff][^"]*"|attr\(|var\(|counters?\(/;

/** @typedef {{rules: [CSSStyleDeclaration, string][], isWhole: boolean, reachesFar: boolean, edits: number | null}} PseudoRules */
/** @type {WeakMap<CSSStyleSheet, PseudoRules>} */
const pseudoRulesBySheet = new WeakMap();

/** @param {Document | ShadowRoot} root @returns {CSSStyleSheet[]} */
function sheetsOf(root) {
  // Firefox has refused extensions a walk over adopted sheets.
  const adopted = "wrappedJSObject" in root ? [] : root.adoptedStyleSheets;
  return [...root.styleSheets, ...adopted];
}

/**
 * @param {CSSRuleList} list @param {string} outer The selector that `&` stands for.
 * @param {(rule: CSSStyleRule, selector: string) => unknown} take
 */
function forEachRule(list, outer, take) {
  for (let at = 0, count = list.length; at < count; at++) {
    const rule = /** @type {CSSStyleRule & CSSImportRule} */ (list[at]);
    const written = rule.selectorText;
    const selector = outer && written ? written.replaceAll("&", `:is(${outer})`) : (written ?? outer);
    take(rule, selector);
    const inner = rule.cssRules ?? rule.styleSheet?.cssRules;
    if (inner?.length) forEachRule(inner, selector, take);
  }
}

/** @param {CSSStyleSheet} sheet @param {number | null} edits How often the page has added or removed a rule. */
function pseudoRulesOf(sheet, edits) {
  const known = pseudoRulesBySheet.get(sheet);
  if (known && edits !== null && known.edits === edits) return known;
  /** @type {PseudoRules} */ const found = { rules: [], isWhole: true, reachesFar: false, edits };
  pseudoRulesBySheet.set(sheet, found);
  try {
    forEachRule(sheet.cssRules, "", (rule, selector) => {
      if (PSEUDO.test(selector) && rule.style) found.rules.push([rule.style, selector]);
      found.reachesFar ||= selector.includes(":has(") || rule instanceof CSSContainerRule;
    });
  } catch {
    // Another origin's rules are closed.
    found.isWhole = false;
  }
  return found;
}

/**
 * The elements that a selector styles, or whose generated boxes it does, if they can be told.
 * @param {Document | ShadowRoot} root @param {string} selector
 */
function ownersOf(root, selector) {
  // These reach beyond the rule's own tree.
  if (/::slotted|::part|:scope/.test(selector)) return null;
  try {
    const found = root.querySelectorAll(selector.replace(/(^|[\s>+~,])::(before|after)/g, "$1*").replace(/::(before|after)/g, ""));
    return root instanceof ShadowRoot && selector.includes(":host") ? [root.host, ...found] : found;
  } catch {
    return null;
  }
}

/** The selectors of the rules that give text, and whether those are all. @param {Document | ShadowRoot} root @param {number | null} edits */
function generatingSelectors(root, edits) {
  const found = sheetsOf(root).map((sheet) => pseudoRulesOf(sheet, edits));
  const rules = found.flatMap((sheet) => sheet.rules).filter(([style]) => HAS_TEXT.test(style.content));
  const hidesSheets = /** @type {any} */ (root).wrappedJSObject?.adoptedStyleSheets.length > 0;
  const isWhole = !hidesSheets && found.every((sheet) => sheet.isWhole);
  return { selectors: rules.map(([, selector]) => selector), isWhole, reachesFar: found.some((sheet) => sheet.reachesFar) };
}

/** @param {Collector} collector @param {Document | ShadowRoot} root */
function findGenerating(collector, root) {
  const { selectors, isWhole, reachesFar } = generatingSelectors(root, collector.styleEdits);
  collector.hasLocalRules &&= isWhole && !reachesFar;
  collector.knowsGenerating &&= isWhole;
  for (const selector of selectors) {
    
    const owners = ownersOf(root, selector);
    collector.knowsGenerating &&= owners !== null;
    for (const element of owners ?? []) {
      collector.generating.add(element);
      if (!collector.earlier?.generating.has(element)) reopen(collector.earlier?.visits.get(element));
    }
  }
}

/** @param {Collector} collector @param {Visit} visit @param {string} tag */
function reportGenerated(collector, visit, tag) {
  const [{ sheet, plainKinds }, { index, element, kind, ownKind }] = [collector, visit];
  const hasRule = collector.generating.has(element);
  if (!hasRule) {
    if (collector.knowsGenerating) return;
    const fullKind = mix(mix(kind, 0), ownKind);
    // A label's generated text often follows the state of its field.
    const isAsked = tag === "label" || (!element.firstElementChild && collector.blindQuestions++ < MAX_BLIND_QUESTIONS);
    if (plainKinds.has(fullKind) && !isAsked) return;
    plainKinds.add(fullKind);
  }
  for (const side of /** @type {const} */ (["::before", "::after"])) {
    const style = getComputedStyle(element, side);
    const { content } = style;
    if (!HAS_TEXT.test(content)) {
      if (hasRule || tag === "label") addCheck(visit, () => style.content === content);
      continue;
    }
    plainKinds.delete(mix(mix(kind, 0), ownKind));
    const look = generatedLook(style);
    addCheck(visit, () => generatedLook(style) === look);
    if (style.display === "none" || style.visibility !== "visible" || style.opacity === "0") continue;
    // Firefox leaves `attr()` as it is written.
    const quote = (/** @type {string} */ _, /** @type {string} */ name) => JSON.stringify(element.getAttribute(name) ?? "");
    sheet.fact(index, side, content.replace(/attr\(([\w-]+)\)/g, quote));
    sheet.fact(index, ":generated-ink", style.fontSize === "0px" ? NO_COLOUR : style.webkitTextFillColor);
  }
}

/** @param {CSSStyleDeclaration} style */
const generatedLook = (style) => style.content + style.display + style.visibility + style.opacity + style.webkitTextFillColor + style.fontSize;

/** Searches a sheet as soon as it has come, while the page waits for its other parts. @param {Event} event */
function searchLoadedSheet({ target }) {
  if (target instanceof HTMLLinkElement && target.sheet) pseudoRulesOf(target.sheet, askPage("styleEdits"));
}
