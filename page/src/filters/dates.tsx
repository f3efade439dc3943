/** Filtering by years. */

import type { VNode } from "preact";
import type { Timeline } from "../answers";
import { useAnswer } from "../load";
import { textOf } from "../parts/controls";
import { filters, go, route } from "../route";
import { number, year } from "../words";
import { NoCatalogue } from "./values";

export function span(from: string | number | undefined, to: string | number | undefined): string {
  if (to === undefined) return `From ${year(Number(from))}`;
  return from === undefined
    ? `Until ${year(Number(to))}`
    : `${year(Number(from))}–${year(Number(to))}`;
}

export function Dates({ close }: { close: () => void }): VNode {
  const { data } = useAnswer<Timeline>("timeline", {
    ...filters(),
    from: undefined,
    to: undefined,
  });
  const most = Math.max(...(data?.periods.map(({ figures }) => figures) ?? []));
  const take = (from: string | number, to: string | number): void => {
    go({ from, to });
    close();
  };
  return (
    <>
      <form
        class="row years"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          take(textOf(form, "from"), textOf(form, "to"));
        }}
      >
        {(["from", "to"] as const).map((name) => (
          <label>
            {name === "from" ? "From" : "To"}{" "}
            <input
              type="number"
              name={name}
              min={-99999}
              max={9999}
              defaultValue={route.value[name]}
            />
          </label>
        ))}
        <button>Apply</button>
      </form>
      {data?.periods.length === 0 && <NoCatalogue what="dates" />}
      <ul class="values">
        {data?.periods.map(({ from, figures }) => (
          <li>
            <button class="period" onClick={() => take(from, from + data.length - 1)}>
              <span>{span(from, from + data.length - 1)}</span>
              <span class="bar" style={{ width: `${(45 * figures) / most}%` }} />
              <span class="count">{number(figures)}</span>
            </button>
          </li>
        ))}
      </ul>
    </>
  );
}
