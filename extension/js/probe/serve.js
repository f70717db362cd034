// Answers the background's commands over a port. A port belongs to one document, so no command can reach another.

/** @type {chrome.runtime.Port | null} */
let port = null;
/** @type {number | null} The handle that the parent's probe posted to this frame. It only says where to show the frame. */
let ownerTag = null;

const describePage = () => ({
  url: location.href,
  title: document.title.slice(0, 1000).toWellFormed(),
  hidden: document.hidden,
  mutations: mutationCount(),
});

/** @type {Record<string, (argument: any) => unknown>} */
const commands = {
  describePage,
  contentLoaded,
  /** The report is left out if the one that the background holds is still true. */
  async collect({ afterLoad, maxElements, held }) {
    // The second turn lets the answer to `contentLoaded` go out first.
    if (afterLoad) await afterContentLoad().then(() => null).then(() => null);
    watch(document);
    const [at, report] = [Date.now(), reportHolds(held) ? null : collect(maxElements)];
    return { report, page: { ...describePage(), at }, work: askPage("work") };
  },
  loadFrames: (/** @type {number[]} */ lazy) => lazy.forEach((handle) => elementOf(handle)?.setAttribute("loading", "eager")),
  placeInParent() {
    const index = Array.from({ length: parent.length }, (_, at) => parent[at]).indexOf(window);
    return { index: index < 0 ? null : index, tag: ownerTag };
  },
  /** Firefox gives the frame's id. In Chromium the frame is told its element's handle. */
  tagFrame(handle) {
    const [element, runtime] = /** @type {any[]} */ ([elementOf(handle), chrome.runtime]);
    return runtime.getFrameId?.(element) ?? element?.contentWindow?.postMessage({ tablaneFrame: handle }, "*");
  },
  mutationAfter: (count) => mutationCount() === count && new Promise((resolve) => mutationWaiters.push(() => resolve(null))),
  mutationCount,
  stillShows: (claim) => Boolean(claimed(claim)),
  messages: () => askPage("messages"),

  beginAction,
  endAction,
  nextFrame,
  runOverdue: () => askPage("runOverdue"),
  activity: async (afterFrame) => (await (afterFrame ? nextFrame() : nextTask()), activity()),
  operatorState,
  link: (handle) => linkAt(elementOf(handle)),
  followLink,
  history: () => ({ length: history.length, sameOrigin: navigation.entries().length, index: navigation.currentEntry?.index }),
  go: (by) => history.go(by),

  aim,
  locate: (handle) => locate(elementOf(handle)),
  locateAt: ({ x, y }) => locate(elementAt(x, y)),
  locateFocus: () => locate(focusedElement()),
  guard: (rule) => void (guard = { ...rule, last: null, place: "", reaction: null, refused: false, delivered: false, expires: performance.now() + 5000 }),
  unguard: () => [guard, (guard = null)][0],
  focus(claim) {
    const element = claimed(claim);
    return element && (moveFocus(element), [...lineage(focusedElement())].includes(element));
  },
  playMouse,
  describeFocus,
  playKey,
  scrollPane,
  scrollIntoView: (claim) => claimed(claim) && (scrollIntoView(claimed(claim), "center"), true),

  fieldState,
  enterEditor,
  leaveField,
  typeInto,
  setValue,
  sanitized,
  pasteInto,
  chooseOptions,
  giveFiles,
  dropFiles,
  offerFiles: (files) => askPage("offer", files),
  evaluate: (detail) =>
    new Promise((resolve) => {
      addEventListener("tablane:evaluated", (/** @type {any} */ event) => resolve(JSON.parse(event.detail, wellFormed)), { once: true });
      dispatchEvent(new CustomEvent("tablane:evaluate", { detail }));
    }),
};

function sendDialogs() {
  for (const dialog of (port && askPage("dialogs")) ?? []) port?.postMessage({ dialog });
}

function connect() {
  if (port) return;
  const own = (port = chrome.runtime.connect({ name: "probe" }));
  own.onDisconnect.addListener(() => {
    void chrome.runtime.lastError;
    if (port === own) port = null;
  });
  own.onMessage.addListener(async (/** @type {{id: number, name: string, argument: unknown}} */ { id, name, argument }) => {
    lastCommandAt = performance.now();
    noticeExcerpts = { marked: 0, plain: 0 };
    let reply;
    try {
      reply = { id, result: (await commands[name](argument)) ?? null };
    } catch (error) {
      reply = { id, thrown: String(error).toWellFormed() };
    }
    if (port === own) own.postMessage(reply);
  });
  sendDialogs();
}

if (globalThis.tablaneProbe?.document === document) {
  globalThis.tablaneProbe.connect();
} else {
  globalThis.tablaneProbe = { document, connect };
  typeObserver.observe(document, { subtree: true, attributeFilter: ["type"], attributeOldValue: true });
  for (const type of GUARDED) addEventListener(type, checkEvent, true);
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
