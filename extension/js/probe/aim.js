// Finds where an element can be hit, and scrolls.

const SAMPLES = [[0.5, 0.5], [0.2, 0.5], [0.8, 0.5], [0.5, 0.15], [0.5, 0.85], [0.03, 0.1], [0.97, 0.9], [0.97, 0.1]];

/** @param {number} x @param {number} y */
function elementAt(x, y) {
  let hit = document.elementFromPoint(x, y);
  for (let root = hit && shadowRootOf(hit); root; root = hit && shadowRootOf(hit)) {
    const own = root;
    const top = root.elementFromPoint(x, y);
    // Slotted text is reported as its host, so look for what holds the slot.
    const inner = top?.getRootNode() !== own ? root.elementsFromPoint(x, y).find((element) => element.getRootNode() === own) : top;
    if (!inner) break;
    hit = inner;
  }
  return hit;
}

/** @returns {any} */
function focusedElement() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowRootOf(element)?.activeElement); ) element = inner;
  return element;
}

/** A picker's input may lie hidden in its box, or under the words there. @param {Element} element */
function boxAround(element) {
  const holder = element.matches("input[role=combobox], input[type=range]") && element.parentElement;
  const isItsOwn = (/** @type {Element | null} */ box) => box && box.clientHeight <= 64 && box.querySelectorAll("input, button, a, label").length === 1;
  return holder ? [holder, holder.parentElement].filter(isItsOwn) : [];
}

/** A control is hit through its labels too. @param {any} element @returns {Element[]} */
const surfacesOf = (element) => [element, ...boxAround(element), ...(element.labels ?? [])];

/** @param {Element} element @param {Element | null} hit @param {number[]} innerControls @returns {Border.Relation} */
function relation(element, hit, innerControls = []) {
  const surfaces = surfacesOf(element);
  let inControl = false;
  for (const around of lineage(hit)) {
    if (surfaces.includes(around)) return inControl ? "inner_control" : "own";
    inControl ||= innerControls.includes(handleOf(around));
  }
  return "other";
}

/** @param {Element} element */
function boxesOf(element) {
  const range = document.createRange();
  range.selectNodeContents(element);
  // An inline or `display: contents` element may have no area but that of what it holds.
  const own = [...element.getClientRects()].filter((box) => box.width >= 1 && box.height >= 1);
  return (own.length > 0 ? own : [...range.getClientRects()].filter((box) => box.width * box.height >= 1)).slice(0, 4);
}

/** @param {Border.Aim} request @returns {Border.Aimed | null} */
function aim({ claim, scroll, innerControls }) {
  const element = claimed(claim);
  if (!element) return null;
  const surfaces = surfacesOf(element);
  if (scroll) scrollIntoView(surfaces.findLast((surface) => boxesOf(surface).length > 0) ?? element, scroll);
  const around = [...lineage(element)];
  const boxes = surfaces.flatMap(boxesOf);
  const points = [];
  search: for (const box of boxes) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    for (const [across, down] of width > 0 && height > 0 ? SAMPLES : []) {
      const [x, y] = [Math.floor(left + width * across), Math.floor(top + height * down)];
      const hit = elementAt(x, y);
      if (hit) points.push({ x, y, hit: handleOf(hit), relation: relation(element, hit, innerControls) });
      if (points.at(-1)?.relation === "own") break search;
    }
  }
  return {
    points,
    link: linkAt(element),
    place: boxes.length > 0 ? [boxes[0].x, boxes[0].y] : null,
    mutatedMsAgo: performance.now() - mutatedAt,
    hasRested: mutationCount() === restedAt,
    animated: runningAnimations().some(({ effect }) => around.includes(/** @type {any} */ (effect).target)),
    disabled: element.matches(":disabled") || around.some((outer) => outer.ariaDisabled === "true"),
  };
}

