import { editor } from "monaco-editor/editor/editor.api.js";
import { mount, report } from "./state.js";

// Without a worker, it does that work on the page's own thread.
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([""]))) };
const view = editor.create(mount("<div style='height:300px; width:640px'></div>").firstChild, {
  value: "Closed on Mondays in winter",
  ariaLabel: "Code",
});
view.onDidChangeModelContent(() => report("text", view.getValue()));
