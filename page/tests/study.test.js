// `gestus study`, with scripted votes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { accessible, button, flow, folder, gestus, sample, serve, until } from "./site.js";

const { idIn } = await sample();
const study = join(folder, "study");
gestus(
  "study",
  "prepare",
  study,
  "--figure",
  `${idIn("rest")},${idIn("prayer")}`,
  "--method",
  "blend,descriptor",
);

flow(
  "a participant judges every result, can pause, and is counted",
  await serve("study", "serve", study),
  async (page) => {
    const judge = async () => {
      await page.getByText("18 left to judge").waitFor();
      assert.ok(await button(page, "Next").isDisabled());
      for (const vote of await page.getByLabel("Relevant", { exact: true }).all())
        await vote.check();
    };
    const sheets = () => {
      try {
        return JSON.parse(gestus("study", "report", study, "--json"))[0].sheets;
      } catch {
        return 0;
      }
    };
    await judge();
    await accessible(page);
    await until(() => sheets() === 1);
    await page.reload();
    await page.getByText("Query 2 of 2").waitFor();
    await judge();
    await button(page, "Next").click();
    await page.getByText("Thank you").waitFor();
    await until(() => sheets() === 2);
    await button(page, "Start for another participant").click();
    await page.getByText("Query 1 of 2").waitFor();
  },
);
