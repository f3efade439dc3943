import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
  MARKUP,
  accessible,
  button,
  card,
  centre,
  drag,
  flow,
  gestus,
  link,
  parameter,
  picture,
  sample,
  showing,
  shown,
  until,
} from "./site.js";

const { address, api, idIn } = await sample();
const [rest, noon, prayer] = ["rest", "noon", "prayer"].map((name) => idIn(name));
const found = (...options) =>
  JSON.parse(gestus("search", "--json", "-k", "48", ...options.map(String)));

flow(
  "a click searches as the command line does, with every switch, and Back returns",
  address,
  async (page) => {
    await accessible(page);
    await card(page, rest).locator(".mount").click();
    await showing(page, found("--figure", rest));
    assert.equal((await shown(page))[0], noon);
    await card(page, noon).getByText("mirrored").waitFor();
    await page.getByLabel("Upper body").check();
    await showing(page, found("--figure", rest, "--part", "upper"));
    await page.getByLabel("Mirror images too").uncheck();
    await page.getByLabel("From any viewpoint").uncheck();
    await page.getByRole("checkbox", { name: "Nose" }).click();
    const joints = ["--joints", "shoulders,elbows,wrists,hips"];
    await showing(page, found("--figure", rest, "--no-mirror", "--view", "same", ...joints));
    await page.reload();
    assert.equal(await page.getByLabel("Mirror images too").isChecked(), false);
    await accessible(page);
    for (let step = 0; step < 5; step++) await page.goBack();
    await showing(page, await api("figures"));
  },
);

flow(
  "more and not like this refine a search, and can be taken away",
  `${address}#figure=${rest}`,
  async (page) => {
    await button(card(page, prayer), "More like this").click();
    await button(card(page, noon), "Not like this").click();
    await showing(page, found("--figure", `${rest},${prayer}`, "--not-figure", noon));
    await accessible(page);
    await link(page, `Take away figure ${prayer}`).click();
    await link(page, `Take away figure ${noon}`).click();
    await showing(page, found("--figure", rest));
  },
);

flow(
  "results have captions, credits and skeletons that can be turned off",
  address,
  async (page) => {
    const first = card(page, idIn("announcement"));
    assert.match(await first.innerText(), /The Announcement\s+Anna Alt, 1510\s+Town Museum/);
    await until(() => first.locator("img").evaluate((image) => image.naturalWidth > 0));
    assert.ok(await first.locator(".skeleton").isVisible());
    await page.getByLabel("Skeletons").uncheck();
    await page.reload();
    await first.locator("img").waitFor();
    assert.equal(await first.locator(".skeleton").isVisible(), false);
    assert.equal(await card(page, noon).locator(".title").innerText(), MARKUP);
    assert.equal(await page.locator("b, i").count(), 0);
  },
);

flow(
  "a picture is chosen, dropped or pasted, and its figure can be chosen",
  address,
  async (page) => {
    const first = (id) => until(async () => (await shown(page))[0] === id);
    await page.getByLabel("Search by a picture").setInputFiles(picture("petition.jpg"));
    for (const at of [0, 1]) {
      await link(page, `Search by figure ${at + 1} from the left`).click();
      await first(idIn("petition", at));
    }
    await accessible(page);
    const bring = (kind, bytes) =>
      page.evaluate(
        ([kind, bytes]) => {
          const data = new DataTransfer();
          data.items.add(new File([new Uint8Array(bytes)], "picture.jpg"));
          const event =
            kind === "drop"
              ? new DragEvent(kind, { dataTransfer: data })
              : new ClipboardEvent(kind, { clipboardData: data });
          dispatchEvent(event);
        },
        [kind, [...bytes]],
      );
    await bring("drop", readFileSync(picture("rest.jpg")));
    await first(rest);
    await bring("paste", readFileSync(picture("prayer.jpg")));
    await first(prayer);
    await bring("drop", readFileSync(picture("empty-landscape.jpg")));
    await page.getByText("No figure was found in that picture").waitFor();
    await bring("drop", Buffer.from("no picture"));
    await page.getByText("That cannot be searched by").waitFor();

    // Whoever gets the address has the pose, without the picture.
    await page.reload();
    await page.getByRole("group", { name: "Mannequin" }).waitFor();
    await first(prayer);
    assert.equal((await api("status")).images, 12);
  },
  { refusals: 1 },
);

