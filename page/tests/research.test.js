// The map, the timeline and sets.

import assert from "node:assert/strict";
import {
  accessible,
  button,
  card,
  centre,
  downloaded,
  drag,
  flow,
  gestus,
  link,
  parameter,
  sample,
  showing,
  shown,
  until,
} from "./site.js";

const { address, api, idIn } = await sample();
const [rest, noon, prayer] = ["rest", "noon", "prayer"].map((name) => idIn(name));

/** The colours that WebGL has drawn. */
const colours = (page) =>
  page.locator("canvas").evaluate((canvas) => {
    const context = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
    context.drawImage(canvas, 0, 0);
    const pixels = new Uint32Array(
      context.getImageData(0, 0, canvas.width, canvas.height).data.buffer,
    );
    return [...new Set(pixels.filter((pixel) => pixel >>> 24 > 210))].sort().join();
  });

flow(
  "the map is made, coloured, labelled, and marks the results",
  `${address}#show=map`,
  async (page) => {
    await accessible(page);
    await button(page, "Make the map").click();
    await page.locator(".region", { hasText: "Standing figure" }).waitFor();
    const byPosture = await colours(page);
    assert.ok(byPosture.split(",").length >= 4);
    await page.getByLabel("Date", { exact: true }).check();
    await page.getByRole("list", { name: "Colours" }).getByText("1510").waitFor();
    assert.notEqual(await colours(page), byPosture);

    await page.goto(`${address}#show=map&figure=${rest}`);
    await until(async () => (await page.locator(".mark").count()) === 18);
    const [x, y] = await centre(page.locator(".mark").first());
    await page.mouse.move(x, y);
    await page.mouse.wheel(0, -1000);
    await page.locator(".thumbnail").first().waitFor();
    await accessible(page);
    await button(page, "Show all").click();
    await page.locator(".thumbnail").first().waitFor({ state: "detached" });

    await button(page, "Lasso").click();
    await drag(page, [
      [x - 3, y - 3],
      [x + 3, y - 3],
      [x + 3, y + 3],
      [x - 3, y + 3],
    ]);
    await showing(page, [noon]);
    await page.mouse.click(x, y);
    await until(() => parameter(page, "figure") === String(noon));
  },
);

flow("the map says when it shows a sample", address, async (page) => {
  const map = await api("map");
  await page.route("**/api/map?*", (route) =>
    route.fulfill({ json: { ...map, total: 2_000_000 } }),
  );
  await link(page, "Map").click();
  await page.getByText("A sample of 19 of 2,000,000 figures").waitFor();
});

flow("a posture and a search are followed through time", address, async (page) => {
  await link(page, "Through time").click();
  await accessible(page);
  await page.getByRole("button", { name: "Lying figure 31A236 2" }).click();
  await page.getByLabel("Period", { exact: true }).selectOption("100");
  // The intervals are SciPy's: binomtest(k, n).proportion_ci(method="wilson").
  await page.getByTitle("1500–1599: 0 of 3 figures in 2 images, 0% (0% to 56%)").waitFor();
  await page.getByText("Left out for want of a close date: 10 figures").waitFor();
  await page.getByLabel("Names in").selectOption("de");
  await page.getByRole("heading", { name: /liegende Figur/i }).waitFor();
  await accessible(page);
  await page.getByTitle("1600–1699: 2 of 6 figures in 4 images, 33% (9.7% to 70%)").click();
  await until(async () => (await shown(page)).sort().join() === [rest, noon].sort().join());

  await page.goto(`${address}#show=time&figure=${rest}&best=1&period=100`);
  await page.getByTitle("1600–1699: 1 of 6 figures").waitFor();
});

flow(
  "a set is saved, annotated, exported, made a posture, renamed and deleted",
  `${address}#show=sets`,
  async (page) => {
    const name = "At rest <b>& =1";
    await page.getByText("No set has been saved yet").waitFor();
    await page.goto(`${address}#figure=${rest}`);
    await button(page, "Save as a set").click();
    await page.getByLabel("Name of a new").fill(name);
    await page.getByLabel("How many").fill("1");
    await accessible(page);
    await button(page, "Save").click();
    await button(page.getByRole("complementary"), `Save in “${name}”`).click();
    await button(card(page, prayer), `Save in “${name}”`).click();
    await page.getByText("has 3 figures").waitFor();
    await link(page, "Open the set").click();
    await showing(page, [noon, rest, prayer]);
    await button(card(page, prayer), "Take out of the set").click();
    await showing(page, [noon, rest]);
    await page.getByLabel("Note on the set").fill("For chapter 2");
    await page.getByLabel(`Note on figure ${rest}`).fill("=after Titian");

    const exported = async (format) => {
      await button(page, "Export").click();
      return downloaded(page, button(page, format));
    };
    const table = await exported("Spreadsheet (CSV)");
    assert.equal(table, gestus("export", "--format", "csv", "--set", name));
    assert.match(table, /'=after Titian/);
    assert.match(await exported("Contact sheet"), /At rest &lt;b&gt;.*For chapter 2/s);
    assert.equal(JSON.parse(await exported("IIIF annotations")).type, "AnnotationPage");
    await page.reload();
    assert.equal(await page.getByLabel(`Note on figure ${rest}`).inputValue(), "=after Titian");
    await accessible(page);

    await link(page.getByRole("main"), "Through time").click();
    await page.getByText("2 of 9 dated figures").waitFor();
    await page.goBack();
    await button(page, "Make it a posture").click();
    await button(page, "Make the posture").click();
    await link(page, "Show them").click();
    await page.locator(".passing", { hasText: "2 figures" }).waitFor();
    await page.goBack();
    await button(page, "Rename").click();
    await page.getByLabel("Name", { exact: true }).fill("Lying");
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Lying" }).waitFor();
    await button(page, "Delete").click();
    await button(page, "Delete the set").click();
    await page.getByText("No set has been saved yet").waitFor();
  },
);
