// Answers the background's commands over a port. A port belongs to one document, so no command can reach another.

/** @type {chrome.runtime.Port | null} */
let port = null;
/** @type {number | null} The handle that the parent's probe posted to this frame. It only says where to show the frame. */
let ownerTag = null;

const describePage = () => ({
  leaving: false,
  lacksStyles: false,
  lacksParts: false,
  parsing: document.readyState === "loading",
  hasScripts: document.querySelector("script:not([type*=json])") !== null,
  at: Date.now(),
  url: location.href,
  title: document.title.slice(0, 1000).toWellFormed(),
  hidden: document.hidden,
  mutations: mutationCount(),
});

/** The report that completes one which skipped rows. @type {Border.Collected | null} */
let rest = null;

/** The serial of a draft that no report has built on yet. @type {number | null} */
let draft = null;

/** @param {number | null} held @param {Border.Skipping | null} skipping */
function collected(held, skipping) {
  watch(document);
  const [at, report] = [Date.now(), collect(held ?? draft, skipping)];
  draft = null;
  return { report, skipped: lastReport?.walked.skipped ?? null, page: { ...describePage(), at }, work: askPage("work") };
}

/** @type {Commands} */
const commands = {
  DescribePage: describePage,
  MeasureVisible() {
    const { offsetLeft: x, offsetTop: y, width, height, scale } = /** @type {VisualViewport} */ (visualViewport);
    return { area: { x, y, width, height }, zoom: scale };
  },
  AwaitContent: contentLoaded,
  async Collect({ afterLoad, held, skipping }) {
    // The second turn lets the answer to `AwaitContent` go out first.
    if (afterLoad) await afterContentLoad().then(() => null).then(() => null);
    return collected(held, skipping);
  },
  CollectDraft({ skipping }) {
    const report = reportsMade === 0 && document.body?.firstElementChild && collected(null, skipping).report;
    if (report) push({ draft: report });
    if (report) draft = report[0];
    return reportsMade > 0;
  },
  CollectRest: () => [rest, (rest = null)][0],
  Backdrops: ({ faint }) => (lastReport ? backdropFacts(lastReport.walked.visits, faint.map(elementOf)) : []),
  ReadCounters: () => (lastReport ? counterFacts(lastReport.walked) : []),
  LoadFrames: ({ lazy }) => lazy.forEach((handle) => elementOf(handle)?.setAttribute("loading", "eager")),
  FindPlaceInParent() {
    const index = Array.from({ length: parent.length }, (_, at) => parent[at]).indexOf(window);
    return { index: index < 0 ? null : index, tag: ownerTag };
  },
  TagFrame({ handle }) {
    const [element, runtime] = /** @type {any[]} */ ([elementOf(handle), chrome.runtime]);
    return runtime.getFrameId?.(element) ?? element?.contentWindow?.postMessage({ tablaneFrame: handle }, "*");
  },
  CountMutations: mutationCount,
  AwaitMutation: ({ after }) => mutationCount() === after && new Promise((resolve) => mutationWaiters.push(() => resolve(null))),
  ReadConsole: () => askPage("messages"),
  ReadResponse: (request) => askPage("response", request),
  ReadBlob: readBlob,
  ReadMarkup: readMarkup,
  Inspect: inspect,
  Measure: measure,
  ReadOperatorState: operatorState,
  ReadHistory: () => ({ length: history.length, sameOrigin: navigation.entries().length, index: navigation.currentEntry?.index ?? null }),
  GoInHistory: ({ by }) => history.go(by),
  Evaluate: ({ script }) =>
    new Promise((resolve) => {
      addEventListener("tablane:evaluated", (/** @type {any} */ event) => resolve(JSON.parse(event.detail, wellFormed)), { once: true });
      dispatchEvent(new CustomEvent("tablane:evaluate", { detail: script }));
    }),

  BeginAction: beginAction,
  EndAction: endAction,
  ReleaseWindows: () => askPage("releaseWindows", false),
  NextFrame: nextFrame,
  RunOverdue: () => askPage("runOverdue"),
  ReadActivity: async ({ afterFrame }) => (await (afterFrame ? nextFrame() : nextTask()), activity()),
  FinishAnimations: ({ withinMs }) => newAnimations().forEach((animation) => msLeftOf(animation) <= withinMs && animation.finish()),

  Select({ selector }) {
    try {
      return (lastReport?.walked.roots ?? [document]).flatMap((root) => [...root.querySelectorAll(selector)].flatMap((element) => handles.get(element) ?? []));
    } catch {
      return null;
    }
  },
  IsHovered: () => document.documentElement.matches(":hover"),
  CheckClaim: ({ claim }) => Boolean(claimed(claim)),
  Aim: aim,
  Locate: ({ handle }) => locate(elementOf(handle)),
  LocateAt: ({ x, y }) => locate(elementAt(x, y)),
  LocateFocus: () => locate(focusedElement()),
  ReadLink: ({ handle }) => linkAt(elementOf(handle)),
  FollowLink: followLink,
  Guard: startGuard,
  Unguard: endGuard,
  TakeFocus: takeFocus,
  FindWords: findWords,
  ReadSelection: selectedText,
  HoldForms: ({ holds }) => (formsHeldUntil = holds ? performance.now() + 5000 : 0),
  DropFocus: () => leaveField({ handle: handleOf(focusedElement()) }),
  DescribeFocus: describeFocus,
  PlayMouse: playMouse,
  PlayKey: ({ key }) => playKey(key),
  ScrollPane: scrollPane,
  ScrollIntoView: ({ claim }) => claimed(claim) && (scrollIntoView(claimed(claim), "center"), true),

  ReadField: fieldState,
  Sanitize: sanitized,
  TypeInto: typeInto,
  SetValue: ({ claim, text }) => claimed(claim) && (setValue(fieldOf(claimed(claim)), text), true),
  EnterEditor: enterEditor,
  PasteInto: pasteInto,
  LeaveField: leaveField,
  ChooseOptions: chooseOptions,
  GiveFiles: giveFiles,
  DropFiles: dropFiles,
  OfferFiles: ({ files }) => askPage("offer", files),
};

