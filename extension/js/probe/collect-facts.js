// The collector's questions about one element: its paint and its live state. Each costs time on every read,
// so each is asked only where the answer can matter.

const NO_COLOUR = "rgba(0, 0, 0, 0)";
/** The text of a taller block is measured, to know which of it is in view. */
const MAX_TEXT_BLOCK_HEIGHT = 400;
const MAX_FAINT_BOXES = 200;
/** What these report can change with no sign on them. */
const CHANGES_SILENTLY = new Set(["embed", "object", "iframe", "frame", "slot"]);

/** @param {DOMRect} box */
const fitsText = ({ width, height }) => width > 8 && height > 8 && height < MAX_TEXT_BLOCK_HEIGHT;

/** A computed style, which is noted so that a change to it is found. @param {Visit} visit @param {keyof CSSStyleDeclaration & string} name */
function ask({ style, asked }, name) {
  const value = /** @type {string} */ (style?.[name]);
  asked.push(name, value);
  return value;
}

/**
 * @param {Collector} collector @param {Visit} visit @param {CSSStyleDeclaration} style
 * @param {string} display @param {string} tag
 */
function reportPaint({ sheet, scrollers }, visit, style, display, tag) {
  const { index, element } = visit;
  const { opacity, visibility, backgroundColor, clipPath, filter } = style;
  const position = ask(visit, "position");
  visit.paint = { opacity, visibility, backgroundColor, clipPath, filter };
  sheet.fact(index, ":visibility", visibility, "visible");
  sheet.fact(index, ":opacity", opacity, "1");
  if (opacity !== "1") sheet.fact(index, ":opacity-ahead", domMethods.getAnimations.call(element).map(finalOpacity).join(" "), "");
  if (opacity === "0") sheet.fact(index, ":transition-duration", ask(visit, "transitionDuration"), "0s");
  sheet.fact(index, ":background", backgroundColor, NO_COLOUR);
  sheet.fact(index, ":position", position, "static");
  if (position === "absolute" || position === "fixed") sheet.fact(index, ":clip", ask(visit, "clip"), "auto");
  if (position === "fixed") {
    sheet.fact(index, ":pointer-events", ask(visit, "pointerEvents"), "auto");
  }
  if (position !== "static" || visit.parent?.isGrid) {
    sheet.fact(index, ":z-index", ask(visit, "zIndex"), "auto");
    if (ask(visit, "backfaceVisibility") === "hidden") {
      reportFacing(sheet, visit);
      // A card's other face may be the one box that gives it its size.
      const other = visit.parent?.lastChild;
      if (other?.style?.position === "static" && other.style.backfaceVisibility === "hidden") reportFacing(sheet, other);
    }
  }
  if (tag === "path" && !visit.inControl) reportEnds(sheet, visit);
  if (tag === "ol") sheet.fact(index, ":list-style", ask(visit, "listStyleType"), "decimal");
  sheet.fact(index, ":clip-path", clipPath, "none");
  sheet.fact(index, ":filter", filter, "none");
  if (!visit.inControl) sheet.fact(index, ":cursor", ask(visit, "cursor"), "auto");
  if (tag === "html") sheet.fact(index, ":color-scheme", ask(visit, "colorScheme"), "normal");
  if (tag === "html" || tag === "body") sheet.fact(index, ":direction", ask(visit, "direction"), "ltr");
  if (display === "inline") return;
  const overflow = ask(visit, "overflow");
  sheet.fact(index, ":overflow", overflow, "visible");
  visit.boundsText = overflow === "visible" && !!visit.box && fitsText(visit.box);
  sheet.fact(index, ":content-visibility", ask(visit, "contentVisibility"), "visible");
  if (/auto|scroll/.test(overflow)) {
    scrollers.push(element);
    reopen(visit);
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
    sheet.fact(
      index,
      ":scroll",
      `${scrollLeft} ${scrollTop} ${scrollWidth - clientWidth} ${scrollHeight - clientHeight}`,
    );
  }
}

/** Reports where a line that may be a diagram's wire begins and ends. @param {FactSheet} sheet @param {Visit} visit */
function reportEnds(sheet, visit) {
  const { index, element, box } = visit;
  const isLine = element instanceof SVGPathElement && box && box.width + box.height > 30 && ask(visit, "fill") === "none";
  const matrix = isLine && (element.getAttribute("d")?.length ?? 0) < 500 && element.getScreenCTM();
  if (!matrix) return;
  reopen(visit);
  const ends = [0, element.getTotalLength()].map((length) => element.getPointAtLength(length).matrixTransform(matrix));
  sheet.fact(index, ":ends", ends.map(({ x, y }) => `${x} ${y}`).join(" "));
}

