// Leaves the far rows of a long list for a second report, so that a read of the page's beginning need not wait for them.

const LEAST_SKIPPED_ROWS = 200;
/** So many are reported at each end, as a list may end in a total or a sign that it goes on. */
const [LEAST_FIRST_ROWS, LAST_ROWS] = [30, 5];
/** A row that holds one of these can matter to the whole page. */
const FAR_REACHING = `dialog[open], [role*=dialog], [role=alert], [role=status], [role=menu], h1, textarea,
  input:not([type=checkbox], [type=radio], [type=submit], [type=button], [type=hidden])`;

/**
 * Takes rows off the nodes that wait. The list's children are those from `start` on, last first.
 * @param {Collector} collector @param {Visit} list @param {Node[]} pending @param {number} start
 */
function skipRows(collector, list, pending, start) {
  const rows = pending.slice(start).filter((node) => node instanceof HTMLElement).reverse();
  let [first, characters] = [0, collector.enough ?? 0];
  for (; first < rows.length && (characters > 0 || first < LEAST_FIRST_ROWS); first++) {
    const isAhead = domMethods.getBoundingClientRect.call(rows[first]).top > innerHeight;
    if (isAhead) characters -= String(rows[first].textContent).replace(/\s+/g, "").length;
  }
  const skipped = rows.slice(first, -LAST_ROWS);
  if (skipped.length < Math.max(LEAST_SKIPPED_ROWS, first) || !list.style || list.arranges || window.length > 0) return;
  if (skipped.some((row) => row.localName !== rows[first - 1].localName) || domMethods.querySelector.call(list.element, FAR_REACHING)) return;
  const from = pending.indexOf(rows[first + skipped.length], start) + 1;
  pending.splice(from, pending.indexOf(rows[first], start) + 1 - from);
  collector.sheet.fact(list.index, ":skipped", `${handleOf(rows[first - 1])} ${skipped.length}`);
  Object.assign(collector, { skipped: true, enough: null });
  reopen(list);
}
