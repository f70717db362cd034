// Input arrives after the check that allowed it, so each event is checked again as it comes.

/**
 * @typedef {object} Watching
 * @property {string} place Where the element was at the first event.
 * @property {string | undefined} words What was under the pointer then.
 * @property {Event | null} event The latest one that was let through.
 * @property {boolean} isDisturbed Something other than those events has changed the page since the first.
 * @property {string | null | undefined} expanded Its state then.
 * @property {boolean} hasClicked
 * @property {number} releasesLeft
 * @property {number} expires
 */
/** @type {Border.Guard & Border.Witness & Watching | null} */
let guard = null;
const PRESSES = ["pointerdown", "mousedown"];
const GUARDED = [...PRESSES, "pointerup", "mouseup", "click", "auxclick", "contextmenu", "keydown", "keypress"];

/** @param {Border.Guard} rule */
function startGuard(rule) {
  const unseen = { last: null, reaction: null, refused: false, delivered: false };
  guard = { ...rule, ...unseen, place: "", words: undefined, expanded: undefined, event: null, isDisturbed: false, hasClicked: false, releasesLeft: rule.times, expires: performance.now() + 5000 };
}

function endGuard() {
  const ended = guard;
  // The page's handlers may have kept the event from coming back up to us.
  if (ended?.event instanceof MouseEvent && !ended.isDisturbed) noteReaction(ended.event);
  guard = null;
  return ended && { last: ended.last, reaction: ended.reaction, refused: ended.refused, delivered: ended.delivered || hasDoneItsWork(ended) };
}

/** Whether a press has done what it does for a person, though no click came of it. @param {Border.Guard & Border.Witness & Watching} press */
function hasDoneItsWork({ claim, last, until, expanded, reaction, refused, releasesLeft }) {
  const element = claim && elementOf(claim.handle);
  // Its own handlers may have moved the element in the tree.
  if (releasesLeft === 0 && !refused) return true;
  if (!element || !last || until === "keydown" || reaction === "changed_a_field") return false;
  return element.ariaExpanded !== expanded || (isTextField(element) && element === focusedElement());
}

/** An observer hears of a change right after the listener that made it, while its event is still under way. */
function noteGuardedChange() {
  if (guard?.event?.isTrusted && guard.event.eventPhase === Event.NONE && !askPage("isInOwnCallback")) guard.isDisturbed = true;
}

/** @param {Event} event */
const hitBy = (event) => (event instanceof MouseEvent ? elementAt(event.clientX, event.clientY) : focusedElement());

/** @param {Border.Claim | null} claim @param {Event} event */
function reaches(claim, event) {
  const element = claim && claimed(claim);
  if (!element) return false;
  // The rest of a release goes where its first event went, whatever that has hidden or laid over it.
  const followsRelease = ["mouseup", "click"].includes(event.type) && relation(element, /** @type {Element} */ (event.composedPath()[0])) !== "other";
  return followsRelease || relation(element, hitBy(event)) !== "other" || keyboards.get(element) === hitBy(event);
}

/** What the press itself has changed is no race, unless the element's row now says something else. @param {Event} event */
function followsOwnChange(event) {
  if (!guard?.claim || !guard.last || guard.isDisturbed) return false;
  const element = elementOf(guard.claim.handle);
  // The first click of two may draw the element anew.
  if (!element) return guard.hasClicked && Boolean(guard.words) && hitBy(event)?.textContent === guard.words;
  const isRowsText = (/** @type {Border.ClaimedPart} */ { source, handle }) => source === "#text" && elementOf(handle) && !element.contains(elementOf(handle));
  return reaches({ ...guard.claim, parts: guard.hasClicked ? [] : guard.claim.parts.filter(isRowsText) }, event);
}

/** @param {Border.Claim | null} claim */
const placeOf = (claim) => JSON.stringify((claim && elementOf(claim.handle)?.getBoundingClientRect()) ?? null);

/** @param {Event} event */
function checkEvent(event) {
  const current = guard;
  if (!current || current.delivered || performance.now() > current.expires) return;
  if (current.last && !current.hasClicked && !current.refused && current.kept.some((part) => (partShows(part) ?? part.pieces[0]) !== part.pieces[0])) {
    [current.reaction, current.refused] = ["changed_a_field", true];
  }
  current.refused ||= !reaches(current.claim, event) && !followsOwnChange(event);
  if (current.refused) {
    event.preventDefault();
    event.stopImmediatePropagation();
    return;
  }
  if (!current.last && current.claim) {
    // The press takes the focus from one field and gives it to another, and either may then show its value another way.
    const refocused = [handleOf(focusedElement() ?? document.documentElement), current.claim.handle];
    current.claim.parts = current.claim.parts.filter((part) => part.isClose && !(part.source === "#value" && refocused.includes(part.handle)));
    current.expanded = elementOf(current.claim.handle)?.ariaExpanded;
    [current.place, current.words] = [placeOf(current.claim), hitBy(event)?.textContent];
  }
  [current.last, current.event] = [event.type, event];
  current.hasClicked ||= event.type === "click";
  current.releasesLeft -= Number(event.type === "mouseup");
  current.delivered = event.type === current.until && --current.times === 0;
  if ([...PRESSES, "pointerup", "click"].includes(event.type)) {
    for (const type of [event.type, "focusin", "focusout"]) addEventListener(type, () => guard === current && noteReaction(event), { once: true });
  }
}

/** A menu that opens on the press takes the pointer from its button. That is the page's answer, not a miss. @param {Event} event */
function noteReaction(event) {
  if (!guard?.claim || reaches({ ...guard.claim, parts: [] }, event)) return;
  const place = placeOf(guard.claim);
  const hasMoved = place !== guard.place && elementOf(guard.claim.handle)?.checkVisibility() && !guard.hasClicked;
  guard.reaction ??= hasMoved ? "moved_it" : "took_it_away";
}
