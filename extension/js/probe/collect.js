// Reports what one frame holds: tags, attributes, text, boxes, paint and live state. It chooses only which facts are
// worth asking for.

/** @param {string} list */
const wordSet = (list) => new Set(list.split(/\s+/));
const ID_REFERENCES = wordSet("aria-labelledby aria-describedby aria-errormessage aria-controls");
const NEVER_RENDERED = wordSet("head script style template noscript link meta defs symbol desc metadata");
/** Elements whose children are fallback content, or are reported as their value. */
const CHILDLESS = wordSet("textarea iframe frame video audio canvas img input progress meter");
/** Elements that have no box, but count as content. */
const BOXLESS = wordSet("option optgroup title area");
const SHADOW_HOSTS = wordSet(
  "article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span",
);

/**
 * A form's fields shadow its properties (`<input name=firstChild>`), so the walk reads through the prototypes.
 * @param {object} prototype @param {string} name @returns {(this: Node) => any}
 */
const getterOf = (prototype, name) => /** @type {any} */ (Object.getOwnPropertyDescriptor(prototype, name)).get;
const domGetters = {
  type: getterOf(Node.prototype, "nodeType"),
  last: getterOf(Node.prototype, "lastChild"),
  previous: getterOf(Node.prototype, "previousSibling"),
  parent: getterOf(Node.prototype, "parentNode"),
  tag: getterOf(Element.prototype, "localName"),
};
const domMethods = Element.prototype;

/** @param {number} hash @param {number} value */
const mix = (hash, value) => (Math.imul(hash, 0x01000193) + value + 1) & 0x3fffffff;

/**
 * A reported element, as its children need it. `style` is absent where nothing is displayed.
 * @typedef {object} Visit
 * @property {number} index
 * @property {Element} element
 * @property {Visit | null} parent
 * @property {CSSStyleDeclaration | null} style
 * @property {DOMRect | undefined} box
 * @property {Pick<CSSStyleDeclaration, "opacity" | "visibility" | "backgroundColor" | "clipPath" | "filter"> | null} paint
 * @property {number} kind A hash of what selectors usually go by: its tag, its attributes, and those of its parent.
 * @property {number} ownKind The same without its id or its parent.
 * @property {boolean} inControl Whether it is, or is in, a link or a button.
 * @property {boolean} inline
 * @property {boolean} arranges Whether it is a flex or grid box.
 * @property {boolean} isGrid
 * @property {Visit | null} lastChild The latest one with an area.
 * @property {boolean} inEditor
 * @property {boolean} toldSpaces
 * @property {string} decoration Its own text decoration, once text has been found in it.
 * @property {boolean} boundsText Whether its box tells where its text is.
 * @property {string} ink The colour of its own text, once it is known to have some.
 * @property {number} handle
 * @property {number} place Among the visits of the last walk.
 * @property {number} size The number of visits in its subtree.
 * @property {string[]} asked The names and values of the styles that were read beside its paint.
 * @property {(() => boolean)[] | null} checks Whatever else must still hold for its facts to.
 * @property {boolean} mayKeep Whether its children may be kept from the report before.
 * @property {boolean} isOpen Whether the next report asks it again.
 * @property {boolean} isRestyled Whether it asks all of its subtree again.
 * @property {boolean} isSuspect Whether a change may have restyled something in it.
 * @property {boolean} hasMoved Whether its box is another than was reported.
 * @property {Visit | null} before The item before it in a flex or grid box.
 */

/** @param {Visit | null} visit @param {() => boolean} check */
const addCheck = (visit, check) => visit && (visit.checks ??= []).push(check);

const textRange = document.createRange();

/** @param {Text} text */
function boxOfText(text) {
  textRange.selectNodeContents(text);
  return textRange.getBoundingClientRect();
}

/**
 * Pushes the children in the flat tree, last first. Returns the shadow root that they are from.
 * @param {Element} element @param {string} tag @param {Node[]} pending
 */
function pushChildren(element, tag, pending) {
  const assigned = tag === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  for (const node of assigned.reverse()) pending.push(node);
  if (assigned.length) return null;
  if (tag === "details" && !element.hasAttribute("open")) {
    const summary = element.querySelector(":scope > summary");
    if (summary) pending.push(summary);
    return null;
  }
  const shadow = SHADOW_HOSTS.has(tag) || tag.includes("-") ? shadowRootOf(element) : null;
  for (let child = domGetters.last.call(shadow ?? element); child; child = domGetters.previous.call(child)) {
    pending.push(child);
  }
  return shadow;
}

