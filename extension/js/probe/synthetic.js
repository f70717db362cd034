// Plays the events that a browser would, where trusted input is not to be had.

/** @type {{hovered: Element | null, pressed: Element | null, dragged: Element | null, data: DataTransfer | null, accepted: boolean}} */
const mouse = { hovered: null, pressed: null, dragged: null, data: null, accepted: false };
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex], [contenteditable]";

/** True unless the page prevented the default. @param {EventTarget | null} target @param {string} type @param {any} [init] */
function fire(target, type, init) {
  /** @type {[RegExp, new (type: string, init: any) => Event][]} */
  const kinds = [[/^pointer|^(aux)?click|^context/, PointerEvent], [/^mouse|^dbl/, MouseEvent], [/^key/, KeyboardEvent],
    [/^dr/, DragEvent], [/^wheel/, WheelEvent], [/^focus|^blur/, FocusEvent], [/input$/, InputEvent], [/^paste/, ClipboardEvent]];
  const Kind = kinds.find(([pattern]) => pattern.test(type))?.[1] ?? Event;
  const bubbles = !/^(mouse|pointer)(enter|leave)$|^focus$|^blur$/.test(type);
  // The mouse is pointer 1 in Chromium and 0 in Firefox, and only a real pointer can be captured.
  const pointer = { pointerId: chrome.dom ? 1 : 0, pointerType: "mouse", isPrimary: true };
  const event = new Kind(type, { bubbles, cancelable: bubbles, composed: true, view: window, ...pointer, ...init });
  return target?.dispatchEvent(event) ?? false;
}

/** @param {HTMLElement} element */
function moveFocus(element) {
  const before = focusedElement();
  element.focus({ preventScroll: true });
  // A page without the system's focus gets no focus events of its own.
  if (document.hasFocus() || before === focusedElement()) return;
  for (const type of ["blur", "focusout"]) fire(before, type, { relatedTarget: element });
  for (const type of ["focus", "focusin"]) fire(element, type, { relatedTarget: before });
}

/** @param {Element | null} target @param {any} init */
function moveMouse(target, init) {
  if (mouse.pressed && !mouse.dragged) {
    const source = [...lineage(mouse.pressed)].find((element) => /** @type {HTMLElement} */ (element).draggable);
    mouse.data = new DataTransfer();
    if (source && fire(source, "dragstart", { ...init, dataTransfer: mouse.data })) mouse.dragged = source;
    if (mouse.dragged) mouse.hovered = null;
  }
  const from = mouse.hovered;
  mouse.hovered = target;
  if (mouse.dragged) {
    const drag = { ...init, dataTransfer: mouse.data };
    fire(mouse.dragged, "drag", drag);
    if (from !== target) fire(target, "dragenter", drag);
    if (from !== target) fire(from, "dragleave", drag);
    mouse.accepted = !fire(target, "dragover", drag);
    return;
  }
  markAsHovered(target);
  const [left, entered] = [[...lineage(from)], [...lineage(target)].reverse()];
  for (const family of from === target ? [] : ["pointer", "mouse"]) {
    fire(from, `${family}out`, { ...init, relatedTarget: target });
    for (const element of left) if (!entered.includes(element)) fire(element, `${family}leave`, init);
    fire(target, `${family}over`, { ...init, relatedTarget: from });
    for (const element of entered) if (!left.includes(element)) fire(element, `${family}enter`, init);
  }
  fire(target, "pointermove", init);
  fire(target, "mousemove", init);
}

/** @param {Element | null} target @param {any} init */
function pressMouse(target, init) {
  mouse.pressed = target;
  const prevented = fire(target, "pointerdown", init) && !fire(target, "mousedown", init);
  const focusable = [...lineage(target)].find((element) => element.matches(FOCUSABLE));
  if (!prevented && !guard?.refused && target) {
    // A field that is left may have the page rearrange itself, which is not the press's own doing.
    if (guard && focusable !== focusedElement() && agentFilled.has(focusedElement())) guard.isDisturbed = true;
    if (focusable) moveFocus(/** @type {HTMLElement} */ (focusable));
    else commands.DropFocus({});
    if (init.button === 0) placeCaret(target, init);
  }
  if (init.button === 2) fire(target, "contextmenu", init);
}

/** @param {Element | null} target @param {any} init */
function releaseMouse(target, init) {
  const { pressed, dragged, data: dataTransfer } = mouse;
  mouse.pressed = mouse.dragged = null;
  if (dragged) {
    fire(target, mouse.accepted ? "drop" : "dragleave", { ...init, dataTransfer });
    fire(dragged, "dragend", { ...init, dataTransfer });
    return;
  }
  fire(target, "pointerup", init);
  fire(target, "mouseup", init);
  const common = [...lineage(target)].find((element) => [...lineage(pressed)].includes(element)) ?? null;
  if (init.detail > 0) fire(common, init.button === 0 ? "click" : "auxclick", init);
  if (init.detail === 2) fire(common, "dblclick", init);
}

/** @param {Border.PlayMouse} request */
async function playMouse({ events }) {
  for (const { phase, ...init } of events) {
    const play = { move: moveMouse, press: pressMouse, release: releaseMouse }[phase];
    play(elementAt(init.clientX, init.clientY), { ...init, screenX: init.clientX, screenY: init.clientY });
    // Frameworks render in a microtask between two real events.
    await Promise.resolve();
  }
}

/** @type {Record<Border.KeyEffect["step"], (element: any, effect: any) => unknown>} */
const KEY_EFFECTS = {
  click: (element) => element.click(),
  submit({ form }) {
    const button = form && [...form.elements].find((field) => field.type === "submit");
    return button ? button.click() : form && HTMLFormElement.prototype.requestSubmit.call(form);
  },
  edit,
  moveCaret,
  moveFocus(element, { by }) {
    const stops = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(FOCUSABLE))].filter(
      (stop) => stop === element || (stop.tabIndex >= 0 && !stop.matches(":disabled") && stop.checkVisibility()),
    );
    const next = stops.at((stops.indexOf(element) + by) % stops.length);
    return next && moveFocus(next);
  },
  closeDialog: () => /** @type {any} */ (document.querySelector("dialog:modal"))?.requestClose(),
  selectAll: (element) => (element.select ? element.select() : changeSelection((selection) => selection.selectAllChildren(element))),
};

function describeFocus() {
  const element = focusedElement();
  const inputType = element instanceof HTMLInputElement ? element.type : null;
  return { tag: element?.localName ?? "", inputType, isEditor: element?.isContentEditable === true };
}

/** @param {Border.PlayedKey} key */
function playKey({ init, charCode, effect }) {
  const element = focusedElement();
  const typed = { ...init, charCode, keyCode: charCode };
  if (fire(element, "keydown", init) && (!charCode || fire(element, "keypress", typed)) && effect) {
    KEY_EFFECTS[effect.step](element, effect);
  }
  fire(focusedElement(), "keyup", init);
}
