/** Postures through time. */

import type { VNode } from "preact";
import type { Posture, Timeline } from "../answers";
import { address, send } from "../api";
import { FilterBar } from "../filters/bar";
import { PostureTree, usePostureNames } from "../filters/tree";
import { useAnswer } from "../load";
import { Card } from "../parts/card";
import { Empty, Missing, Select } from "../parts/controls";
import { useListing } from "../parts/results";
import {
  type Changes,
  EXAMPLES,
  filters,
  go,
  hasExample,
  href,
  list,
  route,
  search,
  view,
  without,
} from "../route";
import { language } from "../settings";
import { act, canEdit } from "../site";
import { count, number, percent } from "../words";
import { Chart } from "./chart";

const LANGUAGES = { en: "English", de: "Deutsch", fr: "Français", it: "Italiano" };
const PERIODS = {
  "": "Automatic",
  10: "10 years",
  25: "25 years",
  50: "50 years",
  100: "100 years",
};
const BEST = { 20: "20", 50: "50", 100: "100", 250: "250", 1000: "1,000" };
const SHOWN = 12;

/** Without an example, these filters say what is counted, and the others among what. */
const NO_SUBJECT = without(["posture", "set", "area"]);

function Sample({ of }: { of: Timeline }): VNode {
  const sum = (key: "figures" | "images" | "matching"): number =>
    of.periods.reduce((total, period) => total + period[key], 0);
  return (
    <p class="faint">
      {number(sum("matching"))} of {count(sum("figures"), "dated figure")} (
      {percent(sum("matching") / sum("figures"))}) in {count(sum("images"), "image")}.{" "}
      {of.undated.figures > 0 &&
        `Left out for want of a close date: ${count(of.undated.figures, "figure")}. `}
      A figure counts for the middle of its artwork’s years. The lines are 95% intervals, which take
      the figures as independent and their postures as rightly recognised.
    </p>
  );
}

function Instances(): VNode {
  const figures = useListing(search()).data?.figures.slice(0, SHOWN) ?? [];
  return (
    <>
      <div class="heading">
        <h3>Among them</h3>
        <a href={href(view(undefined))}>Show all</a>
      </div>
      <ol class="grid small" aria-label="Some of the figures">
        {figures.map((figure) => (
          <Card key={figure.figure} figure={figure} />
        ))}
      </ol>
    </>
  );
}

function ForgetPosture({ name }: { name: string }): VNode | null {
  const { data } = useAnswer<Posture[]>("postures");
  if (!canEdit.value || !data?.some(({ own, posture }) => own && posture === name)) return null;
  const forget = async (): Promise<void> => {
    if (!confirm(`Delete the posture “${name}”? Its figures and its set stay.`)) return;
    await send("DELETE", address("postures", { name }));
    go({ posture: undefined }, "replace");
  };
  return <button onClick={() => void act(forget)}>Delete this posture</button>;
}

function Shares(): VNode {
  const { posture, set, area, period, best = "100" } = route.value;
  const nameOf = usePostureNames();
  const subject = hasExample()
    ? { ...search(), limit: best }
    : { ...filters(), ...NO_SUBJECT, of_posture: posture, of_set: set, of_area: area };
  const loaded = useAnswer<Timeline>("timeline", { ...subject, period });
  const names = [...list("posture").map(nameOf), set && `“${set}”`, area && "An area of the map"];
  const timeline = loaded.data;
  return (
    <>
      <div class="heading">
        <h2>
          {hasExample()
            ? `The ${number(Number(best))} best results of the search`
            : names.filter(Boolean).join(" and ")}
        </h2>
        {hasExample() && (
          <Select
            label="Results"
            options={BEST}
            value={best}
            onChange={(chosen) => go({ best: chosen })}
          />
        )}
        <Select
          label="Period"
          options={PERIODS}
          value={period}
          onChange={(chosen) => go({ period: chosen })}
        />
        {posture && <ForgetPosture name={posture} />}
      </div>
      {!timeline && <Missing of={loaded} />}
      {timeline?.periods.length === 0 && (
        <Empty title="These figures have no dates">
          A catalogue with a column of dates brings them:{" "}
          <code>gestus add FOLDER --metadata FILE</code>
        </Empty>
      )}
      {timeline && timeline.periods.length > 0 && (
        <div aria-busy={loaded.isStale}>
          <Chart of={timeline} />
          <Sample of={timeline} />
        </div>
      )}
      <Instances />
    </>
  );
}

export function TimeView(): VNode {
  const { posture, set, area } = route.value;
  const only = (chosen: Posture): Changes => ({
    ...without(EXAMPLES),
    ...NO_SUBJECT,
    posture: chosen.posture,
  });
  return (
    <>
      <FilterBar />
      <div class="beside">
        <aside class="postures" aria-label="Postures">
          <PostureTree
            among={{ ...filters(), ...NO_SUBJECT }}
            chosen={hasExample() ? [] : list("posture")}
            onChoose={(chosen) => go(only(chosen))}
          />
          <Select
            label="Names in"
            options={LANGUAGES}
            value={language.value}
            onChange={(chosen) => (language.value = chosen)}
          />
        </aside>
        <section aria-label="Shares by period">
          {hasExample() || (posture ?? set ?? area) ? (
            <Shares />
          ) : (
            <Empty title="When was a posture common?">
              Choose one from the list to see its share of the figures in each period. A search, a
              set or an area of the map can be followed through time as well.
            </Empty>
          )}
        </section>
      </div>
    </>
  );
}
