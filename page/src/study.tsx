/** What the participants of `gestus study` see. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Messages } from "./app";
import { address, send } from "./api";
import { useAnswer } from "./load";
import { Choice, Empty, Missing } from "./parts/controls";
import { participant } from "./settings";
import { tell } from "./site";
import { sentence } from "./words";

const VOTES = { relevant: "Relevant", indifferent: "Indifferent", irrelevant: "Irrelevant" };

interface Sheet {
  query: number;
  results: [number, string | null][];
}

let queue = Promise.resolve();

function Sheets({ sheets }: { sheets: Sheet[] }): VNode {
  const [votes, setVotes] = useState(new Map(sheets.flatMap(({ results }) => results)));
  const open = ({ results }: Sheet): number => results.filter(([own]) => !votes.get(own)).length;
  const [at, setAt] = useState([...sheets.map(open), 1].findIndex(Boolean));
  const sheet = sheets[at];
  const turn = (to: number): void => {
    setAt(to);
    scrollTo(0, 0);
  };
  const cast = (result: number, vote: string): void => {
    const show = (value: string | null): void => setVotes((now) => new Map(now).set(result, value));
    show(vote);
    const ballot = { participant: participant.value, result, vote };
    queue = queue
      .then(() => send<void>("POST", address("votes"), ballot))
      .catch((error: unknown) => {
        show(null);
        tell({ text: `The vote was not saved. ${sentence(error)}`, isError: true });
      });
  };
  if (!sheet) {
    const next = (): void => {
      localStorage.removeItem("participant");
      void queue.then(() => location.reload());
    };
    return (
      <Empty title="Thank you">
        Your votes are saved. <button onClick={() => turn(0)}>Look through them again</button>
        <button onClick={next}>Start for another participant</button>
      </Empty>
    );
  }
  return (
    <div class="beside">
      <aside class="query" aria-label="Query">
        <h2>
          Query {at + 1} of {sheets.length}
        </h2>
        <img src={address(`pictures/${sheet.query}`)} alt="The query figure" />
        <p>
          Someone searches for figures that are posed like this one. Judge the figure in the middle
          of each picture by its pose alone, not by its subject or style. Choose “Indifferent” if it
          is neither clearly alike nor clearly different. The order means nothing.
        </p>
        <div class="row">
          <button disabled={at === 0} onClick={() => turn(at - 1)}>
            Back
          </button>
          <button class="primary" disabled={open(sheet) > 0} onClick={() => turn(at + 1)}>
            Next
          </button>
          <span class="faint">{open(sheet)} left to judge</span>
        </div>
      </aside>
      <ol class="grid" aria-label="Results">
        {sheet.results.map(([result], place) => (
          <li key={result} class="card">
            <img class="mount" src={address(`pictures/${result}`)} alt={`Result ${place + 1}`} />
            <Choice
              label={`Result ${place + 1} is`}
              options={VOTES}
              value={votes.get(result) ?? undefined}
              onChange={(vote) => cast(result, vote)}
            />
          </li>
        ))}
      </ol>
    </div>
  );
}

export function Study(): VNode {
  const loaded = useAnswer<Sheet[]>("sheets", { participant: participant.value });
  return (
    <>
      <header class="masthead">
        <h1>Gestus</h1>
        <span class="faint">A study of search by pose</span>
      </header>
      <main class="view-study">
        {loaded.data ? <Sheets sheets={loaded.data} /> : <Missing of={loaded} />}
      </main>
      <Messages />
    </>
  );
}
