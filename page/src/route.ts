/** The view is in the address, so that Back works and a search can be bookmarked. */

import type { Part } from "./api";

export const PARTS: Record<Part, string> = {
  whole: "Whole body",
  upper: "Upper body",
  lower: "Lower body",
};

export interface Search {
  figure: number;
  part: Part;
}

export function addressOf({ figure, part }: Search): string {
  return `#figure=${figure}&part=${part}`;
}

/** The search in the address, or null for the grid of all figures. */
export function currentSearch(): Search | null {
  const parameters = new URLSearchParams(location.hash.slice(1));
  const figure = Number(parameters.get("figure"));
  const part = parameters.get("part") ?? "";
  if (!Number.isSafeInteger(figure) || figure < 1) return null;
  return { figure, part: Object.hasOwn(PARTS, part) ? (part as Part) : "whole" };
}
