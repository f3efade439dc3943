/** The counts, the progress of indexing and the files that failed. */

import { api, type Status } from "./api";
import { find, html, sentence } from "./dom";

const BUSY_INTERVAL = 1000;
const IDLE_INTERVAL = 10_000;

/** The page lists no more failures than this; `gestus status` lists all. */
const LISTED_FAILURES = 200;

function count(number: number, thing: string): string {
  return `${number.toLocaleString("en")} ${thing}${number === 1 ? "" : "s"}`;
}

function show({ images, figures, failed, indexing }: Status): void {
  const progress = find<HTMLProgressElement>("#progress");
  let text = `${count(figures, "figure")} in ${count(images, "image")}`;
  if (indexing.state === "starting") text += " · getting ready";
  if (indexing.state === "running") {
    text += ` · indexing ${indexing.done} of ${indexing.total}`;
    progress.value = indexing.done / indexing.total;
  }
  progress.hidden = indexing.state === "idle";
  find("#counts").textContent = text;

  find<HTMLElement>("#failures").hidden = failed.length === 0;
  find("#failures summary").textContent = `${count(failed.length, "file")} could not be read`;
  const lines = failed
    .slice(0, LISTED_FAILURES)
    .map(({ source, reason }) => `${source}: ${reason}`);
  if (failed.length > LISTED_FAILURES) lines.push("“gestus status” lists the rest.");
  find("#failures ul").replaceChildren(...lines.map((line) => html("li", {}, line)));
}

/** Keeps the header current, and tells `onChange` of each new state. */
export async function followStatus(onChange: (status: Status) => void): Promise<never> {
  let shown = "";
  for (;;) {
    let interval = IDLE_INTERVAL;
    try {
      const status = await api.status();
      if (status.indexing.state !== "idle") interval = BUSY_INTERVAL;
      if (JSON.stringify(status) !== shown) {
        shown = JSON.stringify(status);
        show(status);
        onChange(status);
      }
    } catch (error) {
      shown = "";
      find("#counts").textContent = sentence(error);
    }
    await new Promise((resolve) => setTimeout(resolve, interval));
  }
}
