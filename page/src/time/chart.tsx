/** A share per period, as bars. */

import type { VNode } from "preact";
import type { Period, Timeline } from "../answers";
import { span } from "../filters/dates";
import { href, view } from "../route";
import { count, number, percent, year } from "../words";
import { wilson } from "./interval";

/** A sample below this is drawn pale. */
const FEW = 20;

export function Chart({ of: { periods, length } }: { of: Timeline }): VNode {
  const share = ({ matching, figures }: Period): number => matching / figures;
  const upper = ({ matching, figures }: Period): number => wilson(matching, figures)[1];
  // A period with a handful of figures must not flatten the others.
  const solid = periods.filter(({ figures }) => figures >= FEW);
  const top = Math.max(...(solid.length > 0 ? solid : periods).map(upper), ...periods.map(share));
  const height = (value: number): string => `${100 * Math.min(1, value / top)}%`;

  const column = (period: Period, at: number): VNode => {
    const { from, figures, images, matching } = period;
    const [[low, high], to] = [wilson(matching, figures), from + length - 1];
    const about = `${span(from, to)}: ${number(matching)} of ${count(figures, "figure")} in ${count(images, "image")}, ${percent(share(period))} (${percent(low)} to ${percent(high)})`;
    const follows = at === 0 || periods[at - 1]?.from === from - length;
    return (
      <li key={from} class={`${figures < FEW ? "few" : ""} ${follows ? "" : "gap"}`}>
        <a href={href(view(undefined, { from, to }))} title={about}>
          <span class="column">
            <span class="bar" style={{ height: height(share(period)) }} />
            <span
              class="interval"
              style={{ bottom: height(low), top: `calc(100% - ${height(high)})` }}
            />
          </span>
          <span class="when">{year(from)}</span>
          <span class="share">{percent(share(period))}</span>
          <span class="count">
            {number(matching)} of <wbr />
            {number(figures)}
          </span>
        </a>
      </li>
    );
  };
  return (
    <ol class="chart" aria-label={`Share of the figures, by ${length} years`}>
      {periods.map(column)}
    </ol>
  );
}
