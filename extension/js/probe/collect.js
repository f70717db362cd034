// Reports what one frame holds: tags, attributes, text, boxes, paint and live state. It judges nothing;
// shared/src/reader/facts.rs decodes the report and describes its layout.

/** Stands in the tag's place for a text node with a box of its own, and for one without. */
const [BOXED_TEXT, BARE_TEXT] = [-1, -2];
const MAX_CHARACTERS = 32_000_000;

/** @param {string} list */
const wordSet = (list) => new Set(list.split(/\s+/));
const REPORTED_ATTRIBUTES = wordSet(`alt class colspan content contenteditable controls disabled draggable href id
  itemprop label list max min multiple name onclick onmousedown open placeholder popover property readonly required
  role scope size src start tabindex title type autocomplete`);
const ID_REFERENCES = wordSet("aria-labelledby aria-describedby aria-errormessage");
const NEVER_RENDERED = wordSet("head script style template noscript link meta defs symbol desc metadata");
/** Elements whose children are fallback content, or are reported as their value. */
const CHILDLESS = wordSet("textarea iframe frame video audio canvas img input progress meter");
const SHADOW_HOSTS = wordSet("article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span");
const SECRET_PURPOSE = /password|cc-number|cc-csc|one-time-code/i;
const SECRET_NAME = new RegExp(
  "pass ?(word|code|phrase)|passwd|\\b(pwd|pin|[th]?otp|2fa|mfa|csc|ccn)\\b|\\bcv[cv]|(card|\\bcc) ?(num|no\\b)|" +
    "credit ?card$|(security|verification|one ?time|auth\\w*|sms) ?code",
  "i",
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
  tag: getterOf(Element.prototype, "localName"),
};
const domMethods = Element.prototype;

/** @type {WeakSet<Element>} */
const secretFields = new WeakSet();

/** Keeps a field secret for good, whatever its type becomes. @param {Element} element */
function noteSecret(element) {
  secretFields.add(element);
}

/** Whether the field holds a password, a card number, a CVC or a one-time code. @param {Element} element */
function isSecret(element) {
  if (secretFields.has(element)) return true;
  if (!(element instanceof HTMLInputElement)) return false;
  if (!["password", "text", "tel", "number"].includes(element.type)) return false;
  const labels = Array.from(element.labels ?? [], (label) => label.textContent);
  const names = [element.name, element.id, element.placeholder, element.ariaLabel, ...labels];
  const secret =
    element.type === "password" ||
    SECRET_PURPOSE.test(element.getAttribute("autocomplete") ?? "") ||
    names.some((name) => SECRET_NAME.test((name ?? "").replace(/([a-z])([A-Z])/g, "$1 $2").replace(/[_-]/g, " "))) ||
    /disc|circle|square/.test(getComputedStyle(element).getPropertyValue("-webkit-text-security"));
  if (secret) noteSecret(element);
  return secret;
}

/** The report under construction. */
class FactSheet {
  /** @type {number[]} */ nodes = [];
  /** @type {number[]} */ facts = [];
  /** @type {string[]} */ strings = [];
  /** @type {Map<string, number>} */ interned = new Map();
  count = 0;
  characters = 0;

  /** @param {string} text */
  string(text) {
    this.characters += text.length;
    return this.strings.push(text.includes("\0") ? text.replaceAll("\0", "") : text) - 1;
  }

  /** @param {string} text */
  intern(text) {
    let index = this.interned.get(text);
    if (index === undefined) this.interned.set(text, (index = this.string(text)));
    return index;
  }

  /** @param {number} parent @param {number} tag @param {number} content @param {DOMRect} [box] */
  node(parent, tag, content, box) {
    if (box) this.nodes.push(parent, tag, content, box.x, box.y, box.width, box.height);
    else if (tag === BARE_TEXT) this.nodes.push(parent, tag, content);
    else this.nodes.push(parent, tag, content, 0, 0, 0, 0);
    return this.count++;
  }

  /** Leaves out a fact that has its usual value. @param {number} node @param {string} key @param {string} value */
  fact(node, key, value, usual = "\0") {
    if (value !== usual) this.facts.push(node, this.intern(key), this.intern(value));
  }

