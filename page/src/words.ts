/** Numbers, names and errors as the page writes them. */

import type { Artwork, Label, Part } from "./answers";

export const PARTS: Record<Part, string> = {
  whole: "Whole body",
  upper: "Upper body",
  lower: "Lower body",
};

export function partOf(name: string | undefined): Part {
  return name === "upper" || name === "lower" ? name : "whole";
}

export function number(value: number): string {
  return value.toLocaleString("en");
}

export function count(value: number, thing: string): string {
  return `${number(value)} ${thing}${value === 1 ? "" : "s"}`;
}

export function percent(share: number): string {
  return `${Number((100 * share).toPrecision(share < 1 ? 2 : 3))}%`;
}

export function year(value: number): string {
  return value < 0 ? `${-value} BC` : String(value);
}

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sentence(error: unknown): string {
  return `${capital(error instanceof Error ? error.message : String(error))}.`;
}

export function fileName(source: string): string {
  return source.split(/[\\/]/).pop() || source;
}

export function title({ artwork, source }: { artwork: Artwork; source: string }): string {
  return artwork.title || fileName(source);
}

export function maker({ artist, date }: Artwork): string {
  return [artist, date].filter(Boolean).join(", ");
}

/** Iconclass ends the names of doubled letters in " - AA - both arms or hands". */
export function postureName({ name, posture }: Pick<Label, "name" | "posture">): string {
  return name?.replace(/ - AA - (.*)/, " ($1)") ?? posture;
}
