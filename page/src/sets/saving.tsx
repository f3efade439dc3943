/** Putting figures into a set. */

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { SavedSet } from "../answers";
import { address, send } from "../api";
import { useAnswer } from "../load";
import { Dialog, IconButton, textOf } from "../parts/controls";
import { type Parameters, encoded, hasExample, search } from "../route";
import { workingSet } from "../settings";
import { act, canEdit, tell } from "../site";
import { count } from "../words";

/** The most results that are saved at once. */
const MOST = 1000;

/** What waits for the name of its set. */
const waiting = signal<{ figure: number } | { search: Parameters } | undefined>(undefined);

export function setAddress(name: string): string {
  return `#${encoded({ show: "sets", set: name })}`;
}

export function changeSet(name: string, change: object): Promise<number> {
  return send("POST", address("sets"), { name, ...change });
}

function put(name: string, save: () => Promise<number>): void {
  void act(async () => {
    const text = `“${name}” has ${count(await save(), "figure")}.`;
    workingSet.value = name;
    tell({ text, link: { text: "Open the set", href: setAddress(name) } });
  });
}

/** The first use asks for a set; from then on it puts a figure in or takes it out. */
export function SaveButton({ figure }: { figure: number }): VNode | null {
  const { data } = useAnswer<SavedSet[]>(canEdit.value ? "sets" : undefined);
  const set = data?.find(({ name }) => name === workingSet.value);
  const isIn = set?.figures.includes(figure) ?? false;
  const toggle = (): void => {
    if (set) put(set.name, () => changeSet(set.name, { [isIn ? "remove" : "add"]: [figure] }));
    else waiting.value = { figure };
  };
  if (!canEdit.value) return null;
  return (
    <IconButton
      icon="save"
      label={set ? `Save in “${set.name}”` : "Save in a set"}
      isPressed={isIn}
      onClick={toggle}
    />
  );
}

export function SaveResults(): VNode | null {
  if (!canEdit.value) return null;
  return <button onClick={() => (waiting.value = { search: search() })}>Save as a set</button>;
}

export function SaveDialog(): VNode | null {
  const what = waiting.value;
  const { data: sets } = useAnswer<SavedSet[]>(what && "sets");
  const isSearch = what !== undefined && "search" in what;
  const { data: passing } = useAnswer<number>(
    isSearch ? "count" : undefined,
    isSearch ? what.search : {},
  );
  if (!what || (isSearch && passing === undefined)) return null;
  const save = (form: FormData): void => {
    const [name, limit] = [textOf(form, "name"), textOf(form, "limit")];
    put(name, () =>
      isSearch
        ? send("POST", address("sets/results", { ...what.search, limit }), { name })
        : changeSet(name, { add: [what.figure] }),
    );
  };
  const suggested = Math.min(passing ?? 0, hasExample() ? 20 : MOST);
  return (
    <Dialog
      title="Save in a set"
      action="Save"
      onSubmit={save}
      onClose={() => (waiting.value = undefined)}
    >
      <label>
        Name of a new or an existing set
        <input name="name" list="set-names" required maxLength={200} autocomplete="off" />
      </label>
      <datalist id="set-names">
        {sets?.map(({ name }) => (
          <option value={name} />
        ))}
      </datalist>
      {isSearch && (
        <label>
          How many, from the first (of {count(passing ?? 0, "figure")})
          <input name="limit" type="number" required min={1} max={MOST} defaultValue={suggested} />
        </label>
      )}
    </Dialog>
  );
}
