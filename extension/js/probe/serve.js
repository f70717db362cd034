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

const FIELDS_RESTORED_MS = 300;
/** @type {Promise<unknown> | undefined} */
let contentLoad;

/** Resolves right after the page's own DOMContentLoaded listeners, and so before the browser paints what they did. */
function afterContentLoad() {
  return (contentLoad ??= new Promise((resolve) => {
    const [timing] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const isParsed = document.readyState === "interactive" && timing?.domContentLoadedEventEnd !== 0;
    if (timing?.type === "back_forward" && document.readyState !== "complete") {
      // The browser puts back what the fields held only as the load ends.
      addEventListener("pageshow", () => nextTask().then(resolve));
      const soon = () => setTimeout(resolve, FIELDS_RESTORED_MS);
      return isParsed ? soon() : addEventListener("DOMContentLoaded", soon);
    }
    if (isParsed || document.readyState === "complete") return resolve(null);
    // A listener that is added while the event is on its way down is the last on its way up.
    addEventListener("DOMContentLoaded", () => (addEventListener("DOMContentLoaded", resolve), nextTask().then(resolve)), true);
    // A load that is stopped fires no such event.
    document.addEventListener("readystatechange", () => document.readyState === "complete" && resolve(null));
  }));
}

async function contentLoaded() {
  await afterContentLoad();
  const links = /** @type {NodeListOf<HTMLLinkElement>} */ (document.querySelectorAll("link[rel=stylesheet]"));
  const lacksStyles = [...links].some((link) => !link.sheet);
  return { ...describePage(), leaving: askPage("leaving") === true, lacksStyles };
}

/** Pages log their form state, so what the secret fields hold is struck out here. */
function consoleMessages() {
  const log = askPage("messages");
  const secrets = [...document.querySelectorAll("input")].filter((field) => field.value && isSecret(field));
  for (const message of log?.messages ?? []) {
    for (const { value } of secrets) message.text = String(message.text).replaceAll(value, "***");
  }
  return log;
}

/** @type {Record<string, (argument: any) => unknown>} */
const commands = {
  describePage,
  contentLoaded,
  /** The report is left out if the one that the background holds is still true. */
  async collect({ afterLoad, maxElements, held, claimFor }) {
    // The second turn lets the answer to `contentLoaded` go out first.
    if (afterLoad) await afterContentLoad().then(() => null).then(() => null);
    watch(document);
    const [at, report] = [Date.now(), reportHolds(held) ? null : collect(maxElements)];
    const fingerprinted = claimFor && fingerprint(claimFor);
    const page = { ...describePage(), at };
    return { report, page, work: askPage("work"), fingerprint: fingerprinted };
  },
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
  fingerprint,
  stillShows: (claim) => Boolean(claimed(claim)),
  messages: consoleMessages,

  beginAction,
  endAction,
  nextFrame,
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
  guard: (rule) => void (guard = { ...rule, last: null, reacted: false, refused: false, delivered: false, expires: performance.now() + 5000 }),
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
  enterField,
  typeInto,
  setValue,
  sanitized,
  pasteInto,
  chooseOptions,
  giveFiles,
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
