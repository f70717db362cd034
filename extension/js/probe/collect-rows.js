// Leaves the far rows of a long list for a second report, so that a read which shows none of them need not wait.

/**
 * Takes rows off the nodes that wait. The list's children are those from `start` on, last first.
 * @param {Collector} collector @param {Border.Skipping} rule @param {Visit} list @param {Node[]} pending @param {number} start
 */
function skipRows(collector, rule, list, pending, start) {
  const rows = pending.slice(start).filter((node) => node instanceof HTMLElement).reverse();
  let [first, characters] = [0, rule.characters];
  for (; first < rows.length && (characters > 0 || first < rule.firstRows); first++) {
    const isAhead = domMethods.getBoundingClientRect.call(rows[first]).top > innerHeight;
    if (isAhead) characters -= String(rows[first].textContent).replace(/\s+/g, "").length;
  }
  const [far, seeks] = [rows.slice(first, -rule.lastRows), rule.words.length > 0];
  if (far.length < Math.max(rule.leastRows, first) || !list.style || list.arranges || window.length > 0) return;
  if (far.some((row) => row.localName !== rows[first - 1].localName)) return;
  if (seeks && !showsOnlyItsMarkup(collector, list, far[0])) return void (collector.skipping = null);
  if (domMethods.querySelector.call(list.element, rule.unlessHolding)) return;

  const tail = pending.splice(pending.indexOf(rows[first + far.length], start) + 1);
  const head = tail.splice(tail.indexOf(rows[first]) + 1);
  let room = rule.mostMarkup;
  collector.skipped = [];
  for (const node of seeks ? tail : []) {
    const text = String(node.textContent).toLowerCase();
    const markup = text + (node instanceof Element ? node.outerHTML.replace(/"data:[^"]*/g, '"') : "");
    if (rule.words.every((word) => text.includes(word)) || (room -= markup.length) < 0) pending.push(node);
    else collector.skipped.push(markup.toWellFormed());
  }
  for (const node of head) pending.push(node);
  collector.sheet.fact(list.index, ":skipped", `${handleOf(rows[first - 1])} ${far.length}`);
  reopen(list);
}

/** Whether each row is lines of its own, with no words but those of its markup. @param {Collector} collector @param {Visit} list @param {Element} row */
function showsOnlyItsMarkup({ generating, knowsGenerating }, list, row) {
  const generates = [...generating].some((element) => Node.prototype.contains.call(list.element, element));
  const hasShadows = [row, ...domMethods.querySelectorAll.call(row, "*")].some(shadowRootOf);
  return knowsGenerating && !generates && !hasShadows && /^(block|flex|grid|list-item|table-row)/.test(getComputedStyle(row).display);
}
