// Tells when the page's content has loaded.

const STREAMS_AFTER_MS = 1500;
const FIELDS_RESTORED_MS = 300;
const SHEETS_COME_MS = 200;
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

const isOwn = (/** @type {string} */ url) => url.startsWith(`${origin}/`);
const hasCome = (/** @type {string} */ url) => performance.getEntriesByName(url).length > 0;
const linksWithoutSheets = () =>
  [.../** @type {NodeListOf<HTMLLinkElement>} */ (document.querySelectorAll("link[rel=stylesheet]"))].filter(({ sheet }) => !sheet);

/** The parser does not wait for sheets, and a walk before they come would have to be made again. */
function ownSheetsCome() {
  const coming = linksWithoutSheets().filter(({ href, disabled }) => isOwn(href) && !disabled && !hasCome(href));
  if (coming.length === 0 || document.readyState === "complete") return null;
  const ends = coming.map((link) => new Promise((resolve) => ["load", "error"].forEach((type) => link.addEventListener(type, resolve))));
  return Promise.race([Promise.all(ends), new Promise((resolve) => setTimeout(resolve, SHEETS_COME_MS))]);
}

const afterContentLoad = () => (contentLoad ??= parsed().then(ownSheetsCome).then(fieldsRestored));

/** Firefox tells of a hidden page's requests too late to wait for them. @param {string[]} urls */
function haveCome(urls) {
  return new Promise((resolve) => {
    const check = () => urls.every(hasCome) && resolve(nextTask());
    new PerformanceObserver(check).observe({ type: "resource", buffered: true });
    addEventListener("load", resolve);
    setTimeout(resolve, STREAMS_AFTER_MS);
  });
}

async function contentLoaded() {
  document.addEventListener("load", searchLoadedSheet, true);
  await afterContentLoad();
  document.removeEventListener("load", searchLoadedSheet, true);
  const sheets = linksWithoutSheets().map(({ href }) => href).filter((url) => !hasCome(url));
  // Those from the browser's memory cause no request that the extension could see.
  const scripts = [...document.scripts].filter(({ async }) => async).map(({ src }) => src);
  // Firefox gives one no box until its document comes.
  const objects = [...document.querySelectorAll("object")].map(({ data }) => data);
  const late = document.readyState === "complete" ? [] : [...scripts, ...sheets, ...objects].filter(isOwn);
  const [lacksStyles, lacksParts] = [linksWithoutSheets().length > 0, late.length > 0];
  if (lacksParts && document.hidden) await haveCome(late);
  return { ...describePage(), leaving: askPage("leaving") === true, lacksStyles, lacksParts };
}
