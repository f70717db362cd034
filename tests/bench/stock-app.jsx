// A script-heavy page for timing the tools: React renders a form and a table.

import { useState } from "react";
import { createRoot } from "react-dom/client";

const parts = Array.from({ length: 300 }, (_, number) => ({ name: `Part ${number}`, stock: (number * 37) % 101 }));

function Stock() {
  const [rows, setRows] = useState(parts);
  const [count, setCount] = useState(0);
  const [note, setNote] = useState("");
  return (
    <main>
      <h1>Stock</h1>
      <form aria-label="Order" onSubmit={(event) => event.preventDefault()}>
        <label>Note <input value={note} onChange={(event) => setNote(event.target.value)} /></label>
        <label>Depot <select><option>North</option><option>South</option></select></label>
        <label><input type="checkbox" /> Urgent</label>
        <button type="button">Idle</button>
        <button type="button" onClick={() => setCount(count + 1)}>Count</button>
        <button type="button" onClick={() => setRows(rows.toReversed())}>Reverse</button>
      </form>
      <p>Counted {count} times. The note has {note.length} characters.</p>
      <table>
        <thead><tr><th>Part</th><th>In stock</th><th>Order</th></tr></thead>
        <tbody>
          {rows.map(({ name, stock }) => (
            <tr key={name}><td><a href={`#${name}`}>{name}</a></td><td>{stock}</td><td><button>Add</button></td></tr>
          ))}
        </tbody>
      </table>
    </main>
  );
}

createRoot(document.getElementById("app")).render(<Stock />);
