// What the scripts use beyond the standard type libraries.

/** The glue that wasm-bindgen generates, as `tablane.js`. */
declare const wasm_bindgen: {
  (options: { module_or_path: string }): Promise<unknown>;
  run_background(): void;
  run_view(): void;
};

declare function importScripts(...urls: string[]): void;

/** The probe that already serves this window, if it was injected before. */
declare var tablaneProbe: { document: Document; connect(): void } | undefined;

interface RegExpConstructor {
  escape(text: string): string;
}

interface Element {
  /** Firefox, for extensions only. */
  readonly openOrClosedShadowRoot?: ShadowRoot | null;
}
