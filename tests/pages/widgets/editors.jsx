// One editor, chosen by the URL's query, that holds the same sentence.

import { EditorView, basicSetup } from "codemirror";
import Draft from "draft-js";
import { toggleMark } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView as ProseView } from "prosemirror-view";
import Quill from "quill";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { mount, report } from "./state.js";

const SENTENCE = "Closed on Mondays in winter";
const host = mount("<div></div>").firstChild;

function DraftEditor() {
  const [state, setState] = useState(Draft.EditorState.createWithContent(Draft.ContentState.createFromText(SENTENCE)));
  const [{ text, inlineStyleRanges }] = Draft.convertToRaw(state.getCurrentContent()).blocks;
  report("text", text);
  report("bold", inlineStyleRanges.map(({ offset, length }) => text.substr(offset, length)).join());
  const command = (name) => {
    const next = Draft.RichUtils.handleKeyCommand(state, name);
    if (next) setState(next);
    return next ? "handled" : "not-handled";
  };
  return <Draft.Editor editorState={state} onChange={setState} handleKeyCommand={command} />;
}

const editors = {
  draft: () => createRoot(host).render(<DraftEditor />),
  prosemirror() {
    const doc = schema.node("doc", null, schema.node("paragraph", null, schema.text(SENTENCE)));
    const view = new ProseView(host, {
      state: EditorState.create({ doc, plugins: [keymap({ "Mod-b": toggleMark(schema.marks.strong) })] }),
      dispatchTransaction(transaction) {
        view.updateState(view.state.apply(transaction));
        report("text", view.state.doc.textContent);
        report("bold", view.state.doc.firstChild.children.filter(({ marks }) => marks.length).map(({ text }) => text).join());
      },
    });
  },
  quill() {
    const quill = new Quill(host);
    quill.setText(SENTENCE);
    quill.on("text-change", () => {
      report("text", quill.getText().trim());
      report("bold", quill.getContents().ops.filter(({ attributes }) => attributes?.bold).map(({ insert }) => insert).join());
    });
  },
  codemirror() {
    const listener = EditorView.updateListener.of(({ state }) => report("text", state.doc.toString()));
    return new EditorView({ doc: SENTENCE, parent: host, extensions: [basicSetup, listener] });
  },
};
editors[location.search.slice(1)]();
