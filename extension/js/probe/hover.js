// A played pointer sets no `:hover`, so the rules that show something on hover are made to follow a mark as well.

const HOVER_MARK = "data-tablane-hover";
const REVEALING = ["display", "visibility", "opacity", "pointer-events", "height", "max-height", "width", "max-width"];
/** Each with the number of rules that it had. @type {WeakMap<CSSStyleSheet, number>} */
const sheetsWithMarks = new WeakMap();
/** @type {Element[]} */
let markedAsHovered = [];
let anyRuleHasTheMark = false;

/** @param {CSSStyleRule} rule */
function addMark(rule) {
  const isNew = rule.selectorText?.includes(":hover") && !rule.selectorText.includes(HOVER_MARK);
  if (!isNew || !REVEALING.some((property) => rule.style.getPropertyValue(property))) return;
  anyRuleHasTheMark = true;
  rule.selectorText = rule.selectorText.replace(/(?<!\\):hover\b/g, `:is(:hover, [${HOVER_MARK}])`);
}

/** @param {Element | null} target */
function markAsHovered(target) {
  const around = [...lineage(target)];
  for (const sheet of [...new Set(around.map((element) => /** @type {Document} */ (element.getRootNode())))].flatMap(sheetsOf)) {
    try {
      if (sheetsWithMarks.get(sheet) !== sheet.cssRules.length) forEachRule(sheet.cssRules, "", addMark);
      sheetsWithMarks.set(sheet, sheet.cssRules.length);
    } catch {
      // Another origin's rules are closed.
    }
  }
  // An editor takes a mark in its text for an edit.
  const marked = around.filter((element) => anyRuleHasTheMark && !element.parentElement?.isContentEditable);
  for (const element of markedAsHovered) if (!marked.includes(element)) element.removeAttribute(HOVER_MARK);
  for (const element of marked) element.toggleAttribute(HOVER_MARK, true);
  markedAsHovered = marked;
}
