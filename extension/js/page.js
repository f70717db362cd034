// Runs in the page's own world, for what the probe cannot see from its isolated one: console calls, dialogs, and the
// timers and requests that an action sets off. The page can forge all of it, so none of it carries authority.

(() => {
  const installed = Symbol.for("tablane");
  if (Reflect.has(document, installed)) return;
  Reflect.defineProperty(document, installed, { value: true });

  const MOST_MESSAGES = 500;
  const MOST_MESSAGE_LENGTH = 2000;
  const WATCH_MS = 10_000;
  const [SOCKET_ANSWER_MS, SILENT_SOCKET_MS] = [1000, 200];
  const { stringify, parse } = JSON;
  const now = performance.now.bind(performance);
  const clearTimer = clearTimeout.bind(window);
  const isHidden = /** @type {any} */ (Object.getOwnPropertyDescriptor(Document.prototype, "hidden")).get.bind(document);

  /**
   * A proxy keeps the function's name, length and look.
   * @param {any} owner
   * @param {string} name
   * @param {(original: Function, self: unknown, args: any[]) => unknown} apply
   */
  const wrap = (owner, name, apply) => Reflect.set(owner, name, new Proxy(owner[name], { apply }));

  /**
   * The same for a property's getter or setter, if the browser has the property.
   * @param {object} owner @param {string} name @param {"get" | "set"} accessor @param {Parameters<typeof wrap>[2]} apply
   */
  function wrapAccessor(owner, name, accessor, apply) {
    const property = Object.getOwnPropertyDescriptor(owner, name);
    if (property && wrap(property, accessor, apply)) Reflect.defineProperty(owner, name, property);
  }

  /** @type {{level: string, text: string}[]} */
  const messages = [];
  let dropped = 0;
  /** What the password fields held when something was logged. @type {Set<string>} */
  const passwords = new Set();
  /** The errors that nothing caught, since the watched action began. @type {string[]} */
  let thrown = [];

  /** @param {unknown} value */
  function show(value) {
    try {
      if (value instanceof Error) return value.stack?.includes(value.message) ? value.stack : `${value}\n${value.stack}`;
      return typeof value === "object" && !(value instanceof Node) ? stringify(value) : String(value);
    } catch {
      return "[object]";
    }
  }

  /** Applies a first argument's `%s` and its like. @param {unknown[]} values */
  function formatted([first, ...rest]) {
    const apply = (/** @type {string} */ whole, /** @type {string} */ kind) => {
      if (kind === "%" || rest.length === 0) return kind === "%" ? "%" : whole;
      const shown = show(rest.shift());
      return kind === "c" ? "" : "di".includes(kind) ? String(parseInt(shown)) : shown;
    };
    return [typeof first === "string" && rest.length > 0 ? first.replace(/%([sdifoOc%])/g, apply) : show(first), ...rest.map(show)].join(" ");
  }

  /** @param {string} level @param {unknown[]} values */
  function log(level, values) {
    if (values[0] === "Uncaught" || values[0] === "Uncaught (in promise)") noteThrown(values[1]);
    const fields = /** @type {NodeListOf<HTMLInputElement>} */ (document.querySelectorAll("input[type=password]"));
    for (const { value } of fields) if (value && passwords.size < 100) passwords.add(value);
    if (messages.push({ level, text: formatted(values).slice(0, MOST_MESSAGE_LENGTH) }) > MOST_MESSAGES) {
      messages.shift();
      dropped += 1;
    }
  }

  /** @param {unknown} error */
  function noteThrown(error) {
    if (now() < watchUntil && !threwInBackground && thrown.length < 3) thrown.push(show(error).split("\n")[0].slice(0, 300));
    threwInBackground = false;
  }

  for (const level of ["debug", "log", "info", "warn", "error"]) {
    wrap(console, level, (original, self, args) => (log(level, args), original.apply(self, args)));
  }
  addEventListener(
    "error",
    (/** @type {Event} */ event) => {
      if (event instanceof ErrorEvent) {
        return log("error", ["Uncaught", event.error ?? `${event.message} at ${event.filename}:${event.lineno}:${event.colno}`]);
      }
      const { localName, src, href } = /** @type {any} */ (event.target);
      if (src || href) log("error", [`Failed to load ${localName}`, String(src || href)]);
    },
    true,
  );
  addEventListener("unhandledrejection", (event) => log("error", ["Uncaught (in promise)", event.reason]));
  addEventListener("securitypolicyviolation", (event) => {
    log("error", [`Content Security Policy (${event.effectiveDirective}) blocked`, event.blockedURI]);
  });

  // A load is watched as an action is.
  let watchUntil = document.readyState === "loading" ? now() + WATCH_MS : 0;
  /** @type {{until: number, accept: boolean, text?: string | null}} */
  let answer = { until: watchUntil, accept: false };

  /** @type {{type: string, message: string, state: string}[]} */
  const dialogs = [];
  for (const type of ["alert", "confirm", "prompt"]) {
    wrap(window, type, (original, self, args) => {
      if (now() > answer.until) {
        // The time that a dialog stands open is not the page's.
        const [openedAt, result] = [now(), original.apply(self, args)];
        watchUntil += now() - openedAt;
        return result;
      }
      const state = answer.accept || type === "alert" ? "accepted" : "dismissed";
      dialogs.push({ type, message: String(args[0] ?? "").slice(0, MOST_MESSAGE_LENGTH), state });
      dialogs.splice(0, dialogs.length - 10);
      dispatchEvent(new Event("tablane:dialog"));
      if (type === "prompt") return answer.accept ? (answer.text ?? String(args[1] ?? "")) : null;
      return type === "confirm" ? answer.accept : undefined;
    });
  }
  /** @type {string[]} */
  let withheld = [];
  /** Whether an agent's step, or a load that an agent began, is under way. */
  let actsUntil = watchUntil;
  const isAgents = () => now() < Math.max(actsUntil, answer.until);
  /** The browser would ask whether to start another program, and take no input until someone answered. @param {unknown} url */
  function withhold(url) {
    const scheme = URL.parse(String(url))?.protocol;
    return Boolean(scheme && isAgents() && !/^(https?|about|blob|data|file|javascript):/.test(scheme) && withheld.push(scheme));
  }
  wrap(window, "print", (original) => void (isAgents() ? withheld.push("print") : original.call(window)));
  // Editors ignore the selection of a page that lacks the focus.
  const hasFocus = document.hasFocus.bind(document);
  // Apps put off their own updates while they are hidden.
  for (const [name, shown] of /** @type {const} */ ([["hidden", false], ["visibilityState", "visible"]])) {
    wrapAccessor(Document.prototype, name, "get", (original, self) => (self === document && isAgents() ? shown : original.call(self)));
  }
  wrap(Document.prototype, "hasFocus", (original, self) => original.call(self) || (isHidden() && isAgents()));
  // Nor is such a page told when its own script moves the focus.
  for (const name of ["focus", "blur"]) {
    wrap(HTMLElement.prototype, name, (original, self, args) => {
      const root = /** @type {Document} */ (/** @type {Node} */ (self)?.getRootNode?.() ?? document);
      const before = root.activeElement;
      original.apply(self, args);
      const after = root.activeElement;
      if (before === after || !isHidden() || hasFocus() || !isAgents()) return;
      /** @param {Element | null} target @param {Element | null} other @param {string[]} types */
      const tell = (target, other, types) => types.forEach((type, bubbles) => target !== document.body
        && target?.dispatchEvent(new FocusEvent(type, { bubbles: bubbles > 0, composed: true, relatedTarget: other === document.body ? null : other })));
      tell(before, after, ["blur", "focusout"]);
      tell(after, before, ["focus", "focusin"]);
    });
  }

  // A person who takes the tab over answers their own dialogs.
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, (event) => event.isTrusted && (answer.until = 0), true);
  }

  /** @type {Map<unknown, {kind: string, due: number}>} What the watched action set off and is still to come. */
  let pending = new Map();
  /** Whether the code that runs now descends from a timer that was already going. */
  let inBackground = false;
  let inOwnCallback = false;
  let threwInBackground = false;
  /** The animation frames, by their negative ids, and the idle moments that a hidden page waits for. @type {Map<number, () => void>} */
  const heldFrames = new Map();
  /** Its timeouts, whichever step set them off. @type {Map<number, {due: number, runNow: () => void}>} */
  const heldTimeouts = new Map();
  const cancelFrame = cancelAnimationFrame.bind(window);
  let opened = 0;
  // An earlier script may have kept the functions that are wrapped below.
  const seesAll = document.scripts.length === 0;
  const isWatched = () => !inBackground && now() < watchUntil;

  for (const [start, stop, kind] of [
    ["setTimeout", "clearTimeout", "timeout"],
    ["setInterval", "clearInterval", "interval"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
  ]) {
    // Timeouts and intervals share their numbers, and either function clears both.
    const keyOf = (/** @type {number} */ id) => (kind === "frame" ? -id : id);
    const held = kind === "frame" ? heldFrames : heldTimeouts;
    wrap(window, start, (original, _, [callback, ...rest]) => {
      if (typeof callback !== "function") return original.call(window, callback, ...rest);
      const run = (/** @type {unknown[]} */ ...args) => {
        inBackground = !(kind === "interval" ? pending.has(key) : pending.delete(key));
        inOwnCallback = !inBackground;
        if (kind === "interval" && inOwnCallback) pending.set(key, { kind, due: now() + (Number(rest[0]) || 0) });
        held.delete(key);
        try {
          return callback.apply(window, args);
        } catch (error) {
          threwInBackground = inBackground;
          throw error;
        } finally {
          // Two turns, so that the code after an awaited sleep counts with its timer.
          queueMicrotask(() => queueMicrotask(() => (inBackground = inOwnCallback = false)));
        }
      };
      const id = original.call(window, run, ...rest);
      const [key, due] = [keyOf(id), now() + (Number(rest[0]) || 0)];
      if (kind === "frame" && isHidden()) heldFrames.set(key, () => heldFrames.has(key) && (cancelFrame(id), run(now())));
      if (kind === "timeout" && (isHidden() || isWatched())) {
        heldTimeouts.set(key, { due, runNow: () => heldTimeouts.has(key) && (clearTimer(id), run(...rest.slice(1))) });
      }
      if (isWatched()) pending.set(key, { kind, due });
      return id;
    });
    wrap(window, stop, (original, _, [id]) => (pending.delete(keyOf(id)), held.delete(keyOf(id)), original.call(window, id)));
  }

  const cancelIdle = cancelIdleCallback.bind(window);
  wrap(window, "requestIdleCallback", (original, _, [callback, ...rest]) => {
    const run = (/** @type {IdleDeadline} */ deadline) => (heldFrames.delete(id), callback(deadline));
    const id = original.call(window, run, ...rest);
    const shortly = (until = now() + 10) => ({ didTimeout: false, timeRemaining: () => Math.max(0, until - now()) });
    if (isHidden()) heldFrames.set(id, () => heldFrames.has(id) && (cancelIdle(id), run(shortly())));
    return id;
  });
  wrap(window, "cancelIdleCallback", (original, _, [id]) => (heldFrames.delete(id), original.call(window, id)));

  function beginRequest() {
    const key = {};
    if (isWatched()) pending.set(key, { kind: "request", due: 0 });
    return () => pending.delete(key);
  }
  const [MOST_RESPONSES, MOST_RESPONSE_LENGTH] = [50, 65_536];
  /** The latest requests of the page's scripts. @type {{method: string, url?: string, body?: string}[]} */
  const exchanges = [];
  /** @param {unknown} method @param {unknown} url */
  function noteExchange(method, url) {
    exchanges.splice(0, exchanges.length + 1 - MOST_RESPONSES);
    exchanges.push({ method: String(method).toUpperCase(), url: URL.parse(String(url), document.baseURI)?.href.split("#")[0] });
    return exchanges[exchanges.length - 1];
  }
  /** @param {{body?: string}} exchange @param {Response} response */
  async function keepBody(exchange, response) {
    if (!/json|xml|html|plain|form|^$/.test(response.headers.get("content-type") ?? "")) return;
    const reader = (response.clone().body ?? new Blob().stream()).pipeThrough(new TextDecoderStream()).getReader();
    for (exchange.body = ""; exchange.body.length <= MOST_RESPONSE_LENGTH; ) {
      const { value, done } = await reader.read();
      if (done) return;
      exchange.body += value.slice(0, MOST_RESPONSE_LENGTH + 1);
    }
    await reader.cancel();
  }
  wrap(window, "fetch", (original, _, args) => {
    const exchange = noteExchange(args[1]?.method ?? args[0]?.method ?? "GET", args[0]?.url ?? args[0]);
    const keep = (/** @type {Response} */ response) => (keepBody(exchange, response).catch(() => {}), response);
    return original.apply(window, args).then(keep).finally(beginRequest());
  });
  wrap(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const [request, exchange] = [/** @type {XMLHttpRequest} */ (self), noteExchange(args[0], args[1])];
    const keep = () => /^(text|json|)$/.test(request.responseType) && (exchange.body = show(request.response).slice(0, MOST_RESPONSE_LENGTH + 1));
    request.addEventListener("load", keep, { once: true });
    return original.apply(request, args);
  });
  for (const body of ["json", "text", "blob", "arrayBuffer"]) {
    wrap(Response.prototype, body, (original, self, args) => original.apply(self, args).finally(beginRequest()));
  }
  wrap(XMLHttpRequest.prototype, "send", (original, self, args) => {
    const request = /** @type {XMLHttpRequest} */ (self);
    original.apply(request, args);
    if (request.readyState !== XMLHttpRequest.DONE) request.addEventListener("loadend", beginRequest(), { once: true });
  });
  /** Sockets that left the last message unanswered are waited for less. @type {WeakSet<WebSocket>} */
  const silentSockets = new WeakSet();
  wrap(WebSocket.prototype, "send", (original, self, args) => {
    const socket = /** @type {WebSocket} */ (self);
    original.apply(socket, args);
    if (!isWatched() || pending.has(socket)) return;
    pending.set(socket, { kind: "answer", due: now() + (silentSockets.has(socket) ? SILENT_SOCKET_MS : SOCKET_ANSWER_MS) });
    silentSockets.add(socket);
    socket.addEventListener("message", () => (pending.delete(socket), silentSockets.delete(socket)), { once: true });
  });

  /** The files for the next chooser that the page opens, and what came of them. @type {{files: File[], outcome: string} | null} */
  let offer = null;
  let choosers = 0;
  /** @param {Border.Upload[]} files */
  const decoded = (files) => files.map(({ name, mediaType, base64 }) => new File([Uint8Array.fromBase64(base64)], name, { type: mediaType }));

  /** Returns whether the chooser was answered. @param {unknown} input */
  function answerChooser(input) {
    if (!(input instanceof HTMLInputElement) || input.type !== "file") return false;
    choosers += 1;
    if (offer?.outcome !== "no_input") return !!offer;
    const transfer = new DataTransfer();
    for (const file of offer.files) transfer.items.add(file);
    offer.outcome = offer.files.length > 1 && !input.multiple ? "takes_one" : "given";
    // The click's own handlers may still reset the field.
    if (offer.outcome === "given") setTimeout(() => {
      input.files = transfer.files;
      for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
    });
    return true;
  }
  const onChooserClick = (/** @type {Event} */ event) => answerChooser(event.composedPath()[0]) && event.preventDefault();
  addEventListener("click", onChooserClick, true);
  // A script's own input need not be in the document.
  for (const name of ["click", "dispatchEvent"]) {
    wrap(HTMLInputElement.prototype, name, (original, self, args) => {
      const input = /** @type {HTMLInputElement} */ (self);
      if (input.type === "file") input.addEventListener("click", onChooserClick);
      return original.apply(input, args);
    });
  }
  wrap(HTMLInputElement.prototype, "showPicker", (original, self, args) => answerChooser(self) || original.apply(self, args));
  if ("showOpenFilePicker" in window) {
    wrap(window, "showOpenFilePicker", async (original, _, args) => {
      choosers += 1;
      if (!offer) return original.apply(window, args);
      offer.outcome = "given";
      return offer.files.map((file) => ({ kind: "file", name: file.name, getFile: async () => file }));
    });
  }

  let styleEdits = 0;
  const countEdit = (/** @type {Function} */ original, /** @type {unknown} */ self, /** @type {any[]} */ args) => (styleEdits++, original.apply(self, args));
  for (const name of ["insertRule", "deleteRule", "addRule", "removeRule", "replace", "replaceSync"]) wrap(CSSStyleSheet.prototype, name, countEdit);
  for (const name of ["insertRule", "deleteRule"]) wrap(CSSGroupingRule.prototype, name, countEdit);
  // The collector expects a shadow root only on a custom element.
  wrap(Element.prototype, "attachShadow", (original, self, args) => {
    const root = original.apply(self, args);
    if (!root.host.localName.includes("-")) styleEdits++;
    return root;
  });
  let mayHoldRules = !seesAll;
  for (const name of ["style", "styleMap"]) {
    wrapAccessor(CSSStyleRule.prototype, name, "get", (original, self) => ((mayHoldRules = true), original.call(self)));
  }
  wrapAccessor(CSSStyleRule.prototype, "selectorText", "set", countEdit);

  // A window that a script opens takes the keyboard, unless that happens during a click with Control held. So the
  // script gets a stand-in, and the background sends such a click.
  let holdsWindows = false;
  /** @type {(() => void)[]} */
  const heldWindows = [];
  /** @type {WeakMap<object, object>} */
  const standIns = new WeakMap();
  /** @param {(url: string) => Window | null} open @param {unknown} url */
  function holdWindow(open, url) {
    /** @type {any} */ let real;
    const location = { href: String(url ?? ""), assign: (/** @type {string} */ to) => (location.href = to), replace: (/** @type {string} */ to) => (location.href = to) };
    /** @type {any} */
    const early = { closed: false, location, document: document.implementation.createHTMLDocument(), close: () => (early.closed = true), postMessage() {} };
    const standIn = new Proxy({}, {
      get(_, name) {
        const value = name === "focus" ? () => {} : (real ?? early)[name];
        return typeof value === "function" ? value.bind(real) : value;
      },
      set: (_, name, value) => Reflect.set(real ?? (name === "location" ? location : early), !real && name === "location" ? "href" : name, value),
    });
    const release = () => {
      if (real || early.closed) return;
      real = open(location.href) ?? undefined;
      early.closed = !real;
      if (real) standIns.set(real, standIn);
      if (real && early.opener === null) real.opener = null;
      if (real && early.document.body?.hasChildNodes()) real.document.documentElement.replaceWith(early.document.documentElement);
    };
    heldWindows.push(release);
    return standIn;
  }
  for (const type of ["pointerup", "mouseup"]) {
    addEventListener(type, (event) => {
      if (heldWindows.length === 0 || !event.isTrusted || holdsWindows) return;
      event.stopImmediatePropagation();
      if (type === "mouseup") for (const release of heldWindows.splice(0)) release();
    }, true);
  }
  wrapAccessor(MessageEvent.prototype, "source", "get", (original, self) => standIns.get(original.call(self)) ?? original.call(self));
  wrap(window, "open", (original, _, [url, target, ...rest]) => {
    if (withhold(url)) return null;
    const staysHere = ["_self", "_parent", "_top"].includes(target) || (target && document.getElementsByName(target)[0] instanceof HTMLIFrameElement);
    if (!staysHere) opened += 1;
    const open = (/** @type {unknown} */ to) => original.call(window, to, target, ...rest);
    if (staysHere || !holdsWindows || !isAgents()) return open(url);
    const standIn = holdWindow(open, url);
    return /noopener|noreferrer/.test(rest[0]) ? null : standIn;
  });

  let leaving = false;
  navigation.addEventListener("navigate", (event) => {
    if (withhold(event.destination.url)) return event.preventDefault();
    leaving = document.readyState !== "complete" && !event.destination.sameDocument && event.downloadRequest === null;
  });
  for (const type of ["navigateerror", "navigatesuccess"]) navigation.addEventListener(type, () => (leaving = false));

  /** @type {DataTransfer | null} Firefox hides from a page what an extension's own script puts into one. */
  let carried = null;
  for (const type of ["paste", "dragenter", "dragover", "drop"]) {
    const name = type === "paste" ? "clipboardData" : "dataTransfer";
    addEventListener(type, (event) => carried && !event.isTrusted && Reflect.defineProperty(event, name, { value: carried }), true);
  }

  /** @type {Record<string, (argument: any) => unknown>} */
  const questions = {
    messages: () => ({ messages, dropped, passwords: [...passwords] }),
    /** @param {Border.ReadResponse} request */
    response: ({ method, url, fromLast }) => exchanges.filter((own) => own.method === method && own.url === url).at(-1 - fromLast)?.body,
    styleEdits: () => styleEdits,
    mayHoldRules: () => mayHoldRules,
    /** Gives what came of the offer before. @param {Border.Upload[] | null} files */
    offer: (files) => [offer?.outcome, (offer = files && { files: decoded(files), outcome: "no_input" })][0],
    dialogs: () => dialogs.splice(0),
    /** @param {{text?: string, files?: Border.Upload[]} | null} load */
    carry(load) {
      carried = load && new DataTransfer();
      if (load?.text) carried?.setData("text/plain", load.text);
      for (const file of decoded(load?.files ?? [])) carried?.items.add(file);
    },
    leaving: () => [leaving, (leaving = false)][0],
    /** @param {Border.BeginAction} request */
    watch({ answerForMs, accept, promptText, resumes, openLinksQuietly }) {
      holdsWindows = openLinksQuietly && answerForMs === 0;
      answer = { until: now() + answerForMs, accept, text: promptText };
      watchUntil = actsUntil = now() + WATCH_MS;
      if (resumes) return;
      pending = new Map();
      opened = choosers = 0;
      [thrown, withheld] = [[], []];
    },
    withhold,
    /** Says how many windows wait for the click. Without one to come, they open at once. @param {boolean} atOnce */
    releaseWindows(atOnce) {
      holdsWindows = false;
      if (atOnce) for (const release of heldWindows.splice(0)) release();
      return heldWindows.length;
    },
    isInOwnCallback: () => inOwnCallback,
    /** A hidden tab holds its timeouts back for a second or more. Each gets a task of its own, as it would. */
    runOverdue() {
      const overdue = [...heldTimeouts.values()].filter(({ due }) => due <= now());
      const { port1, port2 } = new MessageChannel();
      const callbacks = [...overdue.sort((first, second) => first.due - second.due).map(({ runNow }) => runNow), ...heldFrames.values()];
      callbacks.forEach(() => port2.postMessage(0));
      port1.onmessage = () => callbacks.shift()?.();
    },
    /** @param {number} forMs */
    dismiss: (forMs) => void ((answer = { until: now() + forMs, accept: false }), (actsUntil = Math.min(actsUntil, now() + 2000))),
    work: () => ({
      seesAll,
      opened,
      choosers,
      withheld,
      thrown,
      passwords: thrown.length ? [...passwords] : [],
      pending: [...pending.values()].slice(0, 100).map(({ kind, due }) => ({ kind, inMs: Math.max(0, due - now()) })),
    }),
  };
  addEventListener("tablane:ask", (event) => {
    const [name, argument] = parse(/** @type {CustomEvent<string>} */ (event).detail);
    const detail = stringify(questions[name](argument) ?? null);
    dispatchEvent(new CustomEvent("tablane:answer", { detail }));
  });
})();
