/** How poses are compared. */

import type { VNode } from "preact";
import { Check, Choice } from "../parts/controls";
import { MAIN, NAMES, OF_PART, STANDING, jointName } from "../pose/body";
import { Body } from "../pose/drawings";
import { go, list, route } from "../route";
import { tell } from "../site";
import { PARTS, capital, partOf } from "../words";

const FEWEST = 3;

/** A figure that faces the reader, whose joints are switches. */
function Joints(): VNode {
  const named = MAIN.filter((joint) => list("joints").includes(NAMES[joint]!));
  const counting = named.length > 0 ? named : OF_PART[partOf(route.value.part)];
  const toggle = (own: number): void => {
    const joints = MAIN.filter((joint) => counting.includes(joint) !== (joint === own));
    const part = Object.entries(OF_PART).find(([, all]) => all.join() === joints.join())?.[0];
    if (joints.length < FEWEST) tell({ text: "At least three joints have to count." });
    else go({ part, joints: part ? undefined : joints.map((joint) => NAMES[joint]).join() });
  };
  return (
    <svg class="joints" viewBox="280 90 440 820" role="group" aria-label="Joints that matter">
      <Body pose={STANDING} />
      {MAIN.map((joint) => (
        <circle
          class="switch"
          cx={STANDING[joint]?.x}
          cy={STANDING[joint]?.y}
          r={34}
          tabindex={0}
          role="checkbox"
          aria-label={capital(jointName(joint))}
          aria-checked={counting.includes(joint)}
          onClick={() => toggle(joint)}
          onKeyDown={(event) => {
            if (event.key !== " " && event.key !== "Enter") return;
            event.preventDefault();
            toggle(joint);
          }}
        >
          <title>{capital(jointName(joint))}</title>
        </circle>
      ))}
    </svg>
  );
}

export function Options(): VNode {
  const { part, joints, mirror, view, other_artworks, figure } = route.value;
  return (
    <div class="options">
      <Choice
        label="Part of the body"
        options={PARTS}
        value={joints ? undefined : partOf(part)}
        onChange={(chosen) => go({ part: chosen, joints: undefined })}
      />
      <Joints />
      <div class="switches">
        <p class="faint">Click a joint to say whether it matters.</p>
        <Check
          label="Mirror images too"
          isOn={mirror !== "false"}
          onChange={(isOn) => go({ mirror: isOn ? undefined : "false" })}
        />
        <Check
          label="From any viewpoint"
          isOn={view !== "same"}
          onChange={(isOn) => go({ view: isOn ? undefined : "same" })}
        />
        {figure && (
          <Check
            label="Other artworks only"
            isOn={other_artworks === "true"}
            onChange={(isOn) => go({ other_artworks: isOn ? "true" : undefined })}
          />
        )}
      </div>
    </div>
  );
}
