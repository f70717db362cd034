// A board of 150 sortable cards in Vue, beside a code editor and a rich-text editor.

import { basicSetup, EditorView } from "codemirror";
import Quill from "quill";
import Sortable from "sortablejs";
import { createApp } from "vue";

const lines = (count, line) => Array.from({ length: count }, (_, number) => line(number));

createApp({
  data: () => ({ cards: lines(150, (number) => ({ name: `Task ${number}`, hours: (number * 7) % 23, done: false })) }),
  template: `
    <div ref="code" style="height: 300px; overflow: auto"></div>
    <div ref="prose"></div>
    <ul ref="list">
      <li v-for="card in cards" :key="card.name">
        <h3>{{ card.name }}</h3><p>Takes {{ card.hours }} hours.</p>
        <label><input type="checkbox" v-model="card.done"> Done</label> <button>Archive</button>
      </li>
    </ul>`,
  mounted() {
    const doc = lines(2000, (number) => `let berth${number} = tide(${number});`).join("\n");
    this.editor = Object.freeze([new EditorView({ parent: this.$refs.code, doc, extensions: [basicSetup] })]);
    new Quill(this.$refs.prose).setText(lines(40, (number) => `The ferry leaves pier ${number} at noon.`).join("\n"));
    Sortable.create(this.$refs.list);
    addEventListener("reverse", () => this.cards.reverse());
  },
}).mount("#app");
