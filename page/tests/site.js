// The page in real Chromium, on the sample with a catalogue.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import axe from "axe-core";
import { binary, launch, start } from "./processes.js";

export const MARKUP = "<img src=x onerror=alert(1)><b>Noon</b>";
const CATALOGUE = `file,title,artist,date,room,credit,link
announcement,The Announcement,Anna Alt,1510,Chapel,Town Museum,https://museum.example/1
prayer,Prayer,Anna Alt,1530,Chapel,,
petition,The Petition,Berta Bach,1620,Hall,,
rest,Rest,Berta Bach,1640,Hall,,
noon,${MARKUP},<i>Carl</i>,1660,Hall,,javascript:alert(1)
good-news,Good News,Berta Bach,1680,Hall,,
`;

export const folder = mkdtempSync(join(tmpdir(), "gestus-"));
export const picture = (name) => join(folder, "sample-pictures", name);
export const gestus = (...rest) =>
  execFileSync(binary, ["-c", folder, ...rest], { encoding: "utf8", stdio: "pipe" });

const servers = [];
const browser = await launch();

after(async () => {
  await browser.close();
  await Promise.all(servers.map((server) => server.kill() && once(server, "exit")));
  rmSync(folder, { recursive: true });
});

/** Gives the address of a new server. */
export async function serve(...rest) {
  const { server, address } = await start(folder, ...rest);
  servers.push(server);
  return address;
}

export async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 1200, `it never came true: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 100));
  }
}

/** Serves the whole sample. `idIn(name, n)` is the id of a picture's nth figure from the left. */
export async function sample() {
  const address = await serve("open");
  const api = async (route) => (await fetch(`${address}api/${route}`)).json();
  await until(async () => (await api("status")).indexing.state === "idle");
  writeFileSync(join(folder, "works.csv"), CATALOGUE);
  gestus("add", "--metadata", join(folder, "works.csv"));
  const figures = (await api("figures")).sort((a, b) => a.bbox[0] - b.bbox[0]);
  const idIn = (name, at = 0) =>
    figures.filter(({ source }) => source.endsWith(`${name}.jpg`))[at].figure;
  return { address, api, idIn };
}

/** Fails on any serious or critical finding of axe, in light and in dark. */
export async function accessible(page) {
  await page.locator("[aria-busy=true], .waiting").first().waitFor({ state: "detached" });
  await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate(() => window.axe.run());
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    assert.deepEqual(
      serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${colorScheme} ${id}: ${html}`)),
      [],
    );
  }
}

/**
 * A test in a new window. It also fails on an error in the console, on a request to another host,
 * and if the page that it leaves is not accessible. `refusals` is how many answers may be errors.
 */
export function flow(name, address, steps, { refusals = 0, ...window } = {}) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, ...window });
    const problems = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => {
      const isExpected = () => message.text().startsWith("Failed to load") && refusals-- > 0;
      if (message.type() === "error" && !isExpected()) problems.push(message.text());
    });
    page.on(
      "request",
      (request) =>
        /^(blob:)?http:\/\/127\.0\.0\.1:|^data:/.test(request.url()) ||
        problems.push(request.url()),
    );
    try {
      await page.goto(address);
      await steps(page);
      await accessible(page);
      assert.deepEqual(problems, []);
    } finally {
      await page.close();
    }
  });
}

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const card = (page, id) => page.locator(`.card[data-figure="${id}"]`);
export const parameter = (page, name) =>
  new URLSearchParams(new URL(page.url()).hash.slice(1)).get(name);

export const shown = (page) =>
  page.locator(".card").evaluateAll((cards) => cards.map((own) => Number(own.dataset.figure)));

/** Waits for the cards to be these figures, in this order. */
export async function showing(page, figures) {
  const ids = figures.map((own) => own.figure ?? own);
  await until(async () => (await shown(page)).join() === ids.join());
}

export async function centre(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

/** Presses at the first point, and moves along the others. */
export async function drag(page, [first, ...others], { release = true } = {}) {
  await page.mouse.move(...first);
  await page.mouse.down();
  for (const point of others) await page.mouse.move(...point, { steps: 4 });
  if (release) await page.mouse.up();
}

export async function downloaded(page, control) {
  const [download] = await Promise.all([page.waitForEvent("download"), control.click()]);
  return readFileSync(await download.path(), "utf8");
}
