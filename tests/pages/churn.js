// A list that keeps changing under an agent. Its title says how many actions it has had, and whose record took the last.

const options = new URLSearchParams(location.search);
const [recycles, rows] = [options.has("recycle"), options.get("rows")];
const body = document.querySelector("tbody");
const SYLLABLES = [..."あかさたなはまやらわ"];
const keyOf = {
  order: (number) => `Order ${number}`,
  number: String,
  amount: (number) => `$${number}.00`,
  value: (number) => `Guest ${number}`,
  japanese: (number) => [...String(number)].map((digit) => SYLLABLES[digit]).join(""),
}[rows];
const ageOf = (seconds) => ({ japanese: `${seconds}秒前`, amount: `vor ${seconds} Sekunden` })[rows] ?? `${seconds} seconds ago`;
let seed = 7;
const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
let lastOrder = 10;
const newRecord = () => ({ key: keyOf(++lastOrder), age: random(50) });
const records = Array.from({ length: 8 }, newRecord);
let actions = 0;

function addRow() {
  const row = body.insertRow();
  const first = rows === "value" ? "<input aria-label=Guest>" : " ";
  row.innerHTML = `<td>${first}</td><td>Parcel</td><td> </td><td><input aria-label=Note></td><td><button>Cancel</button></td>`;
  const note = () => (document.title = `${++actions} ${records[row.sectionRowIndex].key}`);
  row.querySelector("button").addEventListener("click", note);
  row.querySelector("[aria-label=Note]").addEventListener("input", note);
}

function render() {
  while (body.rows.length < records.length) addRow();
  records.forEach(({ key, age }, index) => {
    const { cells } = body.rows[index];
    cells[0].firstChild[rows === "value" ? "value" : "data"] = key;
    cells[2].firstChild.data = ageOf(age);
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
  for (const record of records) record.age += 1;
  if (recycles && random(4) === 0) changes[random(changes.length)]();
  render();
}, 15);
