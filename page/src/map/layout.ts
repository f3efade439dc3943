/** What is laid over the map's points: where the labels go, and which figures get a thumbnail. */

import type { Box, Point, PoseMap } from "../answers";

/** The indices of the points in each square of that side, for the squares that are seen. */
function squares(places: Point[], [left, top, width, height]: Box, side: number): number[][] {
  const [found, first] = [
    new Map<number, number[]>(),
    [Math.floor(left / side), Math.floor(top / side)] as const,
  ];
  const [across, down] = [
    Math.floor((left + width) / side) - first[0],
    Math.floor((top + height) / side) - first[1],
  ];
  places.forEach(([x, y], at) => {
    const [column, row] = [Math.floor(x / side) - first[0], Math.floor(y / side) - first[1]];
    if (column < 0 || row < 0 || column > across || row > down) return;
    const key = row * (across + 1) + column;
    if (!found.has(key)) found.set(key, []);
    found.get(key)?.push(at);
  });
  return [...found.values()];
}

export interface Region {
  posture: string;
  place: Point;
}

/** Each posture is named where it is densest and least mixed, if there is room. `room` is a label's size. */
export function regions(
  map: PoseMap,
  seen: Box,
  room: Point,
  name: (notation: string) => string,
): Region[] {
  const candidates: (Region & { weight: number })[] = [];
  for (const members of squares(map.places, seen, room[0] / 2)) {
    const byPosture = new Map<string, Point[]>();
    for (const at of members) {
      const posture = name(map.notations[at] ?? "");
      if (!byPosture.has(posture)) byPosture.set(posture, []);
      byPosture.get(posture)?.push(map.places[at]!);
    }
    for (const [posture, places] of byPosture) {
      const share = places.length / members.length;
      const mean = (axis: 0 | 1): number =>
        places.reduce((sum, place) => sum + place[axis], 0) / places.length;
      if (posture && share >= 0.4 && places.length > 1)
        candidates.push({ posture, place: [mean(0), mean(1)], weight: places.length * share });
    }
  }
  const chosen: Region[] = [];
  for (const { posture, place } of candidates.sort((a, b) => b.weight - a.weight)) {
    const clashes = (other: Region): boolean =>
      other.posture === posture ||
      (Math.abs(other.place[0] - place[0]) < room[0] &&
        Math.abs(other.place[1] - place[1]) < room[1]);
    if (!chosen.some(clashes)) chosen.push({ posture, place });
  }
  return chosen;
}

/** The indices of points that are a thumbnail's side apart. Panning keeps most of them. */
export function thinned(places: Point[], seen: Box, side: number): number[] {
  const chosen: number[] = [];
  for (const members of squares(places, seen, side)) {
    const isFree = (at: number): boolean =>
      chosen.every(
        (other) =>
          Math.max(...[0, 1].map((axis) => Math.abs(places[at]![axis]! - places[other]![axis]!))) >
          0.9 * side,
      );
    const free = members.slice(0, 12).find(isFree);
    if (free !== undefined) chosen.push(free);
  }
  return chosen;
}

export function nearest(places: Point[], [x, y]: Point, within: number): number | undefined {
  let [best, least]: [number | undefined, number] = [undefined, within ** 2];
  places.forEach((place, at) => {
    const squared = (place[0] - x) ** 2 + (place[1] - y) ** 2;
    if (squared < least) [best, least] = [at, squared];
  });
  return best;
}