/** Where a frame's viewport lies in this one, however it is turned and scaled. @param {HTMLElement} frame */
function frameGeometry(frame) {
  const turn = new DOMMatrix();
  for (const { transform, rotate } of [...lineage(frame)].map((around) => getComputedStyle(around))) {
    turn.preMultiplySelf(new DOMMatrix(transform)).preMultiplySelf(new DOMMatrix().rotate(parseFloat(rotate) || 0));
  }
  const [box, style, width, height] = [frame.getBoundingClientRect(), getComputedStyle(frame), frame.offsetWidth, frame.offsetHeight];
  // The box tells what `zoom` and `scale` add.
  const { a, b, c, d } = turn.scale(box.width / (Math.abs(turn.a) * width + Math.abs(turn.c) * height) || 1);
  const [left, top] = [frame.clientLeft + parseFloat(style.paddingLeft) - width / 2, frame.clientTop + parseFloat(style.paddingTop) - height / 2];
  return { x: box.x + box.width / 2 + a * left + c * top, y: box.y + box.height / 2 + b * left + d * top, across: { x: a, y: b }, down: { x: c, y: d } };
}

/** @param {Element | null} element */
function locate(element) {
  const isFrame = element instanceof HTMLElement && element.matches("iframe, frame, object, embed, fencedframe");
  return element && { handle: handleOf(element), pageHasFocus: document.hasFocus(), frame: isFrame ? frameGeometry(element) : null };
}

/** @param {Element} element @param {ScrollLogicalPosition} block */
function scrollIntoView(element, block) {
  // Sideways, pages hide what overflows, and nobody could scroll back. So the middle is tried last, to clear a pinned column.
  element.scrollIntoView({ block, inline: block === "start" ? "center" : "nearest", behavior: "instant" });
}

/** Tells whether the page took the event. @param {Element | null} element @param {boolean} sideways @param {number} pixels @param {number} viewports */
function turnWheel(element, sideways, pixels, viewports) {
  const box = element?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
  const [clientX, clientY, before] = [box.x + box.width / 2, box.y + box.height / 2, mutationCount()];
  const [hit, distance] = [elementAt(clientX, clientY), pixels + viewports * Math.max(200, sideways ? box.width : box.height)];
  const [deltaX, deltaY] = sideways ? [distance, 0] : [0, distance];
  const isTaken = !fire(!element || element.contains(hit) ? hit : element, "wheel", { clientX, clientY, deltaX, deltaY, wheelDeltaX: -deltaX * 2.4, wheelDeltaY: -deltaY * 2.4 });
  return mutationCount() === before ? isTaken : "changed";
}

/** @param {Border.ScrollPane} request */
async function scrollPane({ handle, sideways, pixels, viewports, sparesPage }) {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (/** @type {Element} */ element) =>
    (sideways ? element.scrollWidth > element.clientWidth : element.scrollHeight > element.clientHeight) &&
    // Firefox does not report a textarea's overflow as scrolling.
    (element.localName === "textarea" ||
      /auto|scroll/.test(getComputedStyle(element)[sideways ? "overflowX" : "overflowY"])) &&
    // The body's overflow belongs to the viewport unless the root has its own.
    (element !== document.body || getComputedStyle(document.documentElement).overflow !== "visible");
  const element = handle ? elementOf(handle) : null;
  const pane = [...lineage(element)].find(scrolls) ?? page;
  const before = [pane.scrollLeft, pane.scrollTop];
  const distance = pixels + viewports * (sideways ? pane.clientWidth : pane.clientHeight);
  // A list that has no scroll bar of the browser's moves for the wheel alone.
  const hasOwnBar = element ? pane === element : page.scrollHeight > page.clientHeight;
  const wheel = !hasOwnBar && turnWheel(element, sideways, pixels, viewports);
  const mutationsBefore = mutationCount();
  if (!hasOwnBar) await nextFrame().then(nextFrame);
  // In Firefox, some lists answer the wheel without taking the event.
  const isAnswered = wheel === "changed" || (mutationCount() !== mutationsBefore && (wheel || (sparesPage && pane === page)));
  if (!wheel && (pane !== page || !sparesPage)) pane.scrollBy({ [sideways ? "left" : "top"]: distance, behavior: "instant" });
  const moved = before[0] !== pane.scrollLeft || before[1] !== pane.scrollTop || isAnswered;
  // Scroll events wait for a frame, which a hidden tab never draws.
  if (moved && document.hidden) (pane === page ? document : pane).dispatchEvent(new Event("scroll", { bubbles: pane === page }));
  const [maxX, maxY] = [pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight];
  return { x: Math.round(pane.scrollLeft), y: Math.round(pane.scrollTop), maxX, maxY, moved };
}
