/** Two figures side by side, and their skeletons laid over each other. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Figure } from "../answers";
import { address } from "../api";
import { useAnswer } from "../load";
import { Card, artworkOf } from "../parts/card";
import { Check, Empty, Missing } from "../parts/controls";
import { Credit, Plate } from "../parts/plate";
import { type Pose, aligned, bounds, mirrored, poseOf } from "../pose/body";
import { Body, Skeleton } from "../pose/drawings";
import { href, route, view } from "../route";
import { title } from "../words";

function Side({ of, kind, isFlipped }: { of: Figure; kind: string; isFlipped?: boolean }): VNode {
  const [x, y, width, height] = of.crop;
  return (
    <figure class={kind}>
      <div class={isFlipped ? "mount flipped" : "mount"}>
        <Plate
          src={address(`images/${of.image}/detail`, { x, y, width, height, side: 1000 })}
          region={of.crop}
        >
          <Skeleton pose={poseOf(of.keypoints)} kind={`skeleton ${kind}`} />
        </Plate>
      </div>
      <figcaption class="label">
        <h2>
          <a href={artworkOf(of)}>{title(of)}</a>
        </h2>
        <Credit of={of.artwork} />
      </figcaption>
    </figure>
  );
}

function Superimposed({ first, second }: { first: Pose; second: Pose }): VNode {
  const [x, y, width, height] = bounds([...first, ...second]);
  const margin = 0.15 * Math.max(width, height);
  const box = [x - margin, y - margin, width + 2 * margin, height + 2 * margin];
  return (
    <svg
      class="mount"
      viewBox={box.join(" ")}
      role="img"
      aria-label="The two skeletons superimposed"
    >
      <Body pose={first} kind="first" />
      <Body pose={second} kind="second" />
    </svg>
  );
}

function Pair({ first, second }: { first: Figure; second: Figure }): VNode {
  const [target, other] = [poseOf(first.keypoints), poseOf(second.keypoints)];
  const [plain, flipped] = [aligned(other, target), aligned(mirrored(other), target)];
  const [choice, setChoice] = useState<boolean>();
  const isFlipped = choice ?? (flipped?.gap ?? Infinity) < (plain?.gap ?? Infinity);
  const laid = isFlipped ? flipped : plain;
  return (
    <div class="pair">
      <Side of={first} kind="first" />
      <figure>
        {laid ? (
          <Superimposed first={target} second={laid.pose} />
        ) : (
          <Empty title="They share too few joints" />
        )}
        <figcaption>
          <Check label="Mirror the second" isOn={isFlipped} onChange={setChoice} />
        </figcaption>
      </figure>
      <Side of={second} kind="second" isFlipped={isFlipped} />
    </div>
  );
}

export function CompareView(): VNode {
  const { at, beside, part } = route.value;
  const first = useAnswer<Figure>(`figures/${Number(at)}`);
  const similar = useAnswer<Figure[]>("search", { figure: at, part, adapt: true, limit: 16 });
  const other = beside ?? similar.data?.[0]?.figure;
  const second = useAnswer<Figure>(other === undefined ? undefined : `figures/${Number(other)}`);
  if (similar.data?.length === 0 && !beside)
    return <Empty title="No other figure is like this one" />;
  if (!first.data || !second.data)
    return <Missing of={[first, second].find(({ error }) => error) ?? similar} />;
  return (
    <>
      <a class="back" href={href(view(undefined))}>
        ← Results
      </a>
      <Pair key={`${at} ${second.data.figure}`} first={first.data} second={second.data} />
      <h3>Compare the first with another</h3>
      <ol class="grid small" aria-label="Similar figures">
        {similar.data?.map((hit) => (
          <Card
            key={hit.figure}
            figure={hit}
            link={{ href: href({ beside: hit.figure }), label: "Compare with" }}
          />
        ))}
      </ol>
    </>
  );
}
