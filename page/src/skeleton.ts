/** A figure's skeleton, in pixels of its image. */

import type { Figure } from "./api";
import { svg } from "./dom";

/** Pairs of COCO joints by side. Left is the figure's own left. */
// prettier-ignore
const BONES: Record<string, [number, number][]> = {
  middle: [[5, 6], [11, 12]],
  left: [[0, 1], [1, 3], [5, 7], [7, 9], [5, 11], [11, 13], [13, 15]],
  right: [[0, 2], [2, 4], [6, 8], [8, 10], [6, 12], [12, 14], [14, 16]],
};

export function skeleton({ keypoints }: Figure): SVGElement {
  const lines: SVGElement[] = [];
  for (const [side, bones] of Object.entries(BONES)) {
    for (const bone of bones) {
      const ends = bone.map((joint) => keypoints.slice(3 * joint, 3 * joint + 3));
      const visibility = Math.min(...ends.map((end) => end[2] ?? 0));
      if (visibility === 0) continue;
      const points = ends.map((end) => end.slice(0, 2).join()).join(" ");
      lines.push(svg("polyline", { points, class: visibility === 1 ? `${side} hidden` : side }));
    }
  }
  return svg("g", { class: "skeleton" }, ...lines);
}
