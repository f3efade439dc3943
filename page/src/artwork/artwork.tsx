/** One image with its figures and its metadata. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Figure, Image } from "../answers";
import { previewAddress } from "../api";
import { useAnswer } from "../load";
import { like } from "../parts/card";
import { Missing } from "../parts/controls";
import { Credit, Crop, Frames } from "../parts/plate";
import { useCamera } from "../parts/zoom";
import { poseOf } from "../pose/body";
import { Skeleton } from "../pose/drawings";
import { encoded, href, list, route, view } from "../route";
import { SaveButton } from "../sets/saving";
import { canEdit } from "../site";
import { capital, count, postureName, title } from "../words";
import { CorrectionLayer, CorrectionTools, useCorrections } from "./corrections";
import { Viewer } from "./viewer";

/** An address is a link only if it is one of the web. */
function Linked({ text, label }: { text: string; label?: string }): VNode {
  if (!/^https?:\/\/\S+$/i.test(text)) return <>{text}</>;
  return (
    <a href={text} target="_blank" rel="noreferrer">
      {label ?? text}
    </a>
  );
}

function AboutFigure({ of, onCorrect }: { of: Figure; onCorrect: () => void }): VNode {
  const [query] = list("figure").filter((id) => Number(id) !== of.figure);
  return (
    <section aria-label={`Figure ${of.figure}`}>
      <div class="heading">
        <h3>Figure {of.figure}</h3>
        <span class="faint">{of.origin}</span>
      </div>
      <div class="row">
        <a class="button primary" href={href(view(undefined, like(of.figure)))}>
          Find similar
        </a>
        <a class="button" href={href(view("compare", { at: of.figure, beside: query }))}>
          Compare
        </a>
        {canEdit.value && <button onClick={onCorrect}>Correct</button>}
        <SaveButton figure={of.figure} />
      </div>
      <ul class="labels" aria-label="Postures">
        {of.postures.map((label) => (
          <li>
            <a href={`#${encoded({ posture: label.posture })}`}>{capital(postureName(label))}</a>{" "}
            <small>{label.name ? label.posture : "your own"}</small>
          </li>
        ))}
      </ul>
      {of.postures.length === 0 && <p class="faint">Too little of it is seen to name a posture.</p>}
    </section>
  );
}

function Record({ of: { fields, artwork, source, size, views, image } }: { of: Image }): VNode {
  const rows: [string, string | null][] = [
    ["Rights", artwork.rights],
    ...fields,
    ["File", source],
    ["Pixels", size.join(" × ")],
  ];
  return (
    <section>
      {views.length > 1 && (
        <div class="strip" role="group" aria-label="Images of this artwork">
          {views.map((own, at) => (
            <a href={href({ image: own, at: undefined })} aria-current={own === image}>
              <img src={previewAddress(own)} alt={`Image ${at + 1}`} loading="lazy" />
            </a>
          ))}
        </div>
      )}
      <h3>Catalogue</h3>
      <dl>
        {rows.map(
          ([name, value]) =>
            value && (
              <>
                <dt>{name}</dt>
                <dd>
                  <Linked text={value} />
                </dd>
              </>
            ),
        )}
      </dl>
    </section>
  );
}

function Artwork({ image }: { image: Image }): VNode {
  const { figures, artwork } = image;
  const camera = useCamera([0, 0, ...image.size], Math.max(8, Math.max(...image.size) / 150));
  const [isCorrecting, setCorrecting] = useState(false);
  const current = figures.find(({ figure }) => figure === Number(route.value.at));
  const corrections = useCorrections(image, current, setCorrecting);
  const link = ({ figure }: Figure): { href: string; label: string } => ({
    href: href({ at: figure }),
    label: `Figure ${figure}`,
  });
  const correct = (): void => {
    setCorrecting(true);
    if (current) camera.show(current.crop);
  };
  const edited = isCorrecting ? current : undefined;
  return (
    <>
      <Viewer image={image} camera={camera}>
        {figures.map(
          (own) =>
            own !== edited && (
              <Skeleton
                key={own.figure}
                pose={poseOf(own.keypoints)}
                kind={current && own !== current ? "skeleton dim" : "skeleton"}
              />
            ),
        )}
        {!edited && <Frames figures={figures} current={current} link={link} />}
        <CorrectionLayer of={corrections} camera={camera} isCorrecting={Boolean(edited)} />
      </Viewer>
      <aside class="record" aria-label="About the artwork">
        <a class="back" href={href(view(undefined))}>
          ← Results
        </a>
        <div class="label">
          <h2>{title(image)}</h2>
          <Credit of={artwork} />
          {artwork.link && <Linked text={artwork.link} label="See it at its source" />}
        </div>
        <div class="strip" role="group" aria-label={count(figures.length, "figure")}>
          {figures.map((own) => (
            <a
              key={own.figure}
              href={link(own).href}
              aria-label={`Choose figure ${own.figure}`}
              aria-current={own === current}
            >
              <Crop of={own} />
            </a>
          ))}
        </div>
        {!current && (
          <p class="faint">
            {figures.length > 0
              ? "Click a figure to see its postures."
              : "No figure was found here."}
          </p>
        )}
        {current && !edited && <AboutFigure of={current} onCorrect={correct} />}
        {canEdit.value && (
          <CorrectionTools of={corrections} camera={camera} isCorrecting={Boolean(edited)} />
        )}
        <Record of={image} />
      </aside>
    </>
  );
}

export function ArtworkView(): VNode {
  const loaded = useAnswer<Image>(`images/${Number(route.value.image)}`);
  return loaded.data ? (
    <Artwork key={loaded.data.image} image={loaded.data} />
  ) : (
    <Missing of={loaded} />
  );
}
