// Reads and sets the values of form controls and editors. Each setter gives null if its claim no longer holds.

/** @type {WeakSet<EventTarget>} Fields whose latest text came from an agent. */
const agentFilled = new WeakSet();
/** @type {WeakSet<EventTarget>} */
const operatorTyped = new WeakSet();
/** Those whose value the background may not have seen. @type {Set<HTMLInputElement>} */
const typedFields = new Set();
const usedBeforeProbe = navigator.userActivation.hasBeenActive;

let agentActsUntil = 0;
let personHoldsKey = false;

/** @param {Event} event */
function noteTyping(event) {
  const field = focusedElement();
  if (!event.isTrusted || !field) return;
  if (field instanceof HTMLInputElement) typedFields.add(field);
  if (performance.now() < agentActsUntil && !personHoldsKey) return void agentFilled.add(field);
  personHoldsKey = false;
  operatorTyped.add(field);
  agentFilled.delete(field);
  push({ person: { typed: [handleOf(field), valueOf(field).trim() !== ""], isPointer: false } });
}

/** An agent's keys come only under a guard for keys, and its presses only during a step. @param {Event} event */
function notePerson(event) {
  const isPointer = event.type === "pointerdown";
  const isAgents = isPointer ? performance.now() < agentActsUntil : guard?.until === "keydown" && !guard.delivered;
  if (!event.isTrusted || isAgents) return;
  personHoldsKey = !isPointer;
  setTimeout(() => (personHoldsKey = false), 50);
  push({ person: { typed: null, isPointer } });
}

/** @param {any} field @returns {string} */
const valueOf = (field) => (typeof field.value === "string" ? field.value : (field.innerText ?? ""));

function operatorState() {
  const fields = [...document.querySelectorAll("textarea, [contenteditable]"), focusedElement()];
  const editors = fields.filter((field) => (field?.localName === "textarea" ? !field.readOnly : field?.isContentEditable));
  return {
    usedBeforeProbe,
    editors: editors.map((field) => ({
      operatorTyped: operatorTyped.has(field),
      agentFilled: agentFilled.has(field),
      showsText: field.checkVisibility() && valueOf(field).trim() !== "",
    })),
  };
}

/** A wrapper that pages label as the field may hold the real one. @param {any} element @returns {any} */
function fieldOf(element) {
  if (keyboards.get(element)) return keyboards.get(element);
  if (element.matches("input, textarea, select") || element.isContentEditable) return element;
  const inner = (shadowRootOf(element) ?? element).querySelectorAll("input:not([type=hidden]), textarea, [contenteditable]");
  return element.control ?? (inner.length === 1 ? inner[0] : element);
}

/** @param {Border.ReadField} request */
function fieldState({ handle }) {
  const element = elementOf(handle);
  if (!element) return null;
  const field = fieldOf(element);
  const aria = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed") ?? field.getAttribute("aria-checked");
  return {
    handle: handleOf(keyboards.has(element) ? element : field),
    tag: field.localName,
    group: field.type === "radio" ? field.name : null,
    hasFocus: field === focusedElement(),
    isNumeric: field.type === "number" || /numeric|decimal/.test(field.inputMode) || field.role === "spinbutton",
    decimal: decimalSeparator(element),
    type: field.localName === "input" ? field.type : null,
    editor: field.isContentEditable === true,
    readOnly: field.readOnly === true || element.getAttribute("aria-readonly") === "true",
    multiple: field.multiple === true,
    hasDatalist: Boolean(field.list),
    checked: /^(checkbox|radio)$/.test(field.type) ? field.checked || (field.role === "switch" && aria === "true") : aria === null ? null : aria === "true",
    value: (field instanceof HTMLInputElement ? noteValue(field) : valueOf(field)).toWellFormed(),
    options: [...(field.options ?? [])].map((/** @type {HTMLOptionElement} */ option) => ({
      label: option.label.toWellFormed(),
      value: option.value.toWellFormed(),
      selected: option.selected,
      disabled: Boolean(option.hidden) || option.matches(":disabled"),
    })),
  };
}

/** @param {any} field */
function decimalSeparator(field) {
  const language = field.type === "number" ? "en" : domMethods.closest.call(field, "[lang]")?.getAttribute("lang");
  try {
    return new Intl.NumberFormat(language || undefined, { numberingSystem: "latn" }).format(0.5)[1];
  } catch {
    return ".";
  }
}

