/** A search: the query figure in its artwork, beside the figures posed most like it. */

import { api, type Figure, type Part } from "./api";
import { card, fileName, plate } from "./card";
import { html, sentence, svg } from "./dom";
import { addressOf, PARTS, type Search } from "./route";
import { skeleton } from "./skeleton";

const RESULTS = 60;

/** The whole picture, in which every figure is a link; small ones lie on top of large ones. */
function artwork(query: Figure, figures: Figure[], part: Part): HTMLElement {
  const area = ({ bbox }: Figure): number => bbox[2] * bbox[3];
  const links = [...figures]
    .sort((a, b) => area(b) - area(a))
    .map(({ figure, bbox: [x, y, width, height] }) =>
      svg(
        "a",
        {
          href: addressOf({ figure, part }),
          "aria-label": `Figure ${figure}`,
          "aria-current": String(figure === query.figure),
        },
        svg("rect", { x, y, width, height }),
      ),
    );
  const picture = plate(
    api.previewAddress(query),
    [0, 0, ...query.size],
    skeleton(query),
    ...links,
  );
  picture.style.aspectRatio = query.size.join(" / ");
  return picture;
}

function partSwitch(search: Search): HTMLElement {
  const links = (Object.keys(PARTS) as Part[]).map((part) =>
    html(
      "a",
      { href: addressOf({ ...search, part }), "aria-current": String(part === search.part) },
      PARTS[part],
    ),
  );
  return html("nav", { class: "parts", "aria-label": "Part of the body" }, ...links);
}

async function queryPanel(search: Search): Promise<HTMLElement> {
  const panel = html("aside", {}, html("a", { href: "#", class: "back" }, "← All figures"));
  const query = await api.figure(search.figure).catch(() => null);
  if (query) {
    const figures = await api.figuresOfImage(query.image).catch(() => [query]);
    const others = figures.length > 1 ? ", one of several. Click another to search by it." : "";
    panel.append(
      artwork(query, figures, search.part),
      html("h2", { title: query.source }, fileName(query)),
      html("p", { class: "hint" }, `Figure ${query.figure}${others}`),
      partSwitch(search),
    );
  }
  return panel;
}

async function hits({ figure, part }: Search): Promise<HTMLElement> {
  const notice = (text: string): HTMLElement => html("p", { class: "notice", role: "alert" }, text);
  try {
    const found = await api.similar(figure, part, RESULTS);
    if (found.length === 0) return notice("No other figure shows enough of this part of the body.");
    return html(
      "ol",
      { class: "grid", "aria-label": "Figures posed most alike" },
      ...found.map((hit) => card(hit, part)),
    );
  } catch (error) {
    return notice(sentence(error));
  }
}

export async function results(search: Search): Promise<HTMLElement> {
  return html(
    "div",
    { class: "search" },
    ...(await Promise.all([queryPanel(search), hits(search)])),
  );
}