/** One walk over a frame's flat tree. */
class Collector {
  sheet = new FactSheet();
  /** @type {Map<Element, Visit>} */ visits = new Map();
  /** @type {Visit[]} */ order = [];
  /** The walk before, whose unchanged subtrees are kept. @type {Collector | null} */ earlier = null;
  /** @type {Border.Skipping | null} */ skipping = null;
  /** Set once rows have been left out. @type {string[] | null} */ skipped = null;
  /** Elements that names or uploads need even if they are not displayed. @type {Element[]} */ wanted = [];
  /** @type {(Document | ShadowRoot)[]} */ roots = [];
  /** @type {Element[]} */ scrollers = [];
  /** The kinds of element that turned out to have no generated text. @type {Set<number>} */ plainKinds = new Set();
  /** Elements that a rule may give generated text. @type {Set<Element>} */ generating = new Set();
  knowsGenerating = true;
  /** Whether no rule lets a change restyle more than its element's siblings and their content. */
  hasLocalRules = true;
  blindQuestions = 0;
  /** @type {number | null} */ styleEdits = null;
  /** Boxes whose items are not drawn in the order of the tree. @type {Set<Visit>} */ rearranged = new Set();

  /** @param {number} maxElements */
  constructor(maxElements) {
    this.maxElements = maxElements;
  }

  /** Returns false at a limit. @param {Element} root @param {boolean} displayed @param {Visit | null} [above] */
  walk(root, displayed, above = null) {
    /** @type {Node[]} */ const pending = [root];
    /** @type {(Visit | null)[]} */ const parents = [above];
    for (let node; (node = pending.pop());) {
      const parent = parents.pop() ?? null;
      const type = domGetters.type.call(node);
      if (type === Node.TEXT_NODE && parent) this.text(/** @type {Text} */ (node), parent);
      if (type !== Node.ELEMENT_NODE) continue;
      const element = /** @type {Element} */ (node);
      const tag = domGetters.tag.call(element);
      if (NEVER_RENDERED.has(tag) || (!displayed && this.visits.has(element) && !parent)) continue;
      const earlier = displayed && (!parent || parent.mayKeep) ? this.earlier?.visits.get(element) : undefined;
      const visit = earlier && parent && this.keep(earlier, parent) ? null : this.element(element, tag, parent, displayed);
      if (this.visits.size > this.maxElements) return false;
      if (!visit || CHILDLESS.has(tag) || (tag === "select" && displayed && !visit.style)) continue;
      visit.mayKeep = !!earlier && !earlier.isRestyled && earlier.parent?.element === parent?.element;
      const [waiting, shadow] = [pending.length, pushChildren(element, tag, pending)];
      if (shadow) {
        this.enterRoot(shadow);
        reopen(visit);
      } else if (tag.includes("-")) {
        const isDefined = element.matches(":defined");
        addCheck(visit, () => !shadowRootOf(element) && element.matches(":defined") === isDefined);
      } else if (this.skipping && !this.skipped && pending.length - waiting > this.skipping.leastRows) {
        skipRows(this, this.skipping, visit, pending, waiting);
      }
      if (visit.style) reportGenerated(this, visit, tag);
      while (parents.length < pending.length) parents.push(visit);
    }
    return this.sheet.characters <= MAX_CHARACTERS;
  }

  /** Reports that a subtree is as it was, but for its boxes. Returns false if it is not. @param {Visit} root @param {Visit} parent */
  keep(root, parent) {
    // A flex or grid box may have to tell the order of its items.
    if (root.isOpen || !root.style || !parent.style || parent.arranges || root.parent?.element !== parent.element) return false;
    const { nodes } = this.sheet;
    const movedAt = nodes.push(parent.index, KEPT, root.handle, 0) - 1;
    this.sheet.count += 1;
    for (const visit of this.earlier?.order.slice(root.place, root.place + root.size) ?? []) {
      if (visit.hasMoved && visit.box) {
        nodes.push(visit.handle, visit.box.x, visit.box.y, visit.box.width, visit.box.height);
        nodes[movedAt] += 1;
      }
      handled.set(visit.handle, visit.element);
      this.note(visit);
    }
    root.parent = parent;
    parent.lastChild = null;
    if (root.decoration) this.decoration(parent);
    return true;
  }

