// Reports what a developer asks about: an element's markup and layout, and the page's own measures.

/** @param {Border.ReadMarkup} request @returns {(Border.Markup | null)[]} */
function readMarkup({ elements }) {
  return elements.map(elementOf).map((element) => element && {
    tag: domGetters.tag.call(element),
    attributes: domMethods.getAttributeNames.call(element).slice(0, 50)
      .map((name) => [name.toWellFormed(), String(domMethods.getAttribute.call(element, name)).slice(0, 1000).toWellFormed()]),
  });
}

/** @param {Border.Inspect} request @returns {Border.Inspected | null} */
function inspect({ handle, styles }) {
  const element = elementOf(handle);
  if (!element) return null;
  const [style, { x, y, width, height }] = [getComputedStyle(element), element.getBoundingClientRect()];
  const points = [[0.5, 0.5], [0.1, 0.1], [0.9, 0.1], [0.1, 0.9], [0.9, 0.9]];
  return {
    styles: styles.map((name) => style.getPropertyValue(name).toWellFormed()),
    excess: element.clientWidth ? [element.scrollWidth - element.clientWidth, element.scrollHeight - element.clientHeight] : [0, 0],
    hits: points.flatMap(([across, down]) => elementAt(x + width * across, y + height * down) ?? []).map(handleOf),
  };
}

/** @returns {Promise<Border.Measures>} */
async function measure() {
  await nextFrame();
  return {
    width: Math.round(visualViewport && visualViewport.scale < 1 ? document.documentElement.clientWidth : innerWidth),
    height: Math.round(innerHeight * Math.min(1, visualViewport?.scale ?? 1)),
    contentWidth: document.documentElement.scrollWidth,
    pixelRatio: devicePixelRatio,
    touch: matchMedia("(pointer: coarse)").matches,
    dark: matchMedia("(prefers-color-scheme: dark)").matches,
    locale: navigator.language,
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    online: navigator.onLine,
  };
}

/** @param {Border.ReadBlob} request @returns {Promise<string | null>} */
async function readBlob({ url, most }) {
  const blob = await (heldFile?.url === url ? heldFile.blob : (await fetch(url)).blob());
  const reader = new FileReader();
  return blob.size > most ? null : new Promise((resolve) => {
    reader.onloadend = () => resolve(String(reader.result).replace(/^.*,/, ""));
    reader.readAsDataURL(blob);
  });
}
