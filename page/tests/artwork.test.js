import assert from "node:assert/strict";
import {
  MARKUP,
  accessible,
  button,
  card,
  centre,
  downloaded,
  drag,
  flow,
  link,
  parameter,
  sample,
  serve,
  shown,
  until,
} from "./site.js";

const { address, api, idIn } = await sample();
const [kneeling, standing, rest, noon] = [
  idIn("announcement"),
  idIn("announcement", 1),
  idIn("rest"),
  idIn("noon"),
];
const viewOf = async (id) => `#show=artwork&image=${(await api(`figures/${id}`)).image}&at=${id}`;

flow("an artwork has its figures, postures and record, and zooms", address, async (page) => {
  await card(page, kneeling).locator(".caption").click();
  await page.getByRole("list", { name: "Postures" }).getByText("31A2331").waitFor();
  assert.equal(
    await link(page, "See it at its source").getAttribute("href"),
    "https://museum.example/1",
  );
  assert.match(await page.locator("dl").innerText(), /room\s+Chapel/);
  await link(page, `Figure ${standing}`).click();
  await page.getByRole("heading", { name: `Figure ${standing}` }).waitFor();
  const width = async () =>
    Number((await page.locator(".viewer > svg").getAttribute("viewBox")).split(" ")[2]);
  const whole = await width();
  await button(page, "Zoom in").click();
  await until(async () => Math.abs((await width()) - whole / 2) < 1);
  await page.mouse.move(400, 400);
  await page.mouse.wheel(0, -300);
  await until(async () => (await width()) < whole / 2.5);
});

flow(
  "catalogue text stays text, and only web addresses are links",
  address + (await viewOf(noon)),
  async (page) => {
    await page.getByRole("heading", { name: MARKUP }).waitFor();
    assert.equal(await page.locator("b, i, a[href^=javascript]").count(), 0);
  },
);

flow(
  "two figures are compared, mirrored if that fits better",
  `${address}#figure=${rest}`,
  async (page) => {
    await button(card(page, noon), "Compare with the query").click();
    const heads = page
      .getByRole("img", { name: "The two skeletons superimposed" })
      .locator("circle");
    const apart = async () =>
      Math.abs((await centre(heads.first()))[0] - (await centre(heads.last()))[0]);
    assert.ok(await page.getByLabel("Mirror the second").isChecked());
    assert.ok((await apart()) < 15);
    await page.getByLabel("Mirror the second").uncheck();
    await until(async () => (await apart()) > 100);
  },
);

flow(
  "a joint is moved and hidden, sides are swapped, and all is undone",
  address + (await viewOf(standing)),
  async (page) => {
    const original = await api(`figures/${standing}`);
    const joint = async (at) =>
      (await api(`figures/${standing}`)).keypoints.slice(3 * at, 3 * at + 3);
    const likeness = async () =>
      (await api(`search?figure=${rest}`)).find(({ figure }) => figure === standing).distance;
    const [wrist, before] = [await joint(9), await likeness()];
    await button(page, "Correct").click();
    await accessible(page);
    const [x, y] = await centre(button(page, "Left wrist"));
    await drag(page, [
      [x, y],
      [x, y - 200],
    ]);
    await until(async () => (await joint(9))[1] < wrist[1] - 100);
    assert.notEqual(await likeness(), before);
    await page.getByLabel("Covered").check();
    await until(async () => (await joint(9))[2] === 1);
    await button(page, "Swap arms").click();
    await until(async () => (await joint(10))[2] === 1);
    await page.getByLabel("Not there").check();
    await button(page, "Left wrist").waitFor({ state: "detached" });
    await until(async () => (await api(`images/${original.image}`)).undoable === 4);

    await page.locator(".counts").click();
    const training = JSON.parse(await downloaded(page, button(page, "Export as training data")));
    assert.deepEqual(training.annotations.map(({ id }) => id).sort(), [kneeling, standing].sort());
    await page.goBack();
    await button(page, "Undo").click();
    for (let step = 0; step < 3; step++) await page.keyboard.press("Control+z");
    await button(page, "Undo").waitFor({ state: "detached" });
    assert.deepEqual(await api(`figures/${standing}`), original);
  },
);

flow(
  "a figure is rejected, and a missed one is added",
  address + (await viewOf(rest)),
  async (page) => {
    const { x, y, width, height } = await link(page, `Figure ${rest}`).boundingBox();
    await button(page, "Correct").click();
    await button(page, "Not a figure").click();
    await page.getByText("No figure was found here").waitFor();
    await button(page, "Show all").click();
    await button(page, "Add a missed figure").click();
    await accessible(page);
    await drag(page, [
      [x, y],
      [x + width, y + height],
    ]);
    await page.getByRole("heading", { name: "Correcting figure 20" }).waitFor();
    await page.goto(`${address}#figure=${noon}`);
    await until(async () => (await shown(page))[0] === 20);
    assert.ok(!(await shown(page)).includes(rest));
  },
);

const shared = await serve("serve", "--token", "twelve-letters");

flow(
  "a shared collection is read-only without its token",
  shared + (await viewOf(kneeling)),
  async (page) => {
    await link(page, "Find similar").waitFor();
    await page.locator(".counts").waitFor();
    assert.equal(await page.getByRole("button", { name: /Correct|Save|Add a/ }).count(), 0);
    await page.goto(`${page.url()}&token=twelve-letters`);
    await button(page, "Correct").click();
    assert.equal(parameter(page, "token"), null);
    await button(page, "Swap sides").click();
    await until(async () => (await api(`figures/${kneeling}`)).origin === "corrected");
  },
);
