// A collection from its first picture on.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { accessible, button, flow, folder, gestus, picture, serve, shown, until } from "./site.js";

mkdirSync(join(folder, "none"));
writeFileSync(join(folder, "none", "<i>broken.jpg"), "no picture");
gestus("add", join(folder, "none"));

flow(
  "a collection that is empty says what to do, and fills while it is indexed",
  await serve("serve"),
  async (page) => {
    await page.getByText("The collection is empty").waitFor();
    await accessible(page);
    await page.getByText("1 file not read").click();
    assert.match(await page.locator("tbody").innerText(), /<i>broken\.jpg\s+not a JPEG/);
    await accessible(page);

    await page.goto(`${await serve("open")}#show=collection`);
    await page.getByRole("progressbar", { name: "Indexing" }).waitFor();
    await page.getByRole("link", { name: "Search", exact: true }).click();
    await until(async () => (await shown(page)).length === 19);
    await page.locator(".busy").waitFor({ state: "detached" });
  },
);

flow(
  "results scroll on, and Back returns to the same place",
  await serve("serve"),
  async (page) => {
    mkdirSync(join(folder, "copies"));
    for (let at = 0; at < 70; at++)
      copyFileSync(picture("petition.jpg"), join(folder, "copies", `${at}.jpg`));
    gestus("add", join(folder, "copies"));
    await page.getByText("159 figures in 82 images").waitFor();
    await until(async () => (await shown(page)).length === 48);
    await until(async () => {
      await page.mouse.wheel(0, 3000);
      return new Set(await shown(page)).size === 159;
    });
    await page.locator(".caption").last().scrollIntoViewIfNeeded();
    await page.locator(".caption").last().click();
    await button(page, "Zoom in").waitFor();
    await page.goBack();
    await until(() =>
      page
        .locator(".card")
        .last()
        .evaluate((last) => scrollY > 0 && last.getBoundingClientRect().top < innerHeight),
    );
  },
);

flow("light and dark can be switched", await serve("serve"), async (page) => {
  const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await paper();
  await button(page, "Light or dark").click();
  await page.reload();
  assert.notEqual(await paper(), light);
});
