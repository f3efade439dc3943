/** Filtering by a column of the catalogue. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Value } from "../answers";
import { useAnswer } from "../load";
import { Check, Select } from "../parts/controls";
import { filters, go, list, toggled } from "../route";
import { number } from "../words";

const LISTED = 100;

export function conditionsOn(column: string): string[] {
  return list("where").filter((condition) => condition.split(/[=~]/)[0] === column);
}

/** Conditions stand on lines of their own, so a value of several lines is found by its first. */
function condition(column: string, value: string): string {
  const [first, ...rest] = value.split("\n");
  return `${column}${rest.length > 0 ? "~" : "="}${first}`;
}

export function NoCatalogue({ what }: { what: string }): VNode {
  return (
    <p class="faint">
      These figures have no {what}. A catalogue brings them:{" "}
      <code>gestus add FOLDER --metadata FILE</code>
    </p>
  );
}

export function Values({ column }: { column: string }): VNode {
  const [containing, setContaining] = useState("");
  // Values of one column add up, so those chosen must not hide the others.
  const own = conditionsOn(column);
  const where = list("where").filter((condition) => !own.includes(condition));
  const asked = { ...filters(), where: where.join("\n"), column, containing, limit: LISTED };
  const { data, error, isStale } = useAnswer<Value[]>("values", asked);
  const part = `${column}~${containing.trim()}`;
  const option = (condition: string, name: string, figures?: number): VNode => (
    <li key={condition}>
      <Check
        label={
          <>
            <span>{name}</span>
            {figures !== undefined && <span class="count">{number(figures)}</span>}
          </>
        }
        isOn={own.includes(condition)}
        onChange={() => go(toggled("where", condition))}
      />
    </li>
  );
  return (
    <>
      <input
        type="search"
        aria-label={`Find among ${column}`}
        placeholder="Find"
        value={containing}
        onInput={(event) => setContaining(event.currentTarget.value)}
      />
      {error && <p role="alert">{error}</p>}
      {data?.length === 0 &&
        (containing ? <p class="faint">Nothing has that.</p> : <NoCatalogue what="such entries" />)}
      <ul class="values" aria-busy={isStale}>
        {containing.trim() &&
          (data?.length ?? 0) > 1 &&
          option(part, `Any with “${containing.trim()}”`)}
        {data?.map(({ name, figures }) => option(condition(column, name), name, figures))}
      </ul>
      {data?.length === LISTED && (
        <p class="faint">These are the commonest. Type to find others.</p>
      )}
    </>
  );
}

export function Columns(): VNode {
  const { data } = useAnswer<{ name: string }[]>("columns");
  const [chosen, setChosen] = useState<string>();
  const column = chosen ?? data?.[0]?.name;
  if (!data) return <></>;
  if (column === undefined) return <NoCatalogue what="entries" />;
  const options = Object.fromEntries(data.map(({ name }) => [name, name]));
  return (
    <>
      <Select label="Column" options={options} value={column} onChange={setChosen} />
      <Values key={column} column={column} />
    </>
  );
}
