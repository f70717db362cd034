#!/usr/bin/env node
// The npm package's command: starts the binary from the package for this system.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";

const name = `tablane-${process.platform}-${process.arch}`;

/** @returns {string} */
function binary() {
  try {
    return createRequire(import.meta.url).resolve(`${name}/tablane${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    console.error(`The package ${name} is missing: optional packages were left out, or there is none for this system.`);
    return process.exit(1);
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));
