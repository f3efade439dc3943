// Starting Gestus and Chromium. GESTUS names the binary, CHROMIUM the browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

export const binary =
  process.env.GESTUS ?? fileURLToPath(new URL("../../target/release/gestus", import.meta.url));

/** WebGL is drawn by the processor, so that no GPU is needed. */
export function launch() {
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({
    executablePath,
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
  });
}

export async function start(collection, ...command) {
  const server = spawn(binary, ["-c", collection, ...command, "--port", "0"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  return { server, address: String((await once(server.stdout, "data"))[0]).trim() };
}
