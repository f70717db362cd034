// Each page shows its library's own state as JSON in its title.

const state = {};

export function report(name, value) {
  // A title keeps no run of spaces.
  document.title = JSON.stringify(Object.assign(state, { [name]: value })).replaceAll("  ", "\\u0020\\u0020");
}

export const COUNTRIES = ["Denmark", "Finland", "Iceland", "Norway", "Sweden"];
export const MANY = Array.from({ length: 300 }, (_, number) => `Berth ${number + 1}`);

export function mount(html = "") {
  const root = document.body.appendChild(document.createElement("main"));
  root.style = "display:grid; gap:14px; width:420px; margin:20px";
  root.innerHTML = html;
  return root;
}