flow(
  "the mannequin starts from a posture or a figure, and results follow a drag",
  address,
  async (page) => {
    await link(page, "Pose a mannequin").click();
    await button(page, "Start from a posture").click();
    await accessible(page);
    await page.getByRole("button", { name: /^Lying figure/ }).click();
    await until(
      async () => (await shown(page)).slice(0, 2).sort().join() === [rest, noon].sort().join(),
    );

    await page.goto(`${address}#figure=${idIn("announcement", 1)}`);
    await link(page, "Change the pose").click();
    await until(async () => (await shown(page))[0] === idIn("announcement", 1));
    const [before, pose] = [(await shown(page)).join(), parameter(page, "pose")];
    const [x, y] = await centre(button(page, "Left wrist"));
    await drag(
      page,
      [
        [x, y],
        [x + 30, y - 150],
      ],
      { release: false },
    );
    await until(async () => (await shown(page)).join() !== before);
    assert.equal(parameter(page, "pose"), pose);
    await page.mouse.up();
    await until(() => parameter(page, "pose") !== pose);

    const dragged = parameter(page, "pose").split(",").map(Number);
    await button(page, "Left knee").press("ArrowRight");
    const moved = parameter(page, "pose")
      .split(",")
      .flatMap((value, at) => (Number(value) === dragged[at] ? [] : [at]));
    assert.deepEqual(moved, [3 * 13, 3 * 15]);
  },
);

flow("filters have counts, add up, and can be taken away", address, async (page) => {
  const passing = (text) =>
    page.locator(".passing", { hasText: new RegExp(`^${text}$`) }).waitFor();
  await button(page, "Artist").click();
  await page.getByLabel(/^Anna Alt\s*3$/).check();
  await passing("3 figures");
  await page.getByLabel(/^Berta Bach\s*5$/).check();
  await passing("8 figures");
  await accessible(page);
  await button(page, "Date").click();
  await accessible(page);
  await page.getByLabel("From", { exact: true }).fill("1520");
  await button(page, "Apply").click();
  await passing("6 figures");
  await button(page, "More").click();
  await page.getByLabel("Column").selectOption("room");
  await page.getByLabel(/^Chapel\s*1$/).waitFor();
  await page.getByLabel(/^Hall\s*5$/).check();
  await page.keyboard.press("Escape");
  await button(page, "Posture").click();
  await page.getByRole("button", { name: /^Lying figure 31A236 1$/ }).click();
  await showing(page, [rest]);
  await page.getByLabel("Words in the catalogue").fill("petit");
  await page.getByText("No figure passes these filters").waitFor();
  await accessible(page);
  await link(page, "Take away Lying figure").click();
  await passing("2 figures");
  await link(page, "Clear all").click();
  await showing(page, await api("figures"));
  await until(async () => (await page.getByLabel("Words in the catalogue").inputValue()) === "");
});

flow(
  "the keyboard alone searches, at a tablet's width",
  address,
  async (page) => {
    await page.locator(".mount").first().focus();
    await page.keyboard.press("ArrowRight");
    await page.keyboard.press("Enter");
    await showing(page, found("--figure", (await api("figures"))[1].figure));
    await page.keyboard.press("/");
    await page.keyboard.type("prayer");
    await showing(page, [prayer]);
    for (const hash of [
      "",
      "show=artwork&image=1",
      "show=time&posture=31A233",
      "show=compare&at=1",
      "figure=1",
    ]) {
      await page.goto(`${address}#${hash}`);
      await accessible(page);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 768, hash);
    }
  },
  { viewport: { width: 768, height: 1024 }, hasTouch: true },
);

flow(
  "an address that leads nowhere says so",
  `${address}#figure=999`,
  async (page) => {
    await page
      .getByRole("alert")
      .getByText(/no figure 999/)
      .waitFor();
    await link(page, "Start again").click();
    await showing(page, await api("figures"));
  },
  { refusals: 2 },
);
