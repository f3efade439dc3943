/** Searching by a picture that is chosen, dropped or pasted. Only its pose goes into the address. */

import { signal } from "@preact/signals";
import type { VNode } from "preact";
import type { Found, Upload } from "../answers";
import { address, json } from "../api";
import { Frames, Plate } from "../parts/plate";
import { poseOf, staged, written } from "../pose/body";
import { Skeleton } from "../pose/drawings";
import { type Changes, EXAMPLES, go, href, view, without } from "../route";
import { act, message, tell } from "../site";

/** The server's limit. It would end a larger upload before it had said why. */
const MAX_BYTES = 50_000_000;

const brought = signal<Upload | undefined>(undefined);

function by({ keypoints }: Found): Changes {
  return view(undefined, { ...without(EXAMPLES), pose: written(staged(poseOf(keypoints))) });
}

export function broughtFigure(pose: string | undefined): Found | undefined {
  return brought.value?.figures.find((figure) => by(figure).pose === pose);
}

function searchBy(file: File | undefined): void {
  if (!file) return;
  tell({ text: "Looking for figures in the picture…" });
  void act(async () => {
    if (file.size > MAX_BYTES)
      throw new Error("the picture has more than 50 MB; save a smaller copy");
    const upload = await json<Upload>(address("uploads"), { method: "POST", body: file });
    const prominence = ({ bbox, score }: Found): number => bbox[2] * bbox[3] * score;
    const [best] = upload.figures.toSorted((a, b) => prominence(b) - prominence(a));
    if (!best)
      throw new Error("no figure was found in that picture; try a closer detail, or the mannequin");
    brought.value = upload;
    message.value = undefined;
    go(by(best));
  });
}

/** Anywhere on the page. */
export function acceptPictures(): void {
  const hasFiles = (event: DragEvent): boolean =>
    event.dataTransfer?.types.includes("Files") ?? false;
  const mark = (isOver: boolean): boolean => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => mark(hasFiles(event)) && event.preventDefault());
  addEventListener("dragleave", () => mark(false));
  addEventListener("drop", (event) => {
    mark(false);
    if (hasFiles(event)) event.preventDefault();
    searchBy(event.dataTransfer?.files[0]);
  });
  addEventListener("paste", ({ clipboardData, target }) => {
    // Text copied from a spreadsheet comes with a picture of itself.
    const isTyping = target instanceof Element && target.matches("input, textarea");
    if (!(isTyping && clipboardData?.getData("text"))) searchBy(clipboardData?.files[0]);
  });
}

export function PictureButton({ isQuiet }: { isQuiet?: boolean }): VNode {
  return (
    <label class={isQuiet ? "file back" : "file button"} title="Or drop or paste one anywhere">
      Search by a picture
      <input
        type="file"
        accept="image/*,.tif,.tiff,.jp2"
        onChange={({ currentTarget }) => {
          searchBy(currentTarget.files?.[0]);
          currentTarget.value = "";
        }}
      />
    </label>
  );
}

export function BroughtPicture(props: { chosen: Found; onPose: () => void }): VNode {
  const { size, preview, figures } = brought.value!;
  return (
    <>
      <div class="stage" style={{ aspectRatio: size.join(" / ") }}>
        <Plate src={preview} region={[0, 0, ...size]}>
          <Skeleton pose={poseOf(props.chosen.keypoints)} />
          <Frames
            figures={figures}
            current={props.chosen}
            link={(figure) => ({
              href: href(by(figure)),
              label: `Search by figure ${figures.indexOf(figure) + 1} from the left`,
            })}
          />
        </Plate>
      </div>
      <div class="label">
        <h2>Your picture</h2>
        <span class="maker">
          {figures.length > 1 && "Click another figure to search by it. "}The picture is not kept.
        </span>
      </div>
      <div class="row">
        <button onClick={props.onPose}>Change the pose</button>
      </div>
    </>
  );
}
