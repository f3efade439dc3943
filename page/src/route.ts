/** The view is in the address, so that Back works and any view can be shared. */

import { signal } from "@preact/signals";

export type Parameters = Record<string, string | number | boolean | undefined>;

/** These two kinds have the names that the HTTP interface gives them. */
export const EXAMPLES = ["figure", "pose", "not"] as const;
const COMPARISON = ["part", "joints", "view", "method", "mirror", "other_artworks"] as const;
export const FILTERS = ["text", "posture", "where", "from", "to", "set", "area"] as const;

/** These end with their view. */
const LOCAL = ["show", "image", "at", "beside", "colour", "period", "best"] as const;

const KEYS = [...LOCAL, ...EXAMPLES, ...COMPARISON, ...FILTERS] as const;
export type Key = (typeof KEYS)[number];
export type Route = Partial<Record<Key, string>>;
export type Changes = Partial<Record<Key, string | number | undefined>>;

export const route = signal<Route>({});

export function readRoute(): void {
  const given = [...new URLSearchParams(location.hash.slice(1))];
  const known = given.filter(([key, value]) => value && KEYS.includes(key as Key));
  route.value = Object.fromEntries(known);
}

export function encoded(parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  const query = new URLSearchParams(given.map(([key, value]) => [key, String(value)]));
  return query.toString().replaceAll("%2C", ",");
}

function only(keys: readonly Key[], from: Changes): Changes {
  return Object.fromEntries(keys.map((key) => [key, from[key]]));
}

/** The changes that take these keys out. */
export function without(keys: readonly Key[]): Changes {
  return only(keys, {});
}

export function filters(): Changes {
  return only(FILTERS, route.value);
}

/** The search with its filters, as the HTTP interface takes it. */
export function search(changes: Changes = {}): Parameters {
  const asked = only([...EXAMPLES, ...COMPARISON, ...FILTERS], { ...route.value, ...changes });
  return { ...asked, adapt: asked.figure || asked.pose ? true : undefined };
}

export function hasExample(): boolean {
  return Boolean(route.value.figure ?? route.value.pose);
}

/** The address of this view with some changes. */
export function href(changes: Changes): string {
  return `#${encoded(only(KEYS, { ...route.value, ...changes }))}`;
}

/** The changes that lead to another view, with the same search. */
export function view(show: string | undefined, changes: Changes = {}): Changes {
  return { ...without(LOCAL), show, ...changes };
}

export function go(changes: Changes, how: "push" | "replace" = "push"): void {
  const to = href(changes);
  if (to !== href({})) history[`${how}State`](null, "", to);
  readRoute();
}

const SEPARATORS = { figure: ",", not: ",", joints: ",", posture: "\n", where: "\n" };
export type ListKey = keyof typeof SEPARATORS;

export function list(key: ListKey): string[] {
  return route.value[key]?.split(SEPARATORS[key]) ?? [];
}

/** The change that puts an item into a list, or takes it out. */
export function toggled(key: ListKey, item: string | number): Changes {
  const others = list(key).filter((other) => other !== String(item));
  if (others.length === list(key).length) others.push(String(item));
  return { [key]: others.join(SEPARATORS[key]) };
}