  /** @param {Visit} visit */
  note(visit) {
    visit.place = this.order.push(visit) - 1;
    this.visits.set(visit.element, visit);
  }

  /** @param {Document | ShadowRoot} root */
  enterRoot(root) {
    watch(root);
    this.roots.push(root);
    findGenerating(this, root);
    for (const element of root.querySelectorAll("label, input[type=file]")) this.wanted.push(element);
  }

  /** @param {Element} element @param {string} tag @param {Visit | null} parent @param {boolean} displayed */
  element(element, tag, parent, displayed) {
    const { sheet } = this;
    const boxless = BOXLESS.has(tag) || (parent !== null && !parent.style);
    const style = displayed && !boxless ? getComputedStyle(element) : null;
    const display = style ? style.display : "none";
    if (style && display === "none") addCheck(parent, () => style.display === "none");
    // A hidden list lends its label to the widget that stands for it.
    if (style && display === "none" && tag !== "input" && tag !== "select") return null;
    const shown = display === "none" ? null : style;
    const box = shown ? domMethods.getBoundingClientRect.call(element) : undefined;
    const handle = handleOf(element);
    const index = sheet.node(parent ? parent.index : -1, sheet.intern(tag), handle, box);
    /** @type {Visit} */
    const visit = {
      index,
      element,
      parent,
      style: shown,
      box,
      paint: null,
      kind: parent?.ownKind ?? 0,
      ownKind: sheet.intern(tag),
      inControl: tag === "button" || !!parent?.inControl,
      inline: display === "inline",
      arranges: display.endsWith("flex") || display.endsWith("grid"),
      isGrid: display.endsWith("grid"),
      lastChild: null,
      inEditor: !!parent?.inEditor,
      toldSpaces: false,
      decoration: "",
      boundsText: display === "inline",
      ink: "",
      handle,
      place: 0,
      size: 1,
      asked: ["display", display],
      checks: null,
      mayKeep: false,
      isOpen: false,
      isRestyled: false,
      isSuspect: false,
      hasMoved: false,
      before: null,
    };
    this.note(visit);
    sheet.fact(index, ":display", display, "block");
    if (domMethods.hasAttributes.call(element)) this.attributes(visit);
    if (shown) reportPaint(this, visit, shown, display, tag);
    if (parent && box?.height) {
      if (parent.arranges) visit.before = parent.lastChild;
      if (visit.before?.box && isOutOfOrder(box, visit.before.box)) this.rearranged.add(parent);
      parent.lastChild = visit;
    }
    reportState(this, visit, tag);
    if (visit.inEditor && !parent?.inEditor) {
      sheet.fact(index, ":selection", selectionIn(element), "");
      reopen(visit);
    }
    return visit;
  }

  /** @param {Visit} visit */
  attributes(visit) {
    const { sheet } = this;
    const { element, index } = visit;
    for (const written of domMethods.getAttributeNames.call(element)) {
      const name = /** @type {Border.FactKey} */ (written.startsWith("xlink:") ? written.slice("xlink:".length) : written);
      visit.ownKind = mix(visit.ownKind, sheet.intern(name));
      if (!REPORTED_ATTRIBUTES.has(name)) continue;
      visit.inEditor ||= name === "contenteditable";
      const value = domMethods.getAttribute.call(element, written) ?? "";
      if (ID_REFERENCES.has(name)) {
        const root = /** @type {Document} */ (Node.prototype.getRootNode.call(element));
        this.refer(
          visit,
          name,
          value.split(/\s+/).map((id) => root.getElementById(id)),
        );
      } else if (name === "href" || name === "src") {
        visit.inControl ||= name === "href";
        sheet.facts.push(index, sheet.intern(name), sheet.string(value.startsWith("data:") ? "data:" : value));
      } else {
        // Only the presence of a handler matters.
        const string = sheet.intern(name.startsWith("on") ? "" : value);
        sheet.facts.push(index, sheet.intern(name), string);
        if (name === "class") visit.ownKind = mix(visit.ownKind, string);
        else if (name !== "title" && !/\d{3}/.test(value)) visit.kind = mix(visit.kind, string);
      }
    }
  }

