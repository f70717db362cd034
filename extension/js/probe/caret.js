// Moves the caret and the selection, and edits at them, where the browser does not do so for a played event.

/** @param {any} element */
const isTextField = (element) => typeof element?.selectionStart === "number";

/** A hidden tab tells of a new selection late or never. @param {(selection: Selection) => void} change */
function changeSelection(change) {
  const selection = getSelection();
  if (selection) change(selection);
  if (document.hidden) document.dispatchEvent(new Event("selectionchange"));
}

function selectedText() {
  const field = focusedElement();
  return (isTextField(field) ? field.value.slice(field.selectionStart, field.selectionEnd) : String(getSelection())).toWellFormed();
}

/** @param {Border.TakeFocus} request */
function takeFocus({ claim, caretAtEnd }) {
  const element = claimed(claim);
  if (!element) return null;
  const field = caretAtEnd || claim.keyboard ? fieldOf(element) : element;
  const hasFocus = () => [...lineage(focusedElement())].includes(field);
  const moves = caretAtEnd && !hasFocus() && !claim.keyboard;
  moveFocus(field);
  if (moves && isTextField(field)) field.setSelectionRange(field.value.length, field.value.length);
  else if (moves && field.isContentEditable) changeSelection((selection) => (selection.selectAllChildren(field), selection.collapseToEnd()));
  return hasFocus();
}

/** @param {Border.FindWords} request */
function findWords({ claim, words, occurrence, selects }) {
  const element = claimed(claim);
  if (!element) return null;
  const pattern = new RegExp(words.split(" ").map(RegExp.escape).join("\\s+"), "g");
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  /** @type {Text[]} */ const texts = [];
  while (walker.nextNode()) if (walker.currentNode.parentElement?.checkVisibility()) texts.push(/** @type {Text} */ (walker.currentNode));
  const match = [...(isTextField(element) ? element.value : texts.map((text) => text.data).join("")).matchAll(pattern)][occurrence];
  if (!match) return [];
  const [start, end] = [match.index, match.index + match[0].length];
  if (isTextField(element)) return moveFocus(element), element.setSelectionRange(start, end), [];
  /** @param {number} offset @param {number} slack @returns {[Text, number]} */
  const place = (offset, slack) => [/** @type {Text} */ (texts.find((text) => offset < text.length + slack || ((offset -= text.length), false))), offset];
  const [from, to] = [place(start, 0), place(end, 1)];
  const editor = [...lineage(element)].findLast((around) => around instanceof HTMLElement && around.isContentEditable);
  const focused = focusedElement();
  if (selects && editor instanceof HTMLElement) moveFocus(editor);
  // An editor drops a selection that comes with the focus, and may then take the same one for no change.
  if (selects && focused === focusedElement()) changeSelection((selection) => selection.setBaseAndExtent(...from, ...to));
  const range = document.createRange();
  range.setStart(...from);
  range.setEnd(...to);
  const boxes = [...range.getClientRects()];
  const [first, last] = [boxes[0], boxes[boxes.length - 1]];
  return first ? [{ x: first.left + 1, y: first.top + first.height / 2 }, { x: last.right - 1, y: last.top + last.height / 2 }] : [];
}

/** What a press does to the selection. @param {Element} target @param {MouseEventInit} init */
function placeCaret(target, { clientX = 0, clientY = 0, detail, shiftKey }) {
  if (isTextField(target)) return void (detail === 3 && /** @type {HTMLInputElement} */ (target).select());
  const caret = document.caretPositionFromPoint(clientX, clientY);
  const isEditable = target instanceof HTMLElement && target.isContentEditable;
  if (!caret || (!isEditable && (detail === 1 || getComputedStyle(target).userSelect === "none"))) return;
  changeSelection((selection) => {
    if (detail === 3) return selection.selectAllChildren(target);
    selection[shiftKey && selection.anchorNode ? "extend" : "collapse"](caret.offsetNode, caret.offset);
    if (detail !== 2 || !(caret.offsetNode instanceof Text)) return;
    const word = new Intl.Segmenter(undefined, { granularity: "word" }).segment(caret.offsetNode.data).containing(Math.min(caret.offset, caret.offsetNode.length - 1));
    if (word) selection.setBaseAndExtent(caret.offsetNode, word.index, caret.offsetNode, word.index + word.segment.length);
  });
}

/** @param {any} field @param {{alter: string, direction: string, granularity: string}} move */
function moveCaret(field, { alter, direction, granularity }) {
  if (field.isContentEditable) return changeSelection((selection) => selection.modify(alter, direction, granularity));
  if (!isTextField(field)) return;
  const { value, selectionStart: start, selectionEnd: end } = field;
  const [anchor, focus] = field.selectionDirection === "backward" ? [end, start] : [start, end];
  const [isBack, lineStart, lineEnd] = [direction === "backward", value.slice(0, focus).lastIndexOf("\n") + 1, `${value}\n`.indexOf("\n", focus)];
  /** @type {Record<string, number[]>} */
  const places = {
    character: alter === "move" && start < end ? [start, end] : [focus - 1, focus + 1],
    word: [value.slice(0, focus).search(/\S*\s*$/), focus + value.slice(focus).match(/\s*\S*/)[0].length],
    line: [lineStart - 1, lineEnd + 1],
    lineboundary: [lineStart, lineEnd],
    documentboundary: [0, value.length],
  };
  const to = Math.max(0, places[granularity][isBack ? 0 : 1]);
  const from = alter === "move" ? to : anchor;
  field.setSelectionRange(Math.min(from, to), Math.max(from, to), to < from ? "backward" : "forward");
}

/** @param {Element} element @param {{command: string, inputType: string, data: string | null}} change */
function edit(element, { command, inputType, data }) {
  return fire(element, "beforeinput", { inputType, data }) && document.execCommand(command, false, data ?? undefined);
}
