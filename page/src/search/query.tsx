/** What is searched by: a figure in its artwork, a picture's figure or a mannequin, and more examples. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Figure, Image } from "../answers";
import { cropAddress, previewAddress } from "../api";
import { useAnswer } from "../load";
import { artworkOf, like } from "../parts/card";
import { Icon } from "../parts/controls";
import { Credit, Frames, Plate } from "../parts/plate";
import { type Pose, poseOf, read, staged, written } from "../pose/body";
import { Skeleton } from "../pose/drawings";
import { EXAMPLES, href, list, route, toggled, without } from "../route";
import { SaveButton } from "../sets/saving";
import { title } from "../words";
import { Mannequin } from "./mannequin";
import { Options } from "./options";
import { BroughtPicture, PictureButton, broughtFigure } from "./picture";

function InArtwork({ id }: { id: string }): VNode {
  const { data: query } = useAnswer<Figure>(`figures/${Number(id)}`);
  const { data: image } = useAnswer<Image>(query && `images/${query.image}`);
  if (!query) return <div class="stage" />;
  const figures = image?.image === query.image ? image.figures : [];
  return (
    <>
      <div class="stage" style={{ aspectRatio: query.size.join(" / ") }}>
        <Plate src={previewAddress(query.image)} region={[0, 0, ...query.size]}>
          <Skeleton pose={poseOf(query.keypoints)} />
          <Frames
            figures={figures}
            current={figures.find(({ figure }) => figure === query.figure)}
            link={({ figure }) => ({
              href: href(like(figure)),
              label: `Search by figure ${figure}`,
            })}
          />
        </Plate>
      </div>
      <div class="label">
        <h2>{title(query)}</h2>
        <Credit of={query.artwork} />
      </div>
      <div class="row">
        <a class="button" href={artworkOf(query)}>
          Open the artwork
        </a>
        <a
          class="button"
          href={href({ ...toggled("figure", id), pose: written(staged(poseOf(query.keypoints))) })}
        >
          Change the pose
        </a>
        <SaveButton figure={query.figure} />
      </div>
    </>
  );
}

function Examples({ kind, ids }: { kind: "figure" | "not"; ids: string[] }): VNode | null {
  if (ids.length === 0) return null;
  const label = kind === "not" ? "Not like" : "Also like";
  return (
    <div class="examples" role="group" aria-label={label}>
      <h3>{label}</h3>
      {ids.map((id) => (
        <a
          key={id}
          href={href(toggled(kind, id))}
          aria-label={`Take away figure ${id}`}
          title="Take away"
        >
          <img src={cropAddress(Number(id))} alt="" />
          <Icon name="close" />
        </a>
      ))}
    </div>
  );
}

export function Query(props: { dragged?: Pose; onDrag: (pose: Pose | undefined) => void }): VNode {
  const [{ pose }, figures] = [route.value, list("figure")];
  const [posed, setPosed] = useState<string>();
  const brought = pose === posed ? undefined : broughtFigure(pose);
  return (
    <aside class="query" aria-label="Query">
      <div class="row apart">
        <a class="back" href={href(without(EXAMPLES))}>
          ← All figures
        </a>
        <PictureButton isQuiet />
      </div>
      {!pose && <InArtwork id={figures[0] ?? ""} />}
      {brought && <BroughtPicture chosen={brought} onPose={() => setPosed(pose)} />}
      {pose && !brought && <Mannequin pose={props.dragged ?? read(pose)} onDrag={props.onDrag} />}
      <Examples kind="figure" ids={pose ? figures : figures.slice(1)} />
      <Examples kind="not" ids={list("not")} />
      <Options />
    </aside>
  );
}
