/** An image to zoom into, under drawings in its own coordinates. */

import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Box, Image } from "../answers";
import { address, previewAddress } from "../api";
import { type Camera, ZoomButtons, useSettled } from "../parts/zoom";

/** The longer side of a preview. */
const PREVIEW = 1200;

/** What is seen of the image, if the preview is too coarse for it. */
function detail(
  { size }: Image,
  { seen: [left, top, across, down], scale }: Camera,
): { box: Box; side: number } | undefined {
  const [longest, density] = [Math.max(...size), scale * devicePixelRatio];
  const [x, y] = [Math.max(0, Math.floor(left)), Math.max(0, Math.floor(top))];
  const width = Math.min(size[0], Math.ceil(left + across)) - x;
  const height = Math.min(size[1], Math.ceil(top + down)) - y;
  if (longest * Math.min(1, density) <= 1.1 * PREVIEW || width < 1 || height < 1) return undefined;
  return { box: [x, y, width, height], side: Math.ceil(Math.max(width, height) * density) };
}

export function Viewer(props: {
  image: Image;
  camera: Camera;
  children: ComponentChildren;
}): VNode {
  const { image, camera } = props;
  const [isLost, setLost] = useState(false);
  const sharp = useSettled(detail(image, camera), camera.seen.join(), 250);
  const [x, y, width, height] = sharp?.box ?? [];
  const sharper = address(`images/${image.image}/detail`, {
    x,
    y,
    width,
    height,
    side: sharp?.side,
  });
  return (
    <div
      class="viewer"
      ref={camera.ref}
      tabindex={0}
      role="group"
      aria-label="The picture; arrow keys pan, plus and minus zoom"
      onKeyDown={camera.onKeyDown}
    >
      <svg viewBox={camera.seen.join(" ")}>
        <image
          href={previewAddress(image.image)}
          width={image.size[0]}
          height={image.size[1]}
          preserveAspectRatio="none"
          onError={() => setLost(true)}
        />
        {sharp && !isLost && (
          <image
            key={sharper}
            href={sharper}
            {...{ x, y, width, height }}
            preserveAspectRatio="none"
          />
        )}
        {props.children}
      </svg>
      {isLost && <p class="remark">The file has moved or changed. Add its folder again.</p>}
      <ZoomButtons camera={camera} world={[0, 0, ...image.size]} />
    </div>
  );
}
