/** A figure to pose by hand. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Box } from "../answers";
import { PostureTree } from "../filters/tree";
import { Menu } from "../parts/controls";
import {
  MAIN,
  type Pose,
  STAGE,
  VISIBLE,
  jointName,
  mirrored,
  poseOf,
  staged,
  withVisibility,
  written,
} from "../pose/body";
import { Body } from "../pose/drawings";
import { Handles } from "../pose/handles";
import { go } from "../route";

const WHOLE: Box = [0, 0, STAGE, STAGE];

export function Mannequin(props: { pose: Pose; onDrag: (pose: Pose | undefined) => void }): VNode {
  const { pose, onDrag } = props;
  const [chosen, setChosen] = useState<number>();
  const lacking = MAIN.filter((joint) => !pose[joint]?.visibility);
  const take = (changed: Pose): void => {
    go({ pose: written(changed) });
    onDrag(undefined);
  };
  return (
    <>
      <svg class="mannequin" viewBox={WHOLE.join(" ")} role="group" aria-label="Mannequin">
        <Body pose={pose} />
        <Handles
          {...{ pose, chosen }}
          joints={MAIN}
          pixel={3}
          within={WHOLE}
          carries
          onChoose={setChosen}
          onMove={onDrag}
          onRelease={take}
        />
      </svg>
      <p class="faint">Drag a joint, or move it with the arrow keys.</p>
      <div class="row">
        <Menu label="Start from a posture">
          {(close) => (
            <PostureTree
              onChoose={({ keypoints, part }) => {
                const start = written(staged(poseOf(keypoints)));
                go({ pose: start, part: part === "whole" ? undefined : part, joints: undefined });
                close();
              }}
            />
          )}
        </Menu>
        <button onClick={() => take(staged(mirrored(pose)))}>Flip</button>
        {lacking[0] !== undefined && (
          <button onClick={() => take(withVisibility(pose, lacking[0]!, VISIBLE, WHOLE))}>
            Add the {jointName(lacking[0])}
          </button>
        )}
      </div>
    </>
  );
}