  /**
   * Reports other elements by their handles.
   * @param {Visit} visit @param {Border.FactKey} key @param {(Element | null)[]} others
   */
  refer(visit, key, others) {
    reopen(visit);
    const found = others.filter((other) => other !== null);
    if (key !== "aria-controls") for (const other of found) this.wanted.push(other);
    this.sheet.fact(visit.index, key, found.map((other) => handleOf(other)).join(" "), "");
  }

  /** @param {Text} node @param {Visit} parent */
  text(node, parent) {
    const { sheet } = this;
    const text = node.data;
    const blank = !/\S/.test(text);
    // Most blank text is the page's own indentation, which shows only in a `pre`.
    const mayKeepSpaces = parent.inEditor || (blank ? /^( {2}|\t)[^\n]*$/ : /\n|\t| {2}/).test(text);
    if (mayKeepSpaces && parent.style && !parent.toldSpaces) {
      parent.toldSpaces = true;
      sheet.fact(parent.index, ":spaces", ask(parent, "whiteSpaceCollapse"), "collapse");
    }
    if (blank || !parent.style) {
      if (text) sheet.node(parent.index, BARE_TEXT, sheet.intern(text));
      return;
    }
    if (!parent.ink) reportInk(sheet, parent, parent.style);
    const box = parent.boundsText ? undefined : boxOfText(node);
    if (box) addCheck(parent, staysInPlace(node, box, parent));
    sheet.node(parent.index, box ? BOXED_TEXT : BARE_TEXT, sheet.string(text), box);
    this.decoration(parent);
  }

  /** A line through text is drawn by its element or one around it. @param {Visit} visit */
  decoration(visit) {
    for (let up = /** @type {Visit | null} */ (visit); up?.style && !up.decoration; up = up.parent) {
      up.decoration = up.style.textDecorationLine;
      this.sheet.flag(up.index, ":struck", up.decoration.includes("line-through"));
    }
  }

  /** Adds what is known only once the tree has been walked. Returns false at a limit. */
  finish() {
    // The list grows while it is walked: a hidden label may refer to more.
    for (const element of this.wanted) if (!this.walk(element, false)) return false;
    reportOrders(this);
    return true;
  }

  /** Browsers draw an XML document late, in a viewer that Firefox lets nobody enter, so its source is reported. */
  source() {
    const [{ sheet }, root] = [this, document.documentElement];
    const kept = document.contentType.includes("html") ? null : document.getElementById("webkit-xml-viewer-source-xml");
    if (!kept && (/html|svg/.test(root.namespaceURI ?? "") || document.styleSheets.length > 0)) return false;
    const page = sheet.node(-1, sheet.intern("pre"), handleOf(root), new DOMRect(0, 0, innerWidth, innerHeight));
    sheet.node(page, BARE_TEXT, sheet.string(new XMLSerializer().serializeToString(kept?.firstElementChild ?? root)));
    return true;
  }

  /** Reports what the page says about itself to search engines. */
  metadata() {
    for (const element of document.querySelectorAll("meta[content], script[type='application/ld+json']")) {
      const index = this.sheet.node(-1, this.sheet.intern(element.localName), 0);
      this.sheet.fact(index, ":display", "none");
      for (const name of /** @type {const} */ (["name", "property", "itemprop", "content"])) {
        this.sheet.fact(index, name, element.getAttribute(name) ?? "", "");
      }
      this.sheet.fact(index, ":value", element.textContent ?? "", "");
    }
  }
}

let reportsMade = 0;

/**
 * Gives nothing if the report with the serial `held` is still true.
 * @param {number | null} held @param {Border.Skipping | null} skipping @returns {[number, Border.Packed] | null}
 */
function collect(held, skipping) {
  const review = reviewReport(held);
  if (review?.isAsItWas) return null;
  // Should the walk break, no later one builds on the last.
  reportsMade += 1;
  handled.clear();
  const collector = new Collector(MAX_ELEMENTS);
  Object.assign(collector, { earlier: review?.walked ?? null, skipping, styleEdits: askPage("styleEdits") });
  collector.enterRoot(document);
  const complete = (!document.documentElement || collector.source() || collector.walk(document.documentElement, true)) && collector.finish();
  if (complete) collector.metadata();
  const packed = collector.sheet.pack(complete);
  if (complete) keepReport(collector, review);
  else forgetReport();
  return [reportsMade, packed];
}