/** @param {Border.Pushed} message */
const push = (message) => port?.postMessage(message);

function sendDialogs() {
  for (const dialog of (port && askPage("dialogs")) ?? []) push({ dialog });
}

function connect() {
  if (port) return;
  const own = (port = chrome.runtime.connect({ name: "probe" }));
  own.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    if (port === own) port = draft = null;
  });
  own.onMessage.addListener(async (/** @type {{id: number, name: keyof Commands, argument: never}} */ { id, name, argument }) => {
    lastCommandAt = performance.now();
    noticeExcerpts = { marked: 0, plain: 0 };
    let reply;
    try {
      reply = { id, result: (await commands[name](argument)) ?? null };
    } catch (error) {
      reply = { id, thrown: String(error).toWellFormed() };
    }
    if (port === own) own.postMessage(reply);
    // Before the page runs again, so that both reports are of one moment.
    if (name === "Collect" && lastReport?.walked.skipped) rest = collected(reportsMade, null);
  });
  sendDialogs();
}

if (globalThis.tablaneProbe?.document === document) {
  globalThis.tablaneProbe.connect();
} else {
  globalThis.tablaneProbe = { document, connect };
  watchTypes(document);
  for (const type of ["keydown", "pointerdown"]) addEventListener(type, notePerson, true);
  for (const type of GUARDED) addEventListener(type, checkEvent, true);
  for (const type of ["focus", "focusin"]) addEventListener(type, (event) => guard?.last && (guard.event = event), true);
  addEventListener("pointermove", (event) => event.isTrusted && markedAsHovered.length > 0 && markAsHovered(null), true);
  addEventListener("submit", holdForm, true);
  addEventListener("input", noteTyping, true);
  for (const type of ["change", "submit", "click", "keydown"]) addEventListener(type, reportTypedValues, true);
  addEventListener("change", dropRepeatedChange, true);
  addEventListener("invalid", noteInvalid, true);
  addEventListener("click", noteLinkClick);
  addEventListener("tablane:dialog", sendDialogs);
  navigation.addEventListener("navigate", noteNavigation);
  addEventListener(
    "message",
    (event) => {
      if (event.source !== parent || !Number.isInteger(event.data?.tablaneFrame)) return;
      ownerTag = event.data.tablaneFrame;
      event.stopImmediatePropagation();
    },
    true,
  );
  // A page in the back/forward cache cannot answer, so its calls must fail at once.
  addEventListener("pagehide", (event) => event.isTrusted && (port?.disconnect(), (port = null)));
  addEventListener("pageshow", (event) => event.isTrusted && event.persisted && connect());
  connect();
}
