const Z = 1.959964;

/** Wilson's 95% interval for a share. */
export function wilson(matching: number, all: number): [number, number] {
  const centre = (matching + Z ** 2 / 2) / (all + Z ** 2);
  const half = (Z / (all + Z ** 2)) * Math.sqrt((matching * (all - matching)) / all + Z ** 2 / 4);
  return [Math.max(0, centre - half), Math.min(1, centre + half)];
}
