// The page in real Chromium, served by `gestus open`. GESTUS names the binary, CHROMIUM the browser.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";

const gestus = process.env.GESTUS ?? "../target/release/gestus";
const folder = mkdtempSync(join(tmpdir(), "gestus-"));
const problems = [];
let server, browser, page, address;

before(async () => {
  server = spawn(gestus, ["open", "-c", folder, "--port", "0"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  address = String((await once(server.stdout, "data"))[0]).trim();
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  browser = await chromium.launch({ executablePath });
  page = await browser.newPage();
  page.setDefaultTimeout(120_000);
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
});

after(async () => {
  await browser?.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
});

test("the sample's figures appear with their skeletons while they are indexed", async () => {
  await page.goto(address);
  await page.getByText(/^19 figures in 12 images$/).waitFor();
  await page.locator(".card").nth(18).waitFor();
  assert.equal(await page.locator(".card").count(), 19);
  await page.waitForFunction(() => document.querySelector(".card img").naturalWidth > 0);
  const skeleton = page.locator(".card .skeleton").first();
  assert.ok((await skeleton.locator("polyline").count()) >= 10);
  await page.getByLabel("Skeletons").uncheck();
  assert.equal(await skeleton.isVisible(), false);
  await page.getByLabel("Skeletons").check();
});

test("a click searches, the part can be changed, and Back returns", async () => {
  await page.locator(".card", { hasText: "rest.jpg" }).click();
  await page.getByRole("heading", { name: "rest.jpg" }).waitFor();
  assert.match(await page.locator(".card").first().innerText(), /noon\.jpg\s+mirrored/);
  await page.getByRole("link", { name: "Lower body" }).click();
  await page.locator("[aria-current=true]", { hasText: "Lower body" }).waitFor();
  await page.goBack();
  await page.goBack();
  await page.getByText("Click a figure").waitFor();
  assert.equal(await page.locator(".card").count(), 19);
});

test("file names stay text, also those of failed files", async () => {
  const [picture, broken] = ["<b>bold & 'quoted'.jpg", "<i>broken.jpg"].map((name) =>
    join(folder, name),
  );
  copyFileSync(join(folder, "sample-pictures", "rest.jpg"), picture);
  writeFileSync(broken, "no picture");
  execFileSync(gestus, ["add", "-c", folder, picture, broken], { stdio: "ignore" });
  await page.reload();
  await page.getByText("<b>bold & 'quoted'.jpg").waitFor();
  await page.getByText("1 file could not be read").click();
  assert.match(await page.locator("#failures li").innerText(), /<i>broken\.jpg: not a JPEG/);
  assert.equal(await page.locator("b, i").count(), 0);
});

test("the browser reported no error", () => assert.deepEqual(problems, []));
