/** The postures as Iconclass orders them, with pictograms and counts. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Posture } from "../answers";
import { useAnswer } from "../load";
import { Missing } from "../parts/controls";
import { Pictogram } from "../pose/drawings";
import type { Parameters } from "../route";
import { capital, number, postureName } from "../words";

/** The postures of the whole figure, which most readers want. */
const OPEN_AT_FIRST = "31A23";

export function usePostureNames(isNeeded = true): (posture: string) => string {
  const { data } = useAnswer<Posture[]>(isNeeded ? "postures" : undefined);
  return (posture) =>
    capital(postureName(data?.find((own) => own.posture === posture) ?? { posture, name: null }));
}

function isBelow(child: string, { posture, own }: Posture): boolean {
  return !own && child !== posture && child.startsWith(posture);
}

interface Props {
  /** The filters whose figures are counted. */
  among?: Parameters;
  chosen?: string[];
  onChoose: (posture: Posture) => void;
}

function Branches(props: Props & { postures: Posture[]; isFlat: boolean }): VNode {
  const { postures, chosen = [], isFlat } = props;
  const [opened, setOpened] = useState<Record<string, boolean>>({});
  const tops = postures.filter(
    ({ posture }) => isFlat || !postures.some((other) => isBelow(posture, other)),
  );
  const branch = (own: Posture): VNode => {
    const { posture, figures } = own;
    const below = isFlat ? [] : postures.filter((other) => isBelow(other.posture, own));
    const isOpen =
      opened[posture] ?? (posture === OPEN_AT_FIRST || chosen.some((one) => isBelow(one, own)));
    return (
      <li key={posture}>
        <div class="branch">
          {below.length > 0 && (
            <button
              class="fold"
              aria-expanded={isOpen}
              aria-label={`Kinds of ${postureName(own)}`}
              onClick={() => setOpened({ ...opened, [posture]: !isOpen })}
            />
          )}
          <button
            class="posture"
            aria-pressed={chosen.includes(posture)}
            onClick={() => props.onChoose(own)}
          >
            <Pictogram keypoints={own.keypoints} />
            <span>
              {capital(postureName(own))} <small>{own.own ? "your own" : posture}</small>
            </span>
            <span class="count">{number(figures)}</span>
          </button>
        </div>
        {isOpen && below.length > 0 && <Branches {...props} postures={below} />}
      </li>
    );
  };
  return <ul>{tops.toSorted((a, b) => Number(b.own) - Number(a.own)).map(branch)}</ul>;
}

export function PostureTree(props: Props): VNode {
  const loaded = useAnswer<Posture[]>("postures", props.among);
  const [typed, setTyped] = useState("");
  const wanted = typed.trim().toLowerCase();
  const postures = loaded.data?.filter(({ name, posture }) =>
    `${posture} ${name ?? ""}`.toLowerCase().includes(wanted),
  );
  return (
    <>
      <input
        type="search"
        aria-label="Find a posture"
        placeholder="Find a posture or notation"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <div class="tree">
        {postures ? (
          <Branches {...props} postures={postures} isFlat={wanted !== ""} />
        ) : (
          <Missing of={loaded} />
        )}
        {postures?.length === 0 && <p class="faint">No posture has that name.</p>}
      </div>
    </>
  );
}
