/** One figure in a grid: its crop, its skeleton, and a link to the search by it. */

import { api, type Box, type Figure, type Part } from "./api";
import { html, svg } from "./dom";
import { addressOf } from "./route";
import { skeleton } from "./skeleton";

export function fileName({ source }: Figure): string {
  return source.split(/[\\/]/).pop() ?? source;
}

/** A picture of `region`, with drawings in the image's own coordinates laid over it. */
export function plate(address: string, region: Box, ...drawings: SVGElement[]): HTMLElement {
  const picture = html("img", { loading: "lazy", alt: "", src: address });
  const frame = html(
    "div",
    { class: "plate" },
    picture,
    svg("svg", { viewBox: region.join(" ") }, ...drawings),
  );
  picture.addEventListener("error", () => {
    picture.replaceWith(html("span", { class: "lost" }, "The file has moved or changed"));
  });
  return frame;
}

export function card(figure: Figure, part: Part): HTMLElement {
  const likeness =
    figure.distance === undefined
      ? ""
      : `${figure.mirrored ? "mirrored · " : ""}${figure.distance.toFixed(2)}`;
  const link = html(
    "a",
    {
      href: addressOf({ figure: figure.figure, part }),
      title: `Figure ${figure.figure} in ${figure.source}`,
    },
    plate(api.cropAddress(figure), figure.crop, skeleton(figure)),
    html(
      "span",
      { class: "caption" },
      html("span", {}, fileName(figure)),
      html("span", {}, likeness),
    ),
  );
  return html("li", { class: "card" }, link);
}
