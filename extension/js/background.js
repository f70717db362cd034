// Starts the WASM background.

// Chromium runs this as a service worker; Firefox has loaded the glue from the manifest.
if (typeof importScripts === "function") importScripts("tablane.js");

// Only a listener added in the first turn wakes a stopped background, which then connects again.
for (const event of [chrome.runtime.onStartup, chrome.alarms.onAlarm, chrome.tabs.onActivated]) {
  event.addListener(() => {});
}

// This event may come while the WASM compiles, so it is kept for it.
const installed = new Promise((resolve) => chrome.runtime.onInstalled.addListener(resolve));
Object.assign(globalThis, { installed });

void wasm_bindgen({ module_or_path: "tablane_bg.wasm" }).then(() => wasm_bindgen.run_background());