  /** @param {number} node @param {string} key @param {boolean} holds */
  flag(node, key, holds) {
    if (holds) this.fact(node, key, "");
  }

  /** @param {boolean} complete */
  pack(complete) {
    const page = document.scrollingElement ?? document.documentElement;
    const header = [Number(complete), innerWidth, innerHeight, scrollX, scrollY];
    header.push(page?.scrollWidth ?? 0, page?.scrollHeight ?? 0);
    header.push(...[document.contentType, document.URL, document.baseURI, document.title].map((s) => this.string(s)));
    header.push(complete ? this.count : 0);
    const [nodes, facts] = complete ? [this.nodes, this.facts] : [[], []];
    const numbers = new Float32Array(header.length + nodes.length + facts.length);
    numbers.set(header);
    numbers.set(nodes, header.length);
    numbers.set(facts, header.length + nodes.length);
    const bytes = /** @type {Uint8Array & {toBase64(): string}} */ (new Uint8Array(numbers.buffer));
    return { numbers: bytes.toBase64(), strings: complete ? this.strings.join("\0").toWellFormed() : "" };
  }
}

/**
 * A reported element, as its children need it. `style` is absent where nothing is displayed.
 * @typedef {object} Visit
 * @property {number} index
 * @property {Element} element
 * @property {Visit | null} parent
 * @property {CSSStyleDeclaration | null} style
 * @property {DOMRect | undefined} box
 * @property {string} backdrop The nearest background colour.
 * @property {boolean} inked Whether the paint of its text has been reported.
 */

/** One walk over a frame's flat tree. */
class Collector {
  sheet = new FactSheet();
  range = document.createRange();
  /** @type {Map<Element, Visit>} */ visits = new Map();
  /** Elements that names or uploads need even if they are not displayed. @type {Element[]} */ wanted = [];
  /** Elements whose text is near the colour of its background. @type {Visit[]} */ faint = [];

  /** @param {number} maxElements */
  constructor(maxElements) {
    this.maxElements = maxElements;
  }

  /** Returns false at a limit. @param {Element} root @param {boolean} displayed */
  walk(root, displayed) {
    /** @type {Node[]} */ const pending = [root];
    /** @type {(Visit | null)[]} */ const parents = [null];
    for (let node; (node = pending.pop()); ) {
      const parent = parents.pop() ?? null;
      const type = domGetters.type.call(node);
      if (type === Node.TEXT_NODE && parent) this.text(/** @type {Text} */ (node), parent);
      if (type !== Node.ELEMENT_NODE) continue;
      const element = /** @type {Element} */ (node);
      const tag = domGetters.tag.call(element);
      if (NEVER_RENDERED.has(tag) || (!displayed && this.visits.has(element) && !parent)) continue;
      const visit = this.element(element, tag, parent, displayed);
      if (this.visits.size > this.maxElements) return false;
      if (!visit || CHILDLESS.has(tag)) continue;
      this.pushChildren(element, tag, pending);
      while (parents.length < pending.length) parents.push(visit);
    }
    return this.sheet.characters <= MAX_CHARACTERS;
  }

  /** Pushes the children in the flat tree, last first. @param {Element} element @param {string} tag @param {Node[]} pending */
  pushChildren(element, tag, pending) {
    const assigned = tag === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    for (const node of assigned.reverse()) pending.push(node);
    if (assigned.length) return;
    if (tag === "details" && !element.hasAttribute("open")) {
      const summary = element.querySelector(":scope > summary");
      if (summary) pending.push(summary);
      return;
    }
    const shadow = SHADOW_HOSTS.has(tag) || tag.includes("-") ? shadowRootOf(element) : null;
    if (shadow) {
      watch(shadow);
      this.enterRoot(shadow);
    }
    for (let child = domGetters.last.call(shadow ?? element); child; child = domGetters.previous.call(child)) {
      pending.push(child);
    }
  }

  /** @param {Document | ShadowRoot} root */
  enterRoot(root) {
    for (const element of root.querySelectorAll("label[for], input[type=file]")) this.wanted.push(element);
  }

