/** Pictures with drawings on them. */

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Artwork, Box, Figure, Found } from "../answers";
import { cropAddress } from "../api";
import { poseOf } from "../pose/body";
import { Skeleton } from "../pose/drawings";
import { maker } from "../words";

/** A picture of `region`, under drawings in the image's own coordinates. */
export function Plate(props: { src: string; region: Box; children?: ComponentChildren }): VNode {
  const [lost, setLost] = useState("");
  return (
    <div class="plate">
      {lost === props.src ? (
        <span class="lost">The file has moved or changed</span>
      ) : (
        <img
          key={props.src}
          src={props.src}
          alt=""
          loading="lazy"
          onError={() => setLost(props.src)}
        />
      )}
      <svg viewBox={props.region.join(" ")}>{props.children}</svg>
    </div>
  );
}

export function Crop({ of }: { of: Figure }): VNode {
  return (
    <Plate src={cropAddress(of.figure, of.crop)} region={of.crop}>
      <Skeleton pose={poseOf(of.keypoints)} />
    </Plate>
  );
}

/** The figures' boxes as links; small ones lie on top of large ones. */
export function Frames<T extends Found>(props: {
  figures: T[];
  current?: T;
  link: (figure: T) => { href: string; label: string };
}): VNode {
  const area = ({ bbox }: Found): number => bbox[2] * bbox[3];
  const frame = (figure: T): VNode => {
    const [[x, y, width, height], { href, label }] = [figure.bbox, props.link(figure)];
    return (
      <a class="frame" href={href} aria-label={label} aria-current={figure === props.current}>
        <rect {...{ x, y, width, height }} />
      </a>
    );
  };
  return <g>{props.figures.toSorted((a, b) => area(b) - area(a)).map(frame)}</g>;
}

/** The lines below a title. */
export function Credit({ of }: { of: Artwork }): VNode {
  return (
    <>
      {maker(of) && <span class="maker">{maker(of)}</span>}
      {of.credit && <span class="credit">{of.credit}</span>}
    </>
  );
}
