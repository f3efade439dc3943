/** The 17 joints of COCO, and what the page does with a pose. Left is the figure's own left. */

import type { Box, Part, Point } from "../answers";

export const ABSENT = 0;
export const HIDDEN = 1;
export const VISIBLE = 2;

export interface Keypoint {
  x: number;
  y: number;
  visibility: number;
}
export type Pose = Keypoint[];

const PAIRS = ["eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle"];
export const NAMES = ["nose", ...PAIRS.flatMap((name) => [`left_${name}`, `right_${name}`])];
export const ALL = NAMES.map((_, joint) => joint);

/** Without eyes and ears. */
export const MAIN = ALL.filter((joint) => joint === 0 || joint > 4);
export const ARMS = [5, 6, 7, 8, 9, 10];
export const LEGS = [11, 12, 13, 14, 15, 16];
export const OF_PART: Record<Part, number[]> = {
  whole: MAIN,
  upper: [0, ...ARMS, 11, 12],
  lower: LEGS,
};

// prettier-ignore
export const BONES: Point[] = [
  [5, 6], [11, 12], [0, 1], [1, 3], [5, 7], [7, 9], [5, 11], [11, 13], [13, 15],
  [0, 2], [2, 4], [6, 8], [8, 10], [6, 12], [12, 14], [14, 16],
];

/** The joints that hang from each, and go along when a mannequin's is moved. */
// prettier-ignore
export const CARRIED: Record<number, number[]> = {
  0: [1, 2, 3, 4], 5: [7, 9], 6: [8, 10], 7: [9], 8: [10], 11: [13, 15], 12: [14, 16], 13: [15], 14: [16],
};

export function jointName(joint: number): string {
  return NAMES[joint]?.replace("_", " ") ?? "";
}

export function sideOf(joint: number): "middle" | "left" | "right" {
  return joint === 0 ? "middle" : joint % 2 ? "left" : "right";
}

export function poseOf(numbers: number[]): Pose {
  const at = (index: number): number => numbers[index] || 0;
  return ALL.map((j) => ({ x: at(3 * j), y: at(3 * j + 1), visibility: at(3 * j + 2) }));
}

export function numbersOf(pose: Pose): number[] {
  return pose.flatMap(({ x, y, visibility }) => (visibility ? [x, y, visibility] : [0, 0, 0]));
}

/** As the address has it. */
export function written(pose: Pose): string {
  return numbersOf(pose).map(Math.round).join();
}

export function read(text: string): Pose {
  return poseOf(text.split(",").map(Number));
}

// prettier-ignore
export const STANDING = poseOf([
  500, 170, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 580, 270, 2, 420, 270, 2, 620, 400, 2, 380, 400, 2,
  645, 525, 2, 355, 525, 2, 552, 510, 2, 448, 510, 2, 560, 685, 2, 440, 685, 2, 565, 860, 2, 435, 860, 2,
]);

export function bounds(pose: Pose): Box {
  const present = pose.filter(({ visibility }) => visibility);
  if (present.length === 0) return [0, 0, 1, 1];
  const [xs, ys] = [present.map(({ x }) => x), present.map(({ y }) => y)];
  const [x, y] = [Math.min(...xs), Math.min(...ys)];
  return [x, y, Math.max(...xs) - x, Math.max(...ys) - y];
}

/** The side of the square in which mannequins and pictograms stand. */
export const STAGE = 1000;

/** In the middle of the stage, and filling that share of it. */
export function staged(pose: Pose, share = 0.68): Pose {
  const [left, top, width, height] = bounds(pose);
  const scale = (share * STAGE) / Math.max(width, height, 1e-6);
  return pose.map(({ x, y, visibility }) => ({
    x: STAGE / 2 + (x - left - width / 2) * scale,
    y: STAGE / 2 + (y - top - height / 2) * scale,
    visibility,
  }));
}

export function moved(pose: Pose, joints: number[], [dx, dy]: Point): Pose {
  return pose.map((k, joint) => (joints.includes(joint) ? { ...k, x: k.x + dx, y: k.y + dy } : k));
}

/** These joints change places with those of the other side. */
export function swapped(pose: Pose, joints = ALL): Pose {
  const opposite = (joint: number): number =>
    joint + { middle: 0, left: 1, right: -1 }[sideOf(joint)];
  return pose.map((own, joint) => (joints.includes(joint) ? pose[opposite(joint)]! : own));
}

export function mirrored(pose: Pose): Pose {
  return swapped(pose).map((k) => ({ ...k, x: -k.x }));
}

/** An absent joint has no place, so one that returns is put beside its nearest neighbour. */
export function withVisibility(pose: Pose, joint: number, visibility: number, box: Box): Pose {
  const own = pose[joint]!;
  if (own.visibility) return pose.with(joint, { ...own, visibility });
  const [left, top, width, height] = box;
  const ends = BONES.filter((bone) => bone.includes(joint)).flat();
  const near = ends.map((end) => pose[end]!).find((k) => k.visibility);
  const { x, y } = near ?? { x: left + width / 2, y: top };
  const step = height / (joint > 4 ? 8 : 40);
  const below = y + step < top + height ? y + step : y - step;
  return pose.with(joint, { x, y: below, visibility });
}

/** `pose` laid over `target`: their shared joints get the same centre and spread. Nothing turns. */
export function aligned(pose: Pose, target: Pose): { pose: Pose; gap: number } | undefined {
  const shared = MAIN.filter((joint) => pose[joint]?.visibility && target[joint]?.visibility);
  const mean = (of: (joint: number) => number): number =>
    shared.reduce((sum, joint) => sum + of(joint), 0) / shared.length;
  const frame = (of: Pose): { x: number; y: number; size: number } => {
    const [x, y] = [mean((j) => of[j]!.x), mean((j) => of[j]!.y)];
    return { x, y, size: Math.sqrt(mean((j) => (of[j]!.x - x) ** 2 + (of[j]!.y - y) ** 2)) };
  };
  const [from, to] = [frame(pose), frame(target)];
  if (!(from.size > 0 && to.size > 0)) return undefined;
  const laid = pose.map(({ x, y, visibility }) => ({
    x: to.x + ((x - from.x) * to.size) / from.size,
    y: to.y + ((y - from.y) * to.size) / from.size,
    visibility,
  }));
  const apart = (j: number): number =>
    Math.hypot(laid[j]!.x - target[j]!.x, laid[j]!.y - target[j]!.y);
  return { pose: laid, gap: mean(apart) / to.size };
}
