// A list that keeps changing under an agent. Its title says how many actions it has had, and whose record took the last.

const recycles = new URLSearchParams(location.search).has("recycle");
const body = document.querySelector("tbody");
const CUSTOMERS = ["Ada", "Ada", "Bo", "Cy"];
let seed = 7;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
let lastOrder = 10;
const newRecord = () => ({ order: ++lastOrder, customer: CUSTOMERS[random(4)], age: random(50), likes: 2 + random(90) });
const records = Array.from({ length: 8 }, newRecord);
let actions = 0;

function addRow() {
  const row = body.insertRow();
  row.innerHTML = "<td> </td><td> </td><td> </td><td> </td><td><input aria-label=Note></td><td><button>Cancel</button></td>";
  const note = () => (document.title = `${++actions} ${records[row.sectionRowIndex].order}`);
  row.querySelector("button").addEventListener("click", note);
  row.querySelector("input").addEventListener("input", note);
}

function render() {
  while (body.rows.length < records.length) addRow();
  records.forEach(({ order, customer, age, likes }, index) => {
    const texts = [`Order ${order}`, customer, `${age} seconds ago`, `${likes} likes`];
    texts.forEach((text, column) => (body.rows[index].cells[column].firstChild.data = text));
  });
}

const changes = [
  () => records.push(records.shift()),
  () => records.splice(random(8), 1, newRecord()),
  () => body.replaceChildren(),
  () => {
    const index = random(8);
    records.push(...records.splice(index, 1));
    body.append(body.rows[index]);
  },
];

render();
setInterval(() => {
  for (const record of records) {
    record.age += 1;
    record.likes += random(2);
  }
  if (recycles && random(4) === 0) changes[random(changes.length)]();
  render();
}, 15);
