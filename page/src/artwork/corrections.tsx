/** Correcting an image's figures. Each change is saved at once, and can be undone. */

import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Box, Figure, Image, Point } from "../answers";
import { address, send } from "../api";
import { Choice, Select } from "../parts/controls";
import type { Camera } from "../parts/zoom";
import {
  ABSENT,
  ALL,
  ARMS,
  HIDDEN,
  LEGS,
  type Pose,
  VISIBLE,
  jointName,
  numbersOf,
  poseOf,
  swapped,
  withVisibility,
} from "../pose/body";
import { Skeleton } from "../pose/drawings";
import { Handles, pointOf } from "../pose/handles";
import { go } from "../route";
import { act, canEdit, tell } from "../site";
import { capital } from "../words";

const STATES = { [VISIBLE]: "Visible", [HIDDEN]: "Covered", [ABSENT]: "Not there" };
const JOINTS = Object.fromEntries(ALL.map((joint) => [joint, capital(jointName(joint))]));

interface Corrections {
  image: Image;
  figure?: Figure;
  /** The figure's, with what has not come back from the server yet. */
  pose?: Pose;
  joint: number;
  /** Whether a box is to be drawn around a missed figure. */
  isAdding: boolean;
  setJoint: (joint: number) => void;
  setAdding: (isAdding: boolean) => void;
  preview: (pose: Pose) => void;
  save: (pose: Pose) => void;
  add: (box: Box) => void;
  reject: () => void;
  undo: () => void;
  finish: () => void;
}

export function useCorrections(
  image: Image,
  figure: Figure | undefined,
  setCorrecting: (is: boolean) => void,
): Corrections {
  const [draft, setDraft] = useState<{ of?: number; pose: Pose; isSaved?: boolean }>();
  const [joint, setJoint] = useState(9);
  const [isAdding, setAdding] = useState(false);
  useEffect(() => setDraft((now) => (now?.isSaved ? undefined : now)), [image]);
  const [id, route] = [figure?.figure, `images/${image.image}`];

  const save = (pose: Pose): void => {
    setDraft({ of: id, pose });
    const settle = (next: typeof draft): void =>
      setDraft((now) => (now?.pose === pose ? next : now));
    void act(async () => {
      await send("PUT", address(`figures/${id}`), { keypoints: numbersOf(pose) }).catch(
        (error: unknown) => {
          settle(undefined);
          throw error;
        },
      );
      settle({ of: id, pose, isSaved: true });
    });
  };
  const add = (bbox: Box): void => {
    setAdding(false);
    tell({ text: "Estimating the pose…" });
    void act(async () => {
      const added = await send<Figure>("POST", address(`${route}/figures`), { bbox });
      go({ at: added.figure }, "replace");
      setCorrecting(true);
      tell({ text: `Figure ${added.figure} has been added. Move any joint that is wrong.` });
    });
  };
  const reject = (): void =>
    void act(async () => {
      await send("DELETE", address(`figures/${id}`));
      setCorrecting(false);
      tell({ text: `Figure ${id} is no longer a figure. Undo brings it back.` });
    });
  const undo = (): void =>
    void act(async () => {
      const at = await send<number | null>("POST", address(`${route}/undo`));
      setDraft(undefined);
      if (at !== null) go({ at }, "replace");
    });
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      if (event.key === "Escape") setAdding(false);
      if (event.key !== "z" || !(event.ctrlKey || event.metaKey) || event.shiftKey) return;
      if (canEdit.value && !(event.target as Element).closest("dialog")) undo();
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, []);

  const pose = draft && draft.of === id ? draft.pose : figure && poseOf(figure.keypoints);
  const [preview, finish] = [
    (moved: Pose): void => setDraft({ of: id, pose: moved }),
    (): void => setCorrecting(false),
  ];
  return {
    image,
    figure,
    pose,
    joint,
    isAdding,
    setJoint,
    setAdding,
    preview,
    save,
    add,
    reject,
    undo,
    finish,
  };
}

interface Props {
  of: Corrections;
  camera: Camera;
  isCorrecting: boolean;
}

function BoxDrawing({ of, camera }: Omit<Props, "isCorrecting">): VNode {
  const start = useRef<Point | undefined>(undefined);
  const [box, setBox] = useState<Box>();
  const rect = ([x, y, width, height]: Box): object => ({ x, y, width, height });
  const stretched = (event: PointerEvent): Box | undefined => {
    if (!start.current) return undefined;
    const [[x, y], [left, top]] = [pointOf(event), start.current];
    return [Math.min(x, left), Math.min(y, top), Math.abs(x - left), Math.abs(y - top)];
  };
  return (
    <>
      {box && <rect class="drawn" {...rect(box)} />}
      <rect
        class="still sheet"
        {...rect(camera.seen)}
        onPointerDown={(event) => {
          start.current = pointOf(event);
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => setBox(stretched(event))}
        onPointerUp={(event) => {
          const drawn = stretched(event);
          start.current = undefined;
          if (drawn && Math.min(drawn[2], drawn[3]) * camera.scale > 8) of.add(drawn);
        }}
      />
    </>
  );
}

export function CorrectionLayer({ of, camera, isCorrecting }: Props): VNode | null {
  if (of.isAdding) return <BoxDrawing of={of} camera={camera} />;
  if (!isCorrecting || !of.pose) return null;
  return (
    <>
      <Skeleton pose={of.pose} kind="edited" />
      <Handles
        pose={of.pose}
        joints={ALL}
        pixel={1 / camera.scale}
        within={[0, 0, ...of.image.size]}
        chosen={of.joint}
        onChoose={of.setJoint}
        onMove={of.preview}
        onRelease={of.save}
      />
    </>
  );
}

export function CorrectionTools({ of, camera, isCorrecting }: Props): VNode {
  const { figure, pose, joint, save } = of;
  const undo = (
    <button disabled={of.image.undoable === 0} onClick={of.undo}>
      Undo
    </button>
  );
  if (of.isAdding) {
    return (
      <section class="tinted" aria-label="Adding a figure">
        <p>Drag a box around the figure, or zoom until it fills the view.</p>
        <div class="row">
          <button onClick={() => of.add(camera.seen)}>Take the whole view</button>
          <button onClick={() => of.setAdding(false)}>Cancel</button>
        </div>
      </section>
    );
  }
  if (!isCorrecting || !figure || !pose) {
    return (
      <div class="row">
        <button onClick={() => of.setAdding(true)}>Add a missed figure</button>
        {of.image.undoable > 0 && undo}
      </div>
    );
  }
  return (
    <section class="tinted" aria-label="Corrections">
      <h3>Correcting figure {figure.figure}</h3>
      <p class="faint">
        Drag a joint to its place. Orange is the figure’s own left. Each change is saved at once.
      </p>
      <Select
        label="Joint"
        options={JOINTS}
        value={String(joint)}
        onChange={(chosen) => of.setJoint(Number(chosen))}
      />
      <Choice
        label="The joint is"
        options={STATES}
        value={String(pose[joint]?.visibility)}
        onChange={(state) => save(withVisibility(pose, joint, Number(state), figure.bbox))}
      />
      <div class="row" role="group" aria-label="Swap left and right">
        <button onClick={() => save(swapped(pose))}>Swap sides</button>
        <button onClick={() => save(swapped(pose, ARMS))}>Swap arms</button>
        <button onClick={() => save(swapped(pose, LEGS))}>Swap legs</button>
      </div>
      <div class="row">
        <button class="primary" onClick={of.finish}>
          Done
        </button>
        {undo}
        <button onClick={of.reject}>Not a figure</button>
      </div>
    </section>
  );
}
