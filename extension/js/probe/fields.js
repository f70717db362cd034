// Reads and sets the values of form controls and editors. Each setter gives null if its claim no longer holds.

/** @type {WeakSet<EventTarget>} Fields whose latest text came from an agent. */
const agentFilled = new WeakSet();
/** @type {WeakSet<EventTarget>} */
const operatorTyped = new WeakSet();
const usedBeforeProbe = navigator.userActivation.hasBeenActive;
let operatorTypedAt = -Infinity;
let agentActsUntil = 0;

/** @param {Event} event */
function noteTyping(event) {
  const field = focusedElement();
  if (!event.isTrusted || !field) return;
  if (performance.now() < agentActsUntil) return void agentFilled.add(field);
  operatorTypedAt = performance.now();
  operatorTyped.add(field);
  agentFilled.delete(field);
}

/** @param {any} field @returns {string} */
const valueOf = (field) => (typeof field.value === "string" ? field.value : (field.innerText ?? ""));

function operatorState() {
  const fields = [...document.querySelectorAll("textarea, [contenteditable]"), focusedElement()];
  const editors = fields.filter((field) => (field?.localName === "textarea" ? !field.readOnly : field?.isContentEditable));
  return {
    typedMsAgo: Math.min(performance.now() - operatorTypedAt, 1e9),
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
  if (element.matches("input, textarea, select") || element.isContentEditable) return element;
  const inner = (shadowRootOf(element) ?? element).querySelectorAll("input:not([type=hidden]), textarea, [contenteditable]");
  return element.control ?? (inner.length === 1 ? inner[0] : element);
}

/** A secret is compared here, so that it never leaves the page. @param {{handle: number, expected: string | null}} request */
function fieldState({ handle, expected }) {
  const element = elementOf(handle);
  if (!element) return null;
  const field = fieldOf(element);
  const bare = (/** @type {string} */ text) => (field.type === "password" ? text : text.replace(/[\s/-]/g, ""));
  const aria = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  return {
    tag: field.localName,
    type: field.localName === "input" ? field.type : null,
    editor: field.isContentEditable === true,
    readOnly: field.readOnly === true || element.getAttribute("aria-readonly") === "true",
    multiple: field.multiple === true,
    hasDatalist: Boolean(field.list),
    checked: /^(checkbox|radio)$/.test(field.type) ? field.checked : aria === null ? null : aria === "true",
    value: isSecret(field) ? null : valueOf(field).toWellFormed(),
    holdsExpected: expected !== null && bare(valueOf(field)) === bare(expected),
    options: [...(field.options ?? [])].map((/** @type {HTMLOptionElement} */ option) => ({
      label: option.label.toWellFormed(),
      value: option.value.toWellFormed(),
      selected: option.selected,
      disabled: option.hidden || option.matches(":disabled"),
    })),
  };
}

/** Focuses a field and selects all of it. @param {{claim: Claim, selectAll: KeyboardEventInit}} request */
function enterField({ claim, selectAll }) {
  const element = claimed(claim);
  if (!element) return null;
  const field = fieldOf(element);
  moveFocus(field);
  // An editor may keep only part of its text in the DOM, and selects the rest on this key.
  if (field.isContentEditable && fire(field, "keydown", selectAll)) getSelection()?.selectAllChildren(field);
  return true;
}

/** @param {Element} field */
function announce(field) {
  fire(field, "input", { cancelable: false });
  fire(field, "change", { cancelable: false, composed: false });
}

/** Types over the whole of a text field; true if the input event was trusted. @param {{claim: Claim, text: string}} request */
function typeInto({ claim, text }) {
  const element = claimed(claim);
  if (!element) return null;
  const field = fieldOf(element);
  const key = { key: text ? "Unidentified" : "Backspace" };
  agentFilled.add(field);
  fire(field, "keydown", key);
  field.select();
  // The command edits whatever has the focus, so it runs only if that is this field.
  const typed = focusedElement() === field && document.execCommand(text ? "insertText" : "delete", false, text);
  if (typed) fire(field, "change", { cancelable: false, composed: false });
  else setValue({ claim: null, field, text });
  fire(field, "keyup", key);
  return typed;
}

/** @param {{claim: Claim | null, field?: HTMLInputElement, text: string}} request */
function setValue({ claim, field = claim && claimed(claim), text }) {
  if (!field) return null;
  fieldOf(field).value = text;
  announce(fieldOf(field));
  return true;
}

/** What the field would make of a value, tried on a copy. @param {{handle: number, text: string}} request */
function sanitized({ handle, text }) {
  const copy = fieldOf(elementOf(handle)).cloneNode();
  copy.value = text;
  return copy.value;
}

/** Editors take a paste whole, line breaks and all; one that ignores it is typed into. @param {{handle: number, text: string, backspace: any}} request */
function pasteInto({ handle, text, backspace }) {
  const field = fieldOf(elementOf(handle));
  if (![...lineage(field)].includes(focusedElement())) return null;
  agentFilled.add(field);
  if (!text) return playKey(backspace), false;
  const isIgnored = carrying({ text }, () => fire(field, "paste"));
  return isIgnored && document.execCommand("insertText", false, text);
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

/** @param {{claim: Claim, chosen: [number, string][]}} request Each option's index, and the value it must still have. */
function chooseOptions({ claim, chosen }) {
  const element = claimed(claim);
  const select = element && fieldOf(element);
  if (!select || chosen.some(([index, value]) => select.options[index]?.value.toWellFormed() !== value)) return null;
  moveFocus(select);
  for (const option of select.options) option.selected = chosen.some(([index]) => index === option.index);
  announce(select);
  return true;
}

/** @param {{claim: Claim, files: {name: string, mediaType: string, base64: string}[]}} request */
function giveFiles({ claim, files }) {
  const element = claimed(claim);
  if (!element) return null;
  // A button or drop zone stands for the one file input beside or inside it.
  const groups = [...lineage(element)].slice(0, 3).map((around) => around.querySelectorAll("input[type=file]"));
  const near = groups.find((inputs) => inputs.length > 0);
  const input = element.type === "file" ? element : (element.control ?? (near?.length === 1 ? near[0] : null));
  if (input?.type !== "file") {
    return carrying({ files }, () => {
      fire(element, "dragenter");
      const isRefused = fire(element, "dragover");
      fire(element, isRefused ? "dragleave" : "drop");
      return isRefused ? "no_input" : "given";
    });
  }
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
