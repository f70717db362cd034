// The controls that are timed, which React puts at the top of any page.

import { useState } from "react";
import { createRoot } from "react-dom/client";

function Order() {
  const [count, setCount] = useState(0);
  const [note, setNote] = useState("");
  const countUp = () => setCount(count + 1);
  return (
    <form aria-label="Order" onSubmit={(event) => event.preventDefault()}>
      <label>Memo <input value={note} onChange={(event) => setNote(event.target.value)} /></label>
      <label>Depot <select><option>North</option><option>South</option></select></label>
      <label><input type="checkbox" /> Urgent</label>
      <label>Waybill <input type="file" onChange={countUp} /></label>
      <button type="button">Idle</button>
      <button type="button" onClick={countUp}>Count</button>
      <button type="button" onClick={() => confirm("Count?") && countUp()}>Ask</button>
      <button type="button" onClick={() => dispatchEvent(new Event("reverse"))}>Reverse</button>
      <button type="button" draggable onDragStart={(event) => event.dataTransfer.setData("text/plain", "crate")}>Crate</button>
      <button type="button" onDragOver={(event) => event.preventDefault()} onDrop={(event) => (event.preventDefault(), countUp())}>Hold</button>
      <a href={`?after=${Date.now()}`}>Onward</a>
      <p>Counted {count} times. The memo has {note.length} characters.</p>
    </form>
  );
}

const panel = document.createElement("div");
panel.style.cssText = "position: relative; z-index: 2147483647; background: white; color: black; padding-top: 120px";
document.body.prepend(panel);
createRoot(panel).render(<Order />);