/** A box that comes before the one that precedes it in the tree. @param {DOMRect} box @param {DOMRect} last */
const isOutOfOrder = (box, last) => box.bottom <= last.top || (box.right <= last.left && box.top < last.bottom);

/** Reports how flex and grid boxes rearrange their items. @param {Collector} collector */
function reportOrders({ sheet, visits, rearranged }) {
  rearranged.forEach(reopen);
  for (const visit of rearranged.size ? visits.values() : []) {
    if (visit.style && rearranged.has(visit)) sheet.fact(visit.index, ":flex-direction", visit.style.flexDirection, "row");
    if (visit.style && visit.parent && rearranged.has(visit.parent)) sheet.fact(visit.index, ":order", visit.style.order, "0");
  }
}

/** Reports which way a box that hides its back is turned: below 0, away. @param {FactSheet} sheet @param {Visit} visit */
function reportFacing(sheet, visit) {
  reopen(visit);
  let facing = 1;
  for (let up = /** @type {Visit | null} */ (visit); up?.style; up = up.parent) {
    if (up !== visit && up.style.transformStyle !== "preserve-3d") break;
    const degrees = /^[xy] (\S+)deg/.exec(up.style.rotate)?.[1] ?? 0;
    facing *= new DOMMatrix(up.style.transform).m33 * Math.cos((Number(degrees) * Math.PI) / 180);
  }
  sheet.fact(visit.index, ":facing", String(facing), "1");
}

/** @param {Animation} animation */
function finalOpacity({ effect, playState }) {
  return playState === "running" && effect instanceof KeyframeEffect ? effect.getKeyframes().at(-1)?.opacity : "";
}

/**
 * Reports how an element paints its own text.
 * @param {FactSheet} sheet @param {Visit} visit @param {CSSStyleDeclaration} style
 */
function reportInk(sheet, visit, style) {
  // An inline box moves with an indent; a block does not.
  if (visit.boundsText && !visit.inline) visit.boundsText = ask(visit, "textIndent") === "0px";
  const ink = (visit.ink = inkOf(visit.element, style));
  sheet.fact(visit.index, ":ink", ink, "rgb(0, 0, 0)");
  sheet.fact(visit.index, ":font-size", ask(visit, "fontSize"), "16px");
  // In code, these are only the colouring of its syntax.
  if (!visit.inEditor || ask(visit, "fontFamily").includes("monospace")) return;
  sheet.flag(visit.index, ":bold", Number(ask(visit, "fontWeight")) >= 600);
  sheet.flag(visit.index, ":italic", ask(visit, "fontStyle") !== "normal");
}

/** @param {Element} editor */
function selectionIn(editor) {
  const selection = getSelection();
  return selection?.anchorNode && Node.prototype.contains.call(editor, selection.anchorNode) ? selection.toString().slice(0, 400) : "";
}

/** @param {Element} element @param {CSSStyleDeclaration} style */
const inkOf = (element, style) => (element instanceof SVGElement ? style.fill : style.webkitTextFillColor);

/**
 * Whatever else could set faint text off: outlines, and pictures behind it.
 * @param {Map<Element, Visit>} visits @param {(Element | null)[]} elements
 */
