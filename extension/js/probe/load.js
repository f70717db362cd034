// Tells when the page's content has loaded.

const STREAMS_AFTER_MS = 1500;
const FIELDS_RESTORED_MS = 300;
/** @type {Promise<unknown> | undefined} */
let contentLoad;

const navigationTiming = () => /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"))[0];

/** Resolves right after the page's own DOMContentLoaded listeners, and so before the browser paints what they did. */
function parsed() {
  return new Promise((resolve) => {
    const hasFired = document.readyState === "interactive" && navigationTiming()?.domContentLoadedEventEnd !== 0;
    if (hasFired || document.readyState === "complete") return resolve(null);
    // A listener that is added while the event is on its way down is the last on its way up.
    addEventListener("DOMContentLoaded", () => (addEventListener("DOMContentLoaded", resolve), nextTask().then(resolve)), true);
    // A server may never end a page, and what it has sent can be read.
    // Firefox then gives an end time all the same, but no size.
    const streams = () => !(navigationTiming()?.responseEnd && navigationTiming().encodedBodySize) && document.body?.innerText.trim();
    const check = () => document.readyState === "loading" && (streams() ? resolve(null) : setTimeout(check, 250));
    setTimeout(check, STREAMS_AFTER_MS);
    // A load that is stopped fires no such event.
    document.addEventListener("readystatechange", () => document.readyState === "complete" && resolve(null));
  });
}

/** After a move in history, the browser puts back what the fields held only as the load ends. */
function fieldsRestored() {
  if (navigationTiming()?.type !== "back_forward" || document.readyState === "complete") return null;
  if (!document.querySelector("input:not([type=hidden]), textarea, select")) return null;
  return new Promise((resolve) => {
    addEventListener("pageshow", () => nextTask().then(resolve));
    setTimeout(resolve, FIELDS_RESTORED_MS);
  });
}

const afterContentLoad = () => (contentLoad ??= parsed().then(fieldsRestored));

/** Firefox tells of a hidden page's requests too late to wait for them. @param {string[]} urls */
function haveCome(urls) {
  return new Promise((resolve) => {
    const check = () => urls.every((url) => performance.getEntriesByName(url).length > 0) && resolve(nextTask());
    new PerformanceObserver(check).observe({ type: "resource", buffered: true });
    addEventListener("load", resolve);
    setTimeout(resolve, STREAMS_AFTER_MS);
  });
}

async function contentLoaded() {
  document.addEventListener("load", searchLoadedSheet, true);
  await afterContentLoad();
  document.removeEventListener("load", searchLoadedSheet, true);
  const links = /** @type {NodeListOf<HTMLLinkElement>} */ (document.querySelectorAll("link[rel=stylesheet]"));
  const lacksStyles = [...links].some((link) => !link.sheet);
  // Those from the browser's memory cause no request that the extension could see.
  const isAwaited = (/** @type {HTMLScriptElement} */ script) => script.async && script.src.startsWith(`${origin}/`);
  const own = [
    ...[...document.scripts].filter(isAwaited).map(({ src }) => src),
    ...[...links].filter(({ sheet }) => !sheet).map(({ href }) => href),
    // Firefox gives one no box until its document comes.
    ...[...document.querySelectorAll("object")].map(({ data }) => data),
  ];
  const late = document.readyState === "complete" ? [] : own.filter((url) => url.startsWith(`${origin}/`));
  const lacksParts = late.length > 0;
  if (lacksParts && document.hidden) await haveCome(late);
  return { ...describePage(), leaving: askPage("leaving") === true, lacksStyles, lacksParts };
}
