/** The map of a body part, beside its key and what is chosen on it. */

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Part, Placed, PoseMap } from "../answers";
import { address, send } from "../api";
import { NoFigures } from "../collection";
import { FilterBar } from "../filters/bar";
import { usePostureNames } from "../filters/tree";
import { useAnswer } from "../load";
import { Card, like } from "../parts/card";
import { Choice, Empty, Missing } from "../parts/controls";
import { Results, useListing } from "../parts/results";
import {
  EXAMPLES,
  filters,
  go,
  hasExample,
  href,
  route,
  search,
  toggled,
  view,
  without,
} from "../route";
import { NothingFound } from "../search/search";
import { SaveButton, SaveResults } from "../sets/saving";
import { act, canEdit, status } from "../site";
import { PARTS, count, number, partOf } from "../words";
import { type Colouring, byDate, byPosture } from "./colours";
import { Plane } from "./plane";

const MARKED = 48;

function PartChoice(): VNode {
  const onChange = (part: string): void => go({ part, joints: undefined });
  return (
    <Choice
      label="Part of the body"
      options={PARTS}
      value={partOf(route.value.part)}
      onChange={onChange}
    />
  );
}

function Making({ part, label }: { part: Part; label: string }): VNode {
  const mapping = status.value?.mapping;
  if (mapping?.state === "running")
    return <progress aria-label="Making the map" value={mapping.share} />;
  if (!canEdit.value) return <>The collection’s owner can make it.</>;
  return (
    <>
      {mapping?.state === "failed" && <span class="warning">It failed: {mapping.reason}. </span>}
      <button onClick={() => void act(() => send("POST", address("map", { part })))}>
        {label}
      </button>
    </>
  );
}

function Key({ map, part, colouring }: { map: PoseMap; part: Part; colouring: Colouring }): VNode {
  const nameOf = usePostureNames();
  const isSample = map.figures.length < map.total;
  return (
    <>
      <p class={isSample ? "remark" : "faint"}>
        {isSample
          ? `A sample of ${number(map.figures.length)} of ${count(map.total, "figure")}. The lasso takes them all.`
          : `${count(map.total, "figure")}.`}{" "}
        Like poses lie together; zoom in to see them.
      </p>
      <ul class="key" aria-label="Colours">
        {colouring.key.map(({ colour, posture, text }) => (
          <li>
            <span class="swatch" style={{ background: colour }} />
            {posture ? <a href={href(toggled("posture", posture))}>{nameOf(posture)}</a> : text}
          </li>
        ))}
      </ul>
      {map.later > map.total / 5 && canEdit.value && (
        <p class="faint">
          {count(map.later, "figure")} came after the map was made.{" "}
          <Making part={part} label="Make it anew" />
        </p>
      )}
    </>
  );
}

function Chosen(): VNode {
  const listing = useListing(search());
  return (
    <>
      <div class="heading">
        <h2>{hasExample() ? "Results, ringed on the map" : "In the lasso"}</h2>
        <a href={href(view(undefined))}>Show large</a>
        <a href={href(hasExample() ? without(EXAMPLES) : { area: undefined })}>Clear</a>
      </div>
      <Results
        listing={listing}
        label="Chosen figures"
        card={(hit) => (
          <Card
            key={hit.figure}
            figure={hit}
            link={{ href: href(like(hit.figure)), label: "Search by" }}
            actions={<SaveButton figure={hit.figure} />}
          />
        )}
      >
        <NothingFound />
      </Results>
    </>
  );
}

function Shown({ map, part }: { map: PoseMap; part: Part }): VNode {
  const { colour = "posture", area } = route.value;
  const colouring = useMemo(
    () => (colour === "date" ? byDate(map) : byPosture(map, part)),
    [map, colour],
  );
  const marks = useAnswer<Placed[]>(hasExample() ? "map/results" : undefined, {
    ...search(),
    limit: MARKED,
  });
  return (
    <div class="atlas">
      <Plane map={map} part={part} colours={colouring.values} marks={marks.data ?? []}>
        <PartChoice />
        <Choice
          label="Colour by"
          options={{ posture: "Posture", date: "Date" }}
          value={colour}
          onChange={(chosen) => go({ colour: chosen })}
        />
      </Plane>
      <aside aria-label="On the map">
        <Key map={map} part={part} colouring={colouring} />
        {(hasExample() || area) && <Chosen />}
      </aside>
    </div>
  );
}

export function MapView(): VNode {
  const part = partOf(route.value.part);
  // A lasso chooses among the points, and hides none.
  const loaded = useAnswer<PoseMap | null>("map", { ...filters(), area: undefined, part });
  const unmade =
    status.value?.figures === 0 ? (
      <NoFigures of={status.value} />
    ) : (
      <Empty title="This map has not been made yet">
        It lays out the figures so that like poses lie together.{" "}
        <Making part={part} label="Make the map" />
      </Empty>
    );
  return (
    <>
      <FilterBar>{(hasExample() || route.value.area) && <SaveResults />}</FilterBar>
      {loaded.data && <Shown map={loaded.data} part={part} />}
      {loaded.data === undefined && <Missing of={loaded} />}
      {loaded.data === null && (
        <div class="unmade">
          <PartChoice />
          {unmade}
        </div>
      )}
    </>
  );
}
