/** Joints that the pointer drags and the arrow keys move. */

import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Box, Point } from "../answers";
import { ARROWS } from "../parts/zoom";
import { capital } from "../words";
import { CARRIED, HIDDEN, type Pose, jointName, moved, sideOf } from "./body";

interface Props {
  pose: Pose;
  joints: number[];
  /** The length of a pixel of the screen. */
  pixel: number;
  /** No joint is taken out of it. */
  within: Box;
  /** Whether a limb's outer joints go along. */
  carries?: boolean;
  chosen?: number;
  onChoose: (joint: number) => void;
  onMove: (pose: Pose) => void;
  onRelease: (pose: Pose) => void;
}

/** Where an event is, in the coordinates of the element that listens for it. */
export function pointOf(event: MouseEvent): Point {
  const toScreen = (event.currentTarget as SVGGraphicsElement).getScreenCTM();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toScreen?.inverse());
  return [x, y];
}

export function Handles(props: Props): VNode {
  const { pose, pixel, onMove } = props;
  const [left, top, width, height] = props.within;
  const gesture = useRef<{ grip?: Point; changed?: Pose }>({}).current;

  const move = (joint: number, [dx, dy]: Point): void => {
    const carried = props.carries ? (CARRIED[joint] ?? []) : [];
    const joints = [joint, ...carried];
    const inside = (value: number, from: number, length: number): number =>
      Math.min(Math.max(value, from), from + length);
    gesture.changed = moved(gesture.changed ?? pose, joints, [dx, dy]).map((k, at) =>
      joints.includes(at) ? { ...k, x: inside(k.x, left, width), y: inside(k.y, top, height) } : k,
    );
    onMove(gesture.changed);
  };
  const drag = (joint: number, event: PointerEvent): void => {
    if (!gesture.grip) return;
    const [[x, y], now] = [pointOf(event), (gesture.changed ?? pose)[joint]!];
    const step: Point = [x - gesture.grip[0] - now.x, y - gesture.grip[1] - now.y];
    // A click that trembles is no move.
    if (gesture.changed || Math.hypot(...step) > 2 * pixel) move(joint, step);
  };
  const release = (): void => {
    if (gesture.changed) props.onRelease(gesture.changed);
    gesture.grip = gesture.changed = undefined;
  };
  const nudge = (joint: number, event: KeyboardEvent): void => {
    const [way, step] = [ARROWS[event.key], pixel * (event.shiftKey ? 20 : 4)];
    if (!way) return;
    event.preventDefault();
    event.stopPropagation();
    move(joint, [way[0] * step, way[1] * step]);
  };

  const handle = (joint: number): VNode => {
    const { x, y, visibility } = pose[joint]!;
    return (
      <circle
        key={joint}
        class={`handle ${sideOf(joint)} ${visibility === HIDDEN ? "hidden" : ""}`}
        cx={x}
        cy={y}
        r={pixel * (joint > 0 && joint < 5 ? 4 : 7)}
        tabindex={0}
        role="button"
        aria-label={capital(jointName(joint))}
        aria-current={joint === props.chosen}
        onFocus={() => props.onChoose(joint)}
        onPointerDown={(event) => {
          const [px, py] = pointOf(event);
          gesture.grip = [px - x, py - y];
          event.currentTarget.setPointerCapture(event.pointerId);
          props.onChoose(joint);
        }}
        onPointerMove={(event) => drag(joint, event)}
        onLostPointerCapture={release}
        onKeyDown={(event) => nudge(joint, event)}
        onKeyUp={(event) => ARROWS[event.key] && release()}
      />
    );
  };
  return <g>{props.joints.filter((joint) => pose[joint]?.visibility).map(handle)}</g>;
}
