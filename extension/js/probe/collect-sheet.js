// Packs a frame's facts. shared/src/probe/report.rs describes the layout.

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

  /** Leaves out a fact that has its usual value. @param {number} node @param {Border.FactKey} key @param {string} value */
  fact(node, key, value, usual = "\0") {
    if (value !== usual) this.facts.push(node, this.intern(key), this.intern(value));
  }

  /** @param {number} node @param {Border.FactKey} key @param {boolean} holds */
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