  /** @param {Element} element @param {string} tag @param {Visit | null} parent @param {boolean} displayed */
  element(element, tag, parent, displayed) {
    const { sheet } = this;
    // A drop-down's options and an icon's title have no box, but count as content.
    const boxless = tag === "option" || tag === "optgroup" || tag === "title" || (parent !== null && !parent.style);
    const style = displayed && !boxless ? getComputedStyle(element) : null;
    const display = style ? style.display : "none";
    if (style && display === "none" && tag !== "input") return null;
    const shown = display === "none" ? null : style;
    const box = shown ? domMethods.getBoundingClientRect.call(element) : undefined;
    const index = sheet.node(parent ? parent.index : -1, sheet.intern(tag), handleOf(element), box);
    /** @type {Visit} */
    const visit = { index, element, parent, style: shown, box, backdrop: parent?.backdrop ?? "", inked: false };
    this.visits.set(element, visit);
    sheet.fact(index, ":display", display, "block");
    this.attributes(element, index);
    if (shown) reportPaint(sheet, visit, shown, display, tag);
    reportState(this, element, tag, index);
    return visit;
  }

  /** @param {Element} element @param {number} index */
  attributes(element, index) {
    if (!domMethods.hasAttributes.call(element)) return;
    for (const name of domMethods.getAttributeNames.call(element)) {
      if (!REPORTED_ATTRIBUTES.has(name) && !name.startsWith("aria-")) continue;
      const value = domMethods.getAttribute.call(element, name) ?? "";
      if (ID_REFERENCES.has(name)) {
        const root = /** @type {Document} */ (Node.prototype.getRootNode.call(element));
        this.refer(index, name, value.split(/\s+/).map((id) => root.getElementById(id)));
      } else {
        this.sheet.fact(index, name, value.startsWith("data:") ? "data:" : value);
      }
    }
  }

  /** Reports other elements by their handles. @param {number} index @param {string} key @param {(Element | null)[]} others */
  refer(index, key, others) {
    const found = others.filter((other) => other !== null);
    for (const other of found) this.wanted.push(other);
    this.sheet.fact(index, key, found.map((other) => handleOf(other)).join(" "), "");
  }

  /** @param {Text} node @param {Visit} parent */
  text(node, parent) {
    const { sheet } = this;
    const text = node.data;
    const blank = !/\S/.test(text);
    if (blank || !parent.style) {
      if (text) sheet.node(parent.index, BARE_TEXT, sheet.intern(text));
      return;
    }
    this.range.selectNodeContents(node);
    sheet.node(parent.index, BOXED_TEXT, sheet.string(text), this.range.getBoundingClientRect());
    if (!parent.inked && reportInk(sheet, parent, parent.style)) this.faint.push(parent);
    if (/\S\s*\n\s*\S/.test(text)) sheet.fact(parent.index, ":spaces", parent.style.whiteSpaceCollapse, "collapse");
  }

  /** Reports what the page says about itself to search engines. */
  metadata() {
    for (const element of document.querySelectorAll("meta[content], script[type='application/ld+json']")) {
      const index = this.sheet.node(-1, this.sheet.intern(element.localName), 0);
      this.sheet.fact(index, ":display", "none");
      this.attributes(element, index);
      this.sheet.fact(index, ":value", element.textContent ?? "", "");
    }
  }
}

/** @param {{rootHandle?: number, maxElements: number}} options @returns {{numbers: string, strings: string}} */
function collect({ rootHandle, maxElements }) {
  const collector = new Collector(maxElements);
  const root = rootHandle ? elementOf(rootHandle) : document.documentElement;
  if (!root) return collector.sheet.pack(true);
  if (!rootHandle) collector.enterRoot(document);
  let complete = collector.walk(root, true);
  // The list grows while it is walked: a hidden label may refer to more.
  for (const element of collector.wanted) complete &&= collector.walk(element, false);
  if (complete) {
    reportBackdrops(collector);
    collector.metadata();
  }
  return collector.sheet.pack(complete);
}
