/** The filters, and those that are set. */

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { useAnswer } from "../load";
import { Icon, Menu } from "../parts/controls";
import { type Changes, FILTERS, filters, go, href, list, route, toggled, without } from "../route";
import { count } from "../words";
import { Dates, span } from "./dates";
import { PostureTree, usePostureNames } from "./tree";
import { Columns, Values, conditionsOn } from "./values";

const TYPING_PAUSE = 300;

function Words(): VNode {
  const { text = "" } = route.value;
  const [typed, setTyped] = useState(text);
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => setTyped((now) => (now.trim() === text ? now : text)), [text]);
  useEffect(() => {
    const take = (): void => go({ text: typed.trim() }, text ? "replace" : "push");
    const timer = typed.trim() === text ? undefined : setTimeout(take, TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== "/" || (event.target as Element).matches("input, textarea")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);
  return (
    <input
      ref={input}
      type="search"
      aria-label="Words in the catalogue"
      placeholder="Words in the catalogue"
      value={typed}
      onInput={(event) => setTyped(event.currentTarget.value)}
    />
  );
}

function Chips(): VNode | null {
  const [{ from, to, set, area }, nameOf] = [
    route.value,
    usePostureNames(Boolean(route.value.posture)),
  ];
  const chips: [string, Changes][] = [
    ...list("posture").map((own): [string, Changes] => [nameOf(own), toggled("posture", own)]),
    ...list("where").map((own): [string, Changes] => [
      own.replace(/[=~]/, ": "),
      toggled("where", own),
    ]),
  ];
  if (from ?? to) chips.push([span(from, to), without(["from", "to"])]);
  if (set) chips.push([`Set: ${set}`, { set: undefined }]);
  if (area) chips.push(["An area of the map", { area: undefined }]);
  if (chips.length === 0) return null;
  return (
    <div class="chips" role="group" aria-label="Filters that are set">
      {chips.map(([name, changes]) => (
        <a href={href(changes)} aria-label={`Take away ${name}`}>
          <span>{name}</span>
          <Icon name="close" />
        </a>
      ))}
      {chips.length > 1 && (
        <a class="quiet" href={href(without(FILTERS))}>
          Clear all
        </a>
      )}
    </div>
  );
}

/** What sticks below the bar needs its height. */
function tellHeight(bar: HTMLElement | null): () => void {
  const tell = (): void => document.body.style.setProperty("--filters", `${bar?.offsetHeight}px`);
  const watcher = new ResizeObserver(tell);
  if (bar) watcher.observe(bar);
  return () => watcher.disconnect();
}

/** Its children are the view's own tools. */
export function FilterBar({ children }: { children?: ComponentChildren }): VNode {
  const { from, to, posture } = route.value;
  const passing = useAnswer<number>(
    FILTERS.some((key) => route.value[key]) ? "count" : undefined,
    filters(),
  );
  const artists = conditionsOn("artist").length;
  return (
    <div class="filters row" role="search" ref={tellHeight}>
      <Words />
      <Menu label="Posture" isActive={Boolean(posture)}>
        {(close) => (
          <PostureTree
            among={filters()}
            chosen={list("posture")}
            onChoose={(chosen) => {
              go(toggled("posture", chosen.posture));
              close();
            }}
          />
        )}
      </Menu>
      <Menu label="Artist" isActive={artists > 0}>
        {() => <Values column="artist" />}
      </Menu>
      <Menu label="Date" isActive={Boolean(from ?? to)}>
        {(close) => <Dates close={close} />}
      </Menu>
      <Menu label="More" isActive={list("where").length > artists}>
        {() => <Columns />}
      </Menu>
      <Chips />
      <span class="passing" role="status">
        {passing.data !== undefined && count(passing.data, "figure")}
      </span>
      {children}
    </div>
  );
}
