/** A search's figures, loaded as the reader scrolls. */

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Figure } from "../answers";
import { type Loaded, ask, useLoaded } from "../load";
import { type Parameters, encoded } from "../route";
import { Missing } from "./controls";
import { ARROWS } from "./zoom";

const PAGE = 48;

/** How far the reader has got with each search, for Back. */
const reached = new Map<string, { pages: number; scroll: number }>();

export interface Listing extends Loaded<{ query: string; figures: Figure[]; hasMore: boolean }> {
  more: () => void;
}

export function useListing(search: Parameters): Listing {
  const [query, redraw] = [encoded(search), useState(0)[1]];
  const { pages, scroll } = reached.get(query) ?? { pages: 1, scroll: 0 };
  const loaded = useLoaded(`${pages} ${query}`, async () => {
    const page = (at: number): Promise<Figure[]> =>
      ask("search", { ...search, offset: at * PAGE, limit: PAGE });
    const all = await Promise.all(Array.from({ length: pages }, (_, at) => page(at)));
    // The index is approximate, so two pages can overlap.
    const figures = [...new Map(all.flat().map((hit) => [hit.figure, hit])).values()];
    return { query, figures, hasMore: all.at(-1)?.length === PAGE };
  });
  const more = (): void => {
    if (loaded.isStale) return;
    reached.set(query, { pages: pages + 1, scroll });
    redraw((turn) => turn + 1);
  };
  return { ...loaded, more, isStale: loaded.isStale && loaded.data?.query !== query };
}

/** Returns the window to where it was when it last showed these results. */
export function useKeptScroll({ data, isStale }: Listing): void {
  useLayoutEffect(() => {
    if (!data || isStale) return;
    const state = (): { pages: number; scroll: number } =>
      reached.get(data.query) ?? { pages: 1, scroll: 0 };
    const keep = (): unknown => reached.set(data.query, { ...state(), scroll: scrollY });
    scrollTo(0, state().scroll);
    addEventListener("scroll", keep);
    return () => removeEventListener("scroll", keep);
  }, [data?.query, isStale]);
}

/** The arrow keys go from picture to picture. */
function walk(event: KeyboardEvent): void {
  const [way, grid] = [ARROWS[event.key], event.currentTarget as HTMLElement];
  const mounts = [...grid.querySelectorAll<HTMLElement>(".mount")];
  const at = mounts.indexOf(event.target as HTMLElement);
  if (!way || at < 0 || event.altKey || event.metaKey) return;
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  event.preventDefault();
  mounts[at + way[0] + columns * way[1]]?.focus();
}

export function Results(props: {
  listing: Listing;
  label: string;
  card: (figure: Figure) => VNode;
  /** For when nothing is found. */
  children: ComponentChildren;
}): VNode {
  const { data, isStale, more } = props.listing;
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!end.current || !data?.hasMore) return;
    const watcher = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && more(),
      { rootMargin: "700px" },
    );
    watcher.observe(end.current);
    return () => watcher.disconnect();
  }, [data]);
  if (!data) return <Missing of={props.listing} />;
  if (data.figures.length === 0) return <>{props.children}</>;
  return (
    <>
      <ol class="grid" aria-label={props.label} aria-busy={isStale} onKeyDown={walk}>
        {data.figures.map(props.card)}
      </ol>
      <div class="end" ref={end} />
    </>
  );
}
