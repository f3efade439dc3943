/** What the collection holds, how indexing is going, and which files failed. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Status } from "./answers";
import { Empty } from "./parts/controls";
import { download } from "./parts/downloads";
import { href, view } from "./route";
import { status } from "./site";
import { count, number } from "./words";

const LISTED = 200;

export function progress(indexing: Status["indexing"]): string {
  if (indexing.state !== "running") return "getting ready";
  return `indexing ${number(indexing.done)} of ${number(indexing.total)}`;
}

/** What stands in the place of figures while there are none. */
export function NoFigures({ of: { images, indexing } }: { of: Status }): VNode {
  if (indexing.state !== "idle") {
    return <Empty title="Looking for figures">They appear here as they are found.</Empty>;
  }
  return (
    <Empty title={images ? "No figure was found" : "The collection is empty"}>
      {images > 0 && (
        <>
          <a href={href(view("artwork", { image: 1 }))}>Open a picture</a> to mark a figure
          yourself.{" "}
        </>
      )}
      To add pictures, start Gestus with their folder: <code>gestus open FOLDER</code>.
    </Empty>
  );
}

function Failures({ failed }: Pick<Status, "failed">): VNode {
  const [listed, setListed] = useState(LISTED);
  return (
    <section>
      <h3>{count(failed.length, "file")} could not be read</h3>
      <p class="faint">Mend or replace them, and add their folder again.</p>
      <table class="failures">
        <thead>
          <tr>
            <th>File</th>
            <th>Reason</th>
          </tr>
        </thead>
        <tbody>
          {failed.slice(0, listed).map(({ source, reason }) => (
            <tr>
              <td>{source}</td>
              <td>{reason}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {failed.length > listed && (
        <button onClick={() => setListed(listed + 5 * LISTED)}>List more</button>
      )}
    </section>
  );
}

export function CollectionView(): VNode {
  if (!status.value) return <></>;
  const { figures, images, indexing, failed, corrected, can_edit } = status.value;
  return (
    <div class="prose">
      <h2>
        {count(figures, "figure")} in {count(images, "image")}
      </h2>
      {indexing.state !== "idle" && (
        <p>
          <progress
            aria-label="Indexing"
            {...(indexing.state === "running" && { value: indexing.done, max: indexing.total })}
          />{" "}
          Gestus is {progress(indexing)}. You can search meanwhile.
        </p>
      )}
      {!can_edit && <p>You can search and export here. Changes take the owner’s link.</p>}
      {failed.length > 0 ? <Failures failed={failed} /> : <p>No file has failed.</p>}
      <section>
        <h3>Corrections</h3>
        {corrected === 0 ? (
          <p>There are none yet. Open an artwork to correct a skeleton or add a figure.</p>
        ) : (
          <>
            <p>{count(corrected, "image")} with corrections or imported ground truth.</p>
            <button onClick={() => download({ format: "coco", corrected: true }, "corrections")}>
              Export as training data
            </button>
          </>
        )}
      </section>
      <p class="faint">
        For programs: <a href="/api/openapi.json">the HTTP interface</a>. The page’s libraries have
        their own <a href="/licences.txt">licences</a>.
      </p>
    </div>
  );
}
