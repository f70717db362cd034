// Runs in the page's own world after page.js, in the automation browser only.

// Nobody is there to answer a dialog.
dispatchEvent(new CustomEvent("tablane:ask", { detail: JSON.stringify(["dismiss", Number.MAX_SAFE_INTEGER]) }));

// Firefox gives an extension no other way to run a script in the page.
addEventListener("tablane:evaluate", async (event) => {
  let outcome;
  try {
    // oxlint-disable-next-line no-eval -- running the agent's script is the point
    outcome = { json: JSON.stringify(await (0, eval)(/** @type {CustomEvent<string>} */ (event).detail)) };
  } catch (error) {
    outcome = { thrown: String(error) };
  }
  dispatchEvent(new CustomEvent("tablane:evaluated", { detail: JSON.stringify(outcome) }));
});
