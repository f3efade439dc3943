/** Poses as SVG, in the pose's own coordinates. */

import type { VNode } from "preact";
import { BONES, HIDDEN, type Pose, STAGE, bounds, poseOf, sideOf, staged } from "./body";

function path(pose: Pose, bones: number[][]): string {
  const points = bones.map((bone) => bone.map((joint) => pose[joint]!));
  const drawn = points.filter((ends) => ends.every(({ visibility }) => visibility));
  return drawn.map((ends) => `M${ends.map(({ x, y }) => `${x} ${y}`).join("L")}`).join("");
}

/** From between the shoulders, that share of the way to the nose. */
function neck(pose: Pose, share: number): string {
  const [nose, left, right] = [pose[0]!, pose[5]!, pose[6]!];
  if (!(nose.visibility && left.visibility && right.visibility)) return "";
  const [x, y] = [(left.x + right.x) / 2, (left.y + right.y) / 2];
  return `M${x} ${y}l${share * (nose.x - x)} ${share * (nose.y - y)}`;
}

const LIMBS = BONES.filter(([a]) => a > 4);

/**
 * Its lines keep their width at any zoom. Bones to hidden joints are dashed. The face is left
 * clear, unless it is being edited.
 */
export function Skeleton({ pose, kind = "skeleton" }: { pose: Pose; kind?: string }): VNode {
  const [bones, groups] = [kind === "edited" ? BONES : LIMBS, new Map<string, number[][]>()];
  for (const bone of bones) {
    const [a, b] = bone;
    const side = a > 0 && sideOf(a) !== sideOf(b) ? "middle" : sideOf(b);
    const look = bone.some((end) => pose[end]?.visibility === HIDDEN) ? `${side} hidden` : side;
    groups.set(look, [...(groups.get(look) ?? []), bone]);
  }
  return (
    <g class={`bones ${kind}`}>
      <path class="halo" d={path(pose, bones) + neck(pose, 0.45)} />
      <path class="middle" d={neck(pose, 0.45)} />
      {[...groups].map(([look, bones]) => (
        <path class={look} d={path(pose, bones)} />
      ))}
    </g>
  );
}

/** A solid figure with a head. */
export function Body({ pose, kind = "" }: { pose: Pose; kind?: string }): VNode {
  const [nose, unit] = [pose[0]!, Math.max(...bounds(pose).slice(2)) / 22];
  return (
    <g class={`body ${kind}`} stroke-width={unit}>
      <path class="trunk" d={path(pose, [[5, 6, 12, 11]])} />
      <path d={path(pose, LIMBS) + neck(pose, 1)} />
      {nose.visibility > 0 && <circle cx={nose.x} cy={nose.y - unit / 3} r={1.7 * unit} />}
    </g>
  );
}

export function Pictogram({ keypoints }: { keypoints: number[] }): VNode {
  return (
    <svg class="pictogram" viewBox={`0 0 ${STAGE} ${STAGE}`} aria-hidden="true">
      <Body pose={staged(poseOf(keypoints), 0.8)} />
    </svg>
  );
}
