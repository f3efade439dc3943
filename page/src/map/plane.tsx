/** The map itself: points, labels, thumbnails, marks and the lasso. */

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Part, Placed, Point, PoseMap } from "../answers";
import { cropAddress } from "../api";
import { usePostureNames } from "../filters/tree";
import { like } from "../parts/card";
import { ZoomButtons, useCamera, useSettled } from "../parts/zoom";
import { pointOf } from "../pose/handles";
import { EXAMPLES, go, href, route, without } from "../route";
import { family } from "./colours";
import { nearest, regions, thinned } from "./layout";
import { Points } from "./points";

/** In pixels of the screen. */
const THUMBNAIL = 76;
const LABEL: Point = [170, 30];
const REACH = 12;

/** From this zoom on there are thumbnails, and the labels are finer. */
const CLOSE = 3;

/** The server takes 200. */
const CORNERS = 60;

function selectArea(part: Part, corners: Point[]): void {
  const kept = corners.filter((_, at) => at % Math.ceil(corners.length / CORNERS) === 0);
  const numbers = kept.flat().map((value) => Number(value.toFixed(3)));
  if (kept.length >= 3) go({ ...without(EXAMPLES), area: `${part}:${numbers.join()}` });
}

export function Plane(props: {
  map: PoseMap;
  part: Part;
  colours: Uint8Array;
  marks: Placed[];
  children: ComponentChildren;
}): VNode {
  const { map, part } = props;
  const camera = useCamera(map.bounds, 400);
  const { seen, scale } = camera;
  const [isLassoing, setLassoing] = useState(false);
  const [drawn, setDrawn] = useState<Point[]>();
  const [pointed, setPointed] = useState<number>();
  const nameOf = usePostureNames();
  useEffect(() => setPointed(undefined), [map, ...seen]);

  const still = useSettled(camera, seen.join());
  const { labels, pictured } = useMemo(() => {
    const [isClose, unit] = [still.depth >= CLOSE, 1 / still.scale];
    if (still.size[0] === 1) return { labels: [], pictured: [] };
    const name = (notation: string): string => (isClose ? notation : family(notation, part));
    return {
      labels: regions(map, still.seen, [LABEL[0] * unit, LABEL[1] * unit], name),
      pictured: isClose ? thinned(map.places, still.seen, THUMBNAIL * unit) : [],
    };
  }, [map, still]);

  const at = ([x, y]: Point): { left: string; top: string } => ({
    left: `${(x - seen[0]) * scale}px`,
    top: `${(y - seen[1]) * scale}px`,
  });
  const thumbnail = (index: number, kind: string): VNode | null => {
    const [figure, place] = [map.figures[index], map.places[index]];
    if (!figure || !place) return null;
    return (
      <a key={figure} class={kind} href={href(like(figure))} style={at(place)} draggable={false}>
        <img src={cropAddress(figure)} alt={`Search by figure ${figure}`} draggable={false} />
      </a>
    );
  };
  const pointedAt = (event: MouseEvent): number | undefined =>
    nearest(map.places, pointOf(event), REACH / scale);
  const [areaPart, area] = route.value.area?.split(":") ?? [];
  const outline =
    drawn?.join() ?? (areaPart === part && /^[\d.,e-]+$/.test(area ?? "") ? area : undefined);
  const [left, top, width, height] = seen;
  const takeView = (): void => {
    selectArea(part, [
      [left, top],
      [left + width, top],
      [left + width, top + height],
      [left, top + height],
    ]);
    setLassoing(false);
  };
  return (
    <div
      class={isLassoing ? "plane lassoing" : "plane"}
      ref={camera.ref}
      tabindex={0}
      role="group"
      aria-label="The map; arrow keys pan, plus and minus zoom"
      onKeyDown={camera.onKeyDown}
    >
      <Points places={map.places} colours={props.colours} camera={camera} />
      <svg
        class={isLassoing ? "still" : ""}
        viewBox={seen.join(" ")}
        aria-hidden="true"
        onPointerDown={(event) => {
          if (!isLassoing) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setDrawn([pointOf(event)]);
        }}
        onPointerMove={(event) => {
          const point = pointOf(event);
          if (isLassoing) setDrawn((corners) => corners && [...corners, point]);
          else setPointed(event.buttons ? undefined : pointedAt(event));
        }}
        onPointerLeave={() => setPointed(undefined)}
        onClick={(event) => {
          const figure = map.figures[pointedAt(event) ?? -1];
          if (drawn) selectArea(part, drawn);
          else if (figure) go(like(figure));
          setDrawn(undefined);
          setLassoing(false);
        }}
      >
        {outline && <polygon class="area" points={outline} />}
        {props.marks.map(({ figure, place: [cx, cy] }) => (
          <circle key={figure} class="mark" {...{ cx, cy }} r={6 / scale} />
        ))}
      </svg>
      <div class="overlay">
        {pictured.map((index) =>
          thumbnail(
            index,
            props.marks.some(({ figure }) => figure === map.figures[index])
              ? "thumbnail marked"
              : "thumbnail",
          ),
        )}
        {labels.map(({ posture, place }) => (
          <span key={posture} class="region" style={at(place)}>
            {nameOf(posture)}
          </span>
        ))}
      </div>
      <div class="overlay">{pointed !== undefined && thumbnail(pointed, "glimpse")}</div>
      <div class="row tools still">
        {props.children}
        <button aria-pressed={isLassoing} onClick={() => setLassoing(!isLassoing)}>
          Lasso
        </button>
        {isLassoing && <button onClick={takeView}>Take the whole view</button>}
      </div>
      <ZoomButtons camera={camera} world={map.bounds} />
    </div>
  );
}