function backdropFacts(visits, elements) {
  /** @type {Border.LateFact[]} */ const facts = [];
  /** @param {Visit} visit @param {Border.FactKey} key @param {string} value @param {string} usual */
  const fact = ({ element }, key, value, usual) => value !== usual && facts.push([handleOf(element), key, value]);
  const faint = elements.flatMap((element) => (element && visits.get(element)) ?? []);
  /** @type {Set<Visit>} */ const ancestors = new Set();
  for (const visit of faint) {
    if (!visit.style) continue;
    fact(visit, ":text-shadow", visit.style.textShadow, "none");
    fact(visit, ":text-stroke", visit.style.webkitTextStrokeWidth, "0px");
    for (let up = /** @type {Visit | null} */ (visit); up && !ancestors.has(up); up = up.parent) ancestors.add(up);
  }
  /** @param {DOMRect} box */
  const liesUnderText = ({ top, bottom }) =>
    faint.length > MAX_FAINT_BOXES || faint.some(({ box }) => box && box.top < bottom && box.bottom > top);
  for (const visit of visits.values()) {
    const { style, box } = visit;
    const isAncestor = ancestors.has(visit);
    if (!style || !box || !(isAncestor || liesUnderText(box))) continue;
    if (style.backgroundImage !== "none") fact(visit, ":background-image", "", "none");
    if (!isAncestor) continue;
    fact(visit, ":background-clip", style.backgroundClip, "border-box");
    fact(visit, ":blend-mode", style.mixBlendMode, "normal");
    fact(visit, ":box-shadow", style.boxShadow, "none");
    if (hasGeneratedBackground(visit.element)) fact(visit, ":generated-background", "", "none");
  }
  return facts;
}

/** @param {CSSStyleDeclaration | null | undefined} style */
const isDrawnMasked = (style) => /disc|circle|square/.test(style?.getPropertyValue("-webkit-text-security") ?? "");

/** @param {Element} element */
function hasGeneratedBackground(element) {
  return ["::before", "::after"].some((side) => {
    const style = getComputedStyle(element, side);
    return style.content !== "none" && (style.backgroundColor !== NO_COLOUR || style.backgroundImage !== "none");
  });
}

/** A frame that was given no page, and that nothing has been written into. @param {HTMLIFrameElement} frame */
function isVacant({ src, srcdoc, contentDocument: inner }) {
  const isBlank = ["", "about:blank"].includes(src) && !srcdoc && inner?.URL === "about:blank" && inner.designMode !== "on";
  return isBlank && inner.documentElement?.outerHTML === "<html><head></head><body></body></html>";
}

/** @param {Collector} collector @param {Visit} visit @param {string} tag */
function reportState(collector, visit, tag) {
  const [{ sheet }, { index }] = [collector, visit];
  /** Its tag tells its class. @type {any} */ const element = visit.element;
  if (CHANGES_SILENTLY.has(tag)) reopen(visit);
  switch (tag) {
    case "input":
    case "textarea":
    case "select":
      if (element.type === "hidden" || !element.validity) break;
      if (element.files) sheet.fact(index, ":value", Array.from(element.files, (file) => file.name).join(", "), "");
      else sheet.fact(index, ":value", noteValue(element), "");
      sheet.flag(index, ":masked", formerPasswords.has(element) || isDrawnMasked(visit.style));
      // Whether it is masked must never be out of date.
      if (!["checkbox", "radio", "button", "submit"].includes(element.type)) reopen(visit);
      sheet.flag(index, ":checked", element.checked);
      sheet.flag(index, ":mixed", element.indeterminate);
      if (
        element.matches(":user-invalid") ||
        (element.willValidate && !element.validity.valid && !element.validity.valueMissing)
      ) {
        sheet.fact(index, ":invalid", element.validationMessage);
      }
      break;
    case "li":
      if (element.value) sheet.fact(index, ":value", String(element.value));
      break;
    case "option":
      sheet.flag(index, ":checked", element.selected);
      break;
    case "progress":
    case "meter":
      if (element.hasAttribute("value")) sheet.fact(index, ":value", String(element.value));
      break;
    case "label":
      collector.refer(visit, ":control", [element.control ?? null]);
      break;
    case "dialog":
      sheet.flag(index, ":modal", element.matches(":modal"));
      break;
    case "embed":
    case "object":
      if (element instanceof HTMLObjectElement) sheet.fact(index, "src", element.data);
      // It can show another site. A document that is itself a PDF is embedded this way too.
      sheet.flag(
        index,
        ":plugin",
        document.contentType.includes("html") && (tag === "embed" || !!element.contentWindow
          // Firefox gives its own viewer no window.
          || (/pdf/i.test(element.type + element.data) && !element.firstElementChild?.checkVisibility())),
      );
      break;
    case "iframe":
    case "frame":
      for (let i = 0; i < window.length; i++)
        if (window[i] === element.contentWindow) sheet.fact(index, ":window", String(i));
      if (isVacant(element)) {
        sheet.flag(index, ":vacant", true);
        addCheck(visit, () => isVacant(element));
      }
      sheet.fact(index, ":inset", `${element.clientLeft} ${element.clientTop}`, "0 0");
      break;
  }
}
