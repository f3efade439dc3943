/** Poses as SVG, in the pose's own coordinates. */

import type { VNode } from "preact";
import { BONES, HIDDEN, type Pose, STAGE, bounds, poseOf, sideOf, staged } from "./body";

function path(pose: Pose, bones: number[][]): string {
  const points = bones.map((bone) => bone.map((joint) => pose[joint]!));
  const drawn = points.filter((ends) => ends.every(({ visibility }) => visibility));
  return drawn.map((ends) => `M${ends.map(({ x, y }) => `${x} ${y}`).join("L")}`).join("");
}

/** Its lines keep their width at any zoom. Bones to hidden joints are dashed. */
export function Skeleton({ pose, kind = "skeleton" }: { pose: Pose; kind?: string }): VNode {
  const groups = new Map<string, number[][]>();
  for (const bone of BONES) {
    const [a, b] = bone;
    const side = a > 0 && sideOf(a) !== sideOf(b) ? "middle" : sideOf(b);
    const look = bone.some((end) => pose[end]?.visibility === HIDDEN) ? `${side} hidden` : side;
    groups.set(look, [...(groups.get(look) ?? []), bone]);
  }
  return (
    <g class={`bones ${kind}`}>
      <path class="halo" d={path(pose, BONES)} />
      {[...groups].map(([look, bones]) => (
        <path class={look} d={path(pose, bones)} />
      ))}
    </g>
  );
}

/** A solid figure with a head. */
export function Body({ pose, kind = "" }: { pose: Pose; kind?: string }): VNode {
  const [nose, left, right] = [pose[0]!, pose[5]!, pose[6]!];
  const unit = Math.max(...bounds(pose).slice(2)) / 22;
  const hasNeck = nose.visibility && left.visibility && right.visibility;
  const neck = `M${nose.x} ${nose.y}L${(left.x + right.x) / 2} ${(left.y + right.y) / 2}`;
  const limbs = BONES.filter(([a]) => a > 4);
  return (
    <g class={`body ${kind}`} stroke-width={unit}>
      <path class="trunk" d={path(pose, [[5, 6, 12, 11]])} />
      <path d={path(pose, limbs) + (hasNeck ? neck : "")} />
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
