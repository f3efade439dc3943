/** Making a posture of a set, renaming it and deleting it. */

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Posture } from "../answers";
import { address, send } from "../api";
import { useAnswer } from "../load";
import { Choice, Dialog, textOf } from "../parts/controls";
import { encoded, go } from "../route";
import { act, tell } from "../site";
import { PARTS, count } from "../words";
import { changeSet } from "./saving";

export function SetActions({ name, onGone }: { name: string; onGone: () => void }): VNode {
  const [open, setOpen] = useState<"posture" | "rename" | "delete">();
  const [part, setPart] = useState("whole");
  const { data: postures } = useAnswer<Posture[]>("postures");
  const isPosture = postures?.some(({ own, posture }) => own && posture === name);
  const onClose = (): void => setOpen(undefined);

  const makePosture = async (): Promise<void> => {
    const figures = await send<number>("POST", address("postures"), { set: name, part });
    const link = { text: "Show them", href: `#${encoded({ posture: name })}` };
    tell({ text: `The posture “${name}” fits ${count(figures, "figure")}.`, link });
  };
  const rename = async (form: FormData): Promise<void> => {
    if (textOf(form, "name") === name) return;
    await changeSet(name, { rename: textOf(form, "name") });
    onGone();
    go({ set: textOf(form, "name") }, "replace");
  };
  const remove = async (): Promise<void> => {
    await send("DELETE", address("sets", { name }));
    onGone();
    go({ set: undefined }, "replace");
  };
  return (
    <>
      {isPosture ? (
        <a class="button" href={`#${encoded({ show: "time", posture: name })}`}>
          Its posture
        </a>
      ) : (
        <button onClick={() => setOpen("posture")}>Make it a posture</button>
      )}
      <button onClick={() => setOpen("rename")}>Rename</button>
      <button onClick={() => setOpen("delete")}>Delete</button>
      {open === "posture" && (
        <Dialog
          title="Make it a posture"
          action="Make the posture"
          onSubmit={() => void act(makePosture)}
          onClose={onClose}
        >
          <p>
            Every figure that is posed much like one of these gets the posture “{name}”, also those
            added later.
          </p>
          <Choice label="Part of the body" options={PARTS} value={part} onChange={setPart} />
        </Dialog>
      )}
      {open === "rename" && (
        <Dialog
          title="Rename the set"
          action="Rename"
          onSubmit={(form) => void act(() => rename(form))}
          onClose={onClose}
        >
          <label>
            Name
            <input name="name" required maxLength={200} defaultValue={name} />
          </label>
        </Dialog>
      )}
      {open === "delete" && (
        <Dialog
          title={`Delete “${name}”?`}
          action="Delete the set"
          onSubmit={() => void act(remove)}
          onClose={onClose}
        >
          <p>Its notes are deleted too, for good. The figures stay in the collection.</p>
        </Dialog>
      )}
    </>
  );
}
