/** The search: a query beside its results, or all figures. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Figure } from "../answers";
import { NoFigures } from "../collection";
import { FilterBar } from "../filters/bar";
import { Card } from "../parts/card";
import { Empty, IconButton } from "../parts/controls";
import { Downloads } from "../parts/downloads";
import { Results, useKeptScroll, useListing } from "../parts/results";
import { type Pose, STANDING, written } from "../pose/body";
import {
  FILTERS,
  go,
  hasExample,
  href,
  list,
  route,
  search,
  toggled,
  view,
  without,
} from "../route";
import { SaveButton, SaveResults } from "../sets/saving";
import { status } from "../site";
import { PictureButton } from "./picture";
import { Query } from "./query";

/** So many of a search's results are exported. */
const EXPORTED = 100;

function Actions({ figure }: Pick<Figure, "figure">): VNode {
  const [first] = list("figure");
  return (
    <>
      {hasExample() && (
        <>
          <IconButton
            icon="plus"
            label="More like this"
            onClick={() => go(toggled("figure", figure))}
          />
          <IconButton
            icon="minus"
            label="Not like this"
            onClick={() => go(toggled("not", figure))}
          />
        </>
      )}
      {first && (
        <IconButton
          icon="compare"
          label="Compare with the query"
          onClick={() => go(view("compare", { at: first, beside: figure }))}
        />
      )}
      <SaveButton figure={figure} />
    </>
  );
}

export function NothingFound(): VNode {
  if (status.value?.figures === 0) return <NoFigures of={status.value} />;
  if (!FILTERS.some((key) => route.value[key])) {
    return <Empty title="No figure matches">Try another part of the body, or fewer joints.</Empty>;
  }
  return (
    <Empty title="No figure passes these filters">
      Take one away above, or <a href={href(without(FILTERS))}>clear them all</a>.
    </Empty>
  );
}

function Invitation(): VNode {
  return (
    <div class="invitation">
      <h2>Click a figure to see who else is posed like it.</h2>
      <div class="row">
        <PictureButton />
        <a class="button" href={href({ pose: written(STANDING) })}>
          Pose a mannequin
        </a>
      </div>
    </div>
  );
}

export function SearchView(): VNode {
  // A mannequin in mid-drag is searched by, but is not yet in the address.
  const [dragged, setDragged] = useState<Pose>();
  const listing = useListing(search(dragged && { pose: written(dragged) }));
  useKeptScroll(listing);
  const figures = listing.data?.figures ?? [];
  const best = figures.slice(0, EXPORTED).map(({ figure }) => figure);
  return (
    <>
      <FilterBar>
        {figures.length > 0 && <SaveResults />}
        {figures.length > 0 && (
          <Downloads
            name="figures"
            of={hasExample() ? { ids: best.join() } : undefined}
            hint={hasExample() ? `The best ${best.length} results` : "All that pass the filters"}
          />
        )}
      </FilterBar>
      <div class={hasExample() ? "beside" : ""}>
        {hasExample() && <Query dragged={dragged} onDrag={setDragged} />}
        <section aria-label="Results">
          {!hasExample() && status.value?.figures !== 0 && <Invitation />}
          {figures[0]?.adapted && (
            <p class="remark">
              These are compared by the directions of their limbs in the picture, so they are seen
              from the same side.
            </p>
          )}
          <Results
            listing={listing}
            label="Figures"
            card={(hit) => (
              <Card key={hit.figure} figure={hit} actions={<Actions figure={hit.figure} />} />
            )}
          >
            <NothingFound />
          </Results>
        </section>
      </div>
    </>
  );
}
