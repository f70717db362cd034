// Finds where an element can be hit, and cancels input that would reach another.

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

/** A control is hit through its labels too. @param {any} element @returns {Element[]} */
const surfacesOf = (element) => [element, ...(element.labels ?? [])];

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

/** Where a frame's viewport lies in this one, and its scale. @param {HTMLElement} frame */
function frameGeometry(frame) {
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth || 1;
  const x = box.x + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.y + (frame.clientTop + parseFloat(style.paddingTop)) * scale, scale };
}

/** @param {Element | null} element */
function locate(element) {
  const isFrame = element instanceof HTMLElement && element.matches("iframe, frame, object, embed, fencedframe");
  return element && { handle: handleOf(element), pageHasFocus: document.hasFocus(), frame: isFrame ? frameGeometry(element) : null };
}

/**
 * Input arrives after the check that allowed it, so each event is checked again as it comes. Without a claim, no
 * event is meant for this frame.
 * @type {Border.Guard & Border.Witness & {place: string, expires: number} | null}
 */
let guard = null;
const PRESSES = ["pointerdown", "mousedown"];
const GUARDED = [...PRESSES, "pointerup", "mouseup", "click", "auxclick", "contextmenu", "keydown", "keypress"];

/** @param {Border.Claim | null} claim @param {Event} event */
function reaches(claim, event) {
  const element = claim && claimed(claim);
  const hit = event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement();
  return Boolean(element) && relation(element, hit) !== "other";
}

/** @param {Border.Claim | null} claim */
const placeOf = (claim) => JSON.stringify((claim && elementOf(claim.handle)?.getBoundingClientRect()) ?? null);

/** @param {Event} event */
function checkEvent(event) {
  const current = guard;
  if (!current || current.delivered || performance.now() > current.expires) return;
  if (current.last && !current.refused && current.kept.some((part) => (partShows(part) ?? part.pieces[0]) !== part.pieces[0])) {
    [current.reaction, current.refused] = ["changed_a_field", true];
  }
  current.refused ||= !reaches(current.claim, event);
  if (current.refused) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (!current.last && current.claim) {
    // The press takes the focus from one field and gives it to another, and either may then show its value another way.
    const refocused = [handleOf(focusedElement() ?? document.documentElement), current.claim.handle];
    current.claim.parts = current.claim.parts.filter((part) => part.isClose && !(part.source === "#value" && refocused.includes(part.handle)));
    current.place = placeOf(current.claim);
  }
  current.last = event.type;
  current.delivered = event.type === current.until && --current.times === 0;
  if (PRESSES.includes(event.type) || event.type === "click") {
    for (const type of [event.type, "focusin", "focusout"]) addEventListener(type, () => guard === current && noteReaction(event), { once: true });
  }
}

/** A menu that opens on the press takes the pointer from its button. That is the page's answer, not a miss. @param {Event} event */
function noteReaction(event) {
  if (!guard?.claim || reaches({ ...guard.claim, parts: [] }, event)) return;
  const place = placeOf(guard.claim);
  const hasMoved = place !== guard.place && elementOf(guard.claim.handle)?.checkVisibility() && PRESSES.includes(event.type);
  guard.reaction ??= hasMoved ? "moved_it" : "took_it_away";
}

/** @param {Element} element @param {ScrollLogicalPosition} block */
function scrollIntoView(element, block) {
  element.scrollIntoView({ block, inline: block === "center" ? "center" : "nearest", behavior: "instant" });
}

/** @param {Border.ScrollPane} request */
function scrollPane({ handle, sideways, pixels, viewports }) {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolls = (/** @type {Element} */ element) =>
    (sideways ? element.scrollWidth > element.clientWidth : element.scrollHeight > element.clientHeight) &&
    // Firefox does not report a textarea's overflow as scrolling.
    (element.localName === "textarea" ||
      /auto|scroll/.test(getComputedStyle(element)[sideways ? "overflowX" : "overflowY"])) &&
    // The body's overflow belongs to the viewport unless the root has its own.
    (element !== document.body || getComputedStyle(document.documentElement).overflow !== "visible");
  const pane = [...lineage(handle ? elementOf(handle) : null)].find(scrolls) ?? page;
  const before = [pane.scrollLeft, pane.scrollTop];
  const distance = pixels + viewports * (sideways ? pane.clientWidth : pane.clientHeight);
  pane.scrollBy({ [sideways ? "left" : "top"]: distance, behavior: "instant" });
  const moved = before[0] !== pane.scrollLeft || before[1] !== pane.scrollTop;
  // Scroll events wait for a frame, which a hidden tab never draws.
  if (moved && document.hidden) (pane === page ? document : pane).dispatchEvent(new Event("scroll", { bubbles: pane === page }));
  const [maxX, maxY] = [pane.scrollWidth - pane.clientWidth, pane.scrollHeight - pane.clientHeight];
  return { x: Math.round(pane.scrollLeft), y: Math.round(pane.scrollTop), maxX, maxY, moved };
}
