/** Panning and zooming, by pointer, fingers, keys and buttons. */

import { type Selection, select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity } from "d3-zoom";
import type { RefObject, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Box, Point } from "../answers";
import { IconButton } from "./controls";

export const ARROWS: Record<string, Point | undefined> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export interface Camera {
  ref: RefObject<HTMLDivElement | null>;
  /** Of the element, in pixels of the screen. */
  size: Point;
  /** The part of the world that it shows. */
  seen: Box;
  /** Pixels of the screen per unit of the world. */
  scale: number;
  /** 1 when the whole world is seen. */
  depth: number;
  show: (box: Box) => void;
  zoomBy: (factor: number) => void;
  onKeyDown: (event: KeyboardEvent) => void;
}

function fitted([x, y, width, height]: Box, [across, down]: Point): typeof zoomIdentity {
  const k = 0.96 * Math.min(across / (width || 1), down / (height || 1));
  return zoomIdentity
    .translate(across / 2, down / 2)
    .scale(k)
    .translate(-x - width / 2, -y - height / 2);
}

/** A drag that starts on an element of the class `still` or `handle` moves nothing. */
export function useCamera(world: Box, deepest: number): Camera {
  const ref = useRef<HTMLDivElement>(null);
  // What is kept in view when the element is resized, until the reader moves on from it.
  const shown = useRef<Box | undefined>(world);
  const [size, setSize] = useState<Point>([1, 1]);
  const [{ x, y, k }, setTransform] = useState(zoomIdentity);
  const behaviour = useMemo(() => zoom<HTMLDivElement, unknown>().duration(0).clickDistance(4), []);
  const element = (): Selection<HTMLDivElement, unknown, null, undefined> => select(ref.current!);

  useLayoutEffect(() => {
    const accepts = (event: MouseEvent): boolean =>
      event.type === "wheel" ||
      !(event.button || (event.target as Element).closest(".still, .handle"));
    behaviour.filter(accepts).on("zoom", (event: D3ZoomEvent<HTMLDivElement, unknown>) => {
      shown.current = undefined;
      setTransform(event.transform);
    });
    element().call(behaviour).on("dblclick.zoom", null);
    const measure = (): void =>
      setSize([ref.current?.clientWidth || 1, ref.current?.clientHeight || 1]);
    const watcher = new ResizeObserver(measure);
    watcher.observe(ref.current!);
    measure();
    return () => watcher.disconnect();
  }, []);

  const whole = fitted(world, size).k;
  const show = (box: Box): void => {
    behaviour.transform(element(), fitted(box, size));
    shown.current = box;
  };
  useLayoutEffect(() => void (shown.current = world), world);
  useLayoutEffect(() => {
    const [left, top, width, height] = world;
    behaviour.scaleExtent([whole, whole * deepest]).translateExtent([
      [left - width / 2, top - height / 2],
      [left + 1.5 * width, top + 1.5 * height],
    ]);
    if (shown.current) show(shown.current);
  }, [...world, ...size]);

  const zoomBy = (factor: number): void => behaviour.scaleBy(element(), factor);
  const onKeyDown = (event: KeyboardEvent): void => {
    const [way, factor] = [ARROWS[event.key], { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[event.key]];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (way) behaviour.translateBy(element(), (-60 * way[0]) / k, (-60 * way[1]) / k);
    else if (factor) zoomBy(factor);
    else return;
    event.preventDefault();
  };
  const seen: Box = [-x / k, -y / k, size[0] / k, size[1] / k];
  return { ref, size, seen, scale: k, depth: k / whole, show, zoomBy, onKeyDown };
}

/** The value once it has stayed the same for a moment. */
export function useSettled<T>(value: T, key: string, delay = 150): T {
  const [settled, setSettled] = useState(value);
  useLayoutEffect(() => {
    const timer = setTimeout(() => setSettled(value), delay);
    return () => clearTimeout(timer);
  }, [key]);
  return settled;
}

export function ZoomButtons({ camera, world }: { camera: Camera; world: Box }): VNode {
  return (
    <div class="zoom-buttons still">
      <IconButton icon="plus" label="Zoom in" onClick={() => camera.zoomBy(2)} />
      <IconButton icon="minus" label="Zoom out" onClick={() => camera.zoomBy(0.5)} />
      <IconButton icon="whole" label="Show all" onClick={() => camera.show(world)} />
    </div>
  );
}
