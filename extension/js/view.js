// Starts the WASM that draws the popup and the extension's pages.

void wasm_bindgen({ module_or_path: "tablane_bg.wasm" }).then(() => wasm_bindgen.run_view());
