/** The saved sets, with their notes. */

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Figure, SavedSet } from "../answers";
import { useAnswer } from "../load";
import { Card } from "../parts/card";
import { Empty, IconButton, Missing } from "../parts/controls";
import { Downloads } from "../parts/downloads";
import { Results, useListing } from "../parts/results";
import { encoded, route } from "../route";
import { workingSet } from "../settings";
import { act, canEdit } from "../site";
import { count, number } from "../words";
import { SetActions } from "./actions";
import { changeSet, setAddress } from "./saving";

const TYPING_PAUSE = 600;

/** It is saved in any pause, and on leaving it or the view. */
function Note(props: {
  label: string;
  saved: string;
  save: (note: string) => Promise<unknown>;
}): VNode {
  const [typed, setTyped] = useState<string>();
  const pending = useRef<{ timer?: number; note?: string }>({}).current;
  const flush = (): void => {
    const { timer, note } = pending;
    clearTimeout(timer);
    pending.note = undefined;
    if (note !== undefined) void act(() => props.save(note));
  };
  useEffect(() => {
    const warn = (event: Event): unknown =>
      pending.note !== undefined && (flush(), event.preventDefault());
    addEventListener("beforeunload", warn);
    return () => {
      removeEventListener("beforeunload", warn);
      flush();
    };
  }, []);
  if (!canEdit.value) return <p class="note">{props.saved}</p>;
  return (
    <textarea
      class="note"
      aria-label={props.label}
      placeholder="Add a note"
      maxLength={10_000}
      value={typed ?? props.saved}
      onBlur={flush}
      onInput={({ currentTarget: { value } }) => {
        setTyped(value);
        clearTimeout(pending.timer);
        Object.assign(pending, { note: value, timer: setTimeout(flush, TYPING_PAUSE) });
      }}
    />
  );
}

function Members({ set }: { set: SavedSet }): VNode {
  const { name } = set;
  const listing = useListing({ set: name });
  const card = (member: Figure): VNode => {
    const { figure } = member;
    const remove = (): void => void act(() => changeSet(name, { remove: [figure] }));
    return (
      <Card
        key={figure}
        figure={member}
        link={{ href: `#figure=${figure}`, label: "Search by" }}
        actions={
          canEdit.value && <IconButton icon="close" label="Take out of the set" onClick={remove} />
        }
      >
        <Note
          label={`Note on figure ${figure}`}
          saved={set.notes[figure] ?? ""}
          save={(note) => changeSet(name, { notes: { [figure]: note } })}
        />
      </Card>
    );
  };
  return (
    <Results listing={listing} label="Figures of the set" card={card}>
      <Empty title="This set is empty">
        <a href="#">Search</a>, and press the bookmark on a figure to put it here.
      </Empty>
    </Results>
  );
}

function OneSet({ set }: { set: SavedSet }): VNode {
  const { name } = set;
  // Once it has been renamed or deleted, its figures cannot be asked for.
  const [isGone, setGone] = useState(false);
  useEffect(() => void (workingSet.value = name), []);
  return (
    <section aria-label={name}>
      <div class="heading">
        <h2>{name}</h2>
        <span class="faint">{count(set.figures.length, "figure")}</span>
      </div>
      <div class="row">
        <Downloads name={name} of={{ set: name }} />
        <a class="button" href={`#${encoded({ show: "time", set: name })}`}>
          Through time
        </a>
        {set.figures.length > 0 && (
          <a class="button" href={`#figure=${set.figures.slice(0, 200).join()}`}>
            Find more like these
          </a>
        )}
        {canEdit.value && <SetActions name={name} onGone={() => setGone(true)} />}
      </div>
      <Note label="Note on the set" saved={set.note} save={(note) => changeSet(name, { note })} />
      {!isGone && <Members set={set} />}
    </section>
  );
}

export function SetsView(): VNode {
  const loaded = useAnswer<SavedSet[]>("sets");
  const sets = loaded.data;
  if (!sets) return <Missing of={loaded} />;
  const named = (wanted: string | undefined): SavedSet | undefined =>
    sets.find(({ name }) => name === wanted);
  const current = route.value.set ? named(route.value.set) : (named(workingSet.value) ?? sets[0]);
  if (sets.length === 0) {
    return (
      <Empty title="No set has been saved yet">
        {canEdit.value && (
          <>
            <a href="#">Search</a>, and press the bookmark on a figure, or “Save as a set” above the
            results.
          </>
        )}
      </Empty>
    );
  }
  return (
    <div class="beside narrow">
      <nav class="set-list" aria-label="Sets">
        {sets.map(({ name, figures }) => (
          <a href={setAddress(name)} aria-current={name === current?.name && "page"}>
            <span>{name}</span>
            <span class="count">{number(figures.length)}</span>
          </a>
        ))}
      </nav>
      {current ? (
        <OneSet key={current.name} set={current} />
      ) : (
        <Empty title="There is no such set">Choose one of the others.</Empty>
      )}
    </div>
  );
}
