/** The colours of the map's points, and their key. */

import type { Part, PoseMap } from "../answers";
import { year } from "../words";

type Colour = [number, number, number];

/** They stand out on light and on dark ground. */
// prettier-ignore
const HUES: Colour[] = [
  [66, 133, 190], [224, 138, 44], [62, 160, 112], [204, 76, 88],
  [146, 108, 196], [58, 180, 190], [214, 120, 180], [168, 160, 48],
];
// prettier-ignore
const RAMP: Colour[] = [[92, 72, 178], [52, 138, 196], [62, 170, 130], [214, 180, 50], [220, 88, 48]];

/** These keep their hues under any filter. */
const STANCES = ["31A231", "31A235", "31A236", "31A233", "31A271", "31A232", "31A234"];
const GREY: Colour = [150, 146, 138];

export interface Colouring {
  /** Red, green and blue for each point. */
  values: Uint8Array;
  key: { colour: string; posture?: string; text?: string }[];
}

function css(colour: Colour): string {
  return `rgb(${colour.join()})`;
}

function painted<T>(entries: T[], colourOf: (entry: T) => Colour): Uint8Array {
  const values = new Uint8Array(3 * entries.length);
  entries.forEach((entry, at) => values.set(colourOf(entry), 3 * at));
  return values;
}

/** The notation above this one that a colour stands for: kneeling, or an arm raised. */
export function family(notation: string, part: Part): string {
  return notation.replace("AA", "A").slice(0, part === "whole" ? 6 : 7);
}

export function byPosture({ notations }: PoseMap, part: Part): Colouring {
  const families = notations.map((notation) => notation && family(notation, part));
  const counts = new Map<string, number>();
  for (const own of families) if (own) counts.set(own, (counts.get(own) ?? 0) + 1);
  const commonest = [...counts].sort((a, b) => b[1] - a[1]).slice(0, HUES.length);
  const order = part === "whole" ? STANCES : commonest.map(([own]) => own);
  const hues = new Map(order.flatMap((own, at) => (counts.has(own) ? [[own, HUES[at]!]] : [])));
  const key = [...hues].map(([posture, hue]) => ({ posture, colour: css(hue) }));
  return {
    values: painted(families, (own) => hues.get(own ?? "") ?? GREY),
    key: [...key, { colour: css(GREY), text: "Other or none" }],
  };
}

/** The ramp leaves out the earliest and latest few, so that one antiquity cannot flatten it. */
export function byDate({ years }: PoseMap): Colouring {
  const sorted = Int32Array.from(years.filter((own) => own !== null)).sort();
  const [from = 0, to = 0] = [0.02, 0.98].map((share) => sorted[Math.floor(share * sorted.length)]);
  const steps = RAMP.length - 1;
  const colourOf = (own: number | null): Colour => {
    if (own === null) return GREY;
    const place = steps * Math.min(1, Math.max(0, (own - from) / (to - from || 1)));
    const [below, above] = [RAMP[Math.floor(place)]!, RAMP[Math.ceil(place)]!];
    return below.map((value, at) => value + (place % 1) * (above[at]! - value)) as Colour;
  };
  const marks = RAMP.map((colour, at) => ({
    colour: css(colour),
    text: year(Math.round(from + (at * (to - from)) / steps)),
  }));
  return {
    values: painted(years, colourOf),
    key: [
      ...marks.slice(0, to > from ? undefined : Math.min(1, sorted.length)),
      { colour: css(GREY), text: "No date" },
    ],
  };
}