/** Focuses an editor and selects all of it. @param {Border.EnterEditor} request */
function enterEditor({ claim, selectAll }) {
  const element = claimed(claim);
  if (!element) return null;
  const field = fieldOf(element);
  moveFocus(field);
  // An editor may keep only part of its text in the DOM, and selects the rest on this key.
  if (fire(field, "keydown", selectAll)) changeSelection((selection) => selection.selectAllChildren(field));
  return true;
}

/** @param {Border.LeaveField} request */
function leaveField({ handle }) {
  const field = /** @type {HTMLElement | null} */ (elementOf(handle));
  if (!field || field !== focusedElement()) return;
  field.blur();
  if (!document.hasFocus()) for (const type of ["blur", "focusout"]) fire(field, type);
}

/** @param {Element} field */
function announce(field) {
  fire(field, "input", { cancelable: false });
  fire(field, "change", { cancelable: false, composed: false });
}

/** @type {WeakMap<EventTarget, string>} */
const announcedValues = new WeakMap();

/** The browser tells of a change as its field loses the focus, which would be the second time. @param {Event} event */
function dropRepeatedChange(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  if (event.isTrusted && announcedValues.get(field) === field.value && field.value !== undefined) event.stopImmediatePropagation();
  if (event.isTrusted) announcedValues.delete(field);
}

/** Types over the whole of a text field; true if the input event was trusted. @param {Border.TypeInto} request */
function typeInto({ claim, text }) {
  const element = claimed(claim);
  if (!element) return null;
  const field = fieldOf(element);
  const key = { key: text ? "Unidentified" : "Backspace" };
  moveFocus(field);
  agentFilled.add(field);
  fire(field, "keydown", key);
  field.select();
  // The command edits whatever has the focus, so it runs only if that is this field.
  const typed = focusedElement() === field && document.execCommand(text ? "insertText" : "delete", false, text);
  if (typed) {
    fire(field, "change", { cancelable: false, composed: false });
    announcedValues.set(field, field.value);
  } else setValue(field, text);
  fire(field, "keyup", key);
  return typed;
}

/** @param {HTMLInputElement} field @param {string} text */
function setValue(field, text) {
  moveFocus(field);
  field.value = text;
  announce(field);
}

/** @param {Border.Sanitize} request */
function sanitized({ handle, text }) {
  const copy = fieldOf(elementOf(handle)).cloneNode();
  copy.value = text;
  return copy.value;
}

/** Editors take a paste whole, line breaks and all; one that ignores it is typed into. @param {Border.PasteInto} request */
function pasteInto({ handle, text, backspace }) {
  const field = fieldOf(elementOf(handle));
  if (![...lineage(field)].includes(focusedElement())) return null;
  agentFilled.add(field);
  if (!text) return playKey(backspace), false;
  const isIgnored = carrying({ text }, () => fire(field, "paste"));
  return isIgnored && edit(field, { command: "insertText", inputType: "insertText", data: text });
}

/** Has page.js put text or files into the events that `send` fires. @template T @param {object} load @param {() => T} send */
function carrying(load, send) {
  askPage("carry", load);
  try {
    return send();
  } finally {
    askPage("carry", null);
  }
}

/** @param {Border.ChooseOptions} request */
function chooseOptions({ claim, chosen }) {
  const element = claimed(claim);
  const select = element && fieldOf(element);
  if (!select || chosen.some(([index, value]) => select.options[index]?.value.toWellFormed() !== value)) return null;
  moveFocus(select);
  for (const option of select.options) option.selected = chosen.some(([index]) => index === option.index);
  announce(select);
  return true;
}

/** @param {Border.DropFiles} request @returns {Border.Giving | null} */
function dropFiles({ claim, files }) {
  const element = claimed(claim);
  return element && carrying({ files }, () => {
    fire(element, "dragenter");
    const isRefused = fire(element, "dragover");
    fire(element, isRefused ? "dragleave" : "drop");
    return isRefused ? "no_input" : "given";
  });
}

/** @param {Border.GiveFiles} request @returns {Border.Giving | null} */
function giveFiles({ claim, files }) {
  const element = claimed(claim);
  if (!element) return null;
  const input = element.control ?? element;
  if (input.type !== "file") return "no_input";
  if (input.matches(":disabled")) return "disabled";
  if (files.length > 1 && !input.multiple) return "takes_one";
  const transfer = new DataTransfer();
  for (const { name, mediaType, base64 } of files) {
    transfer.items.add(new File([Uint8Array.fromBase64(base64)], name, { type: mediaType }));
  }
  input.files = transfer.files;
  announce(input);
  return "given";
}
