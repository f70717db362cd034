// A table of 300 rows in React.

import { useEffect, useState } from "react";
import { createRoot } from "react-dom/client";

const parts = Array.from({ length: 300 }, (_, number) => ({ name: `Part ${number}`, stock: (number * 37) % 101 }));

function Stock() {
  const [rows, setRows] = useState(parts);
  useEffect(() => addEventListener("reverse", () => setRows((before) => before.toReversed())), []);
  return (
    <table>
      <thead><tr><th>Part</th><th>In stock</th><th>Order</th></tr></thead>
      <tbody>
        {rows.map(({ name, stock }) => (
          <tr key={name}><td><a href={`#${name}`}>{name}</a></td><td>{stock}</td><td><button>Add</button></td></tr>
        ))}
      </tbody>
    </table>
  );
}

createRoot(document.getElementById("app")).render(<Stock />);
