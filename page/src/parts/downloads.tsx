/** Exports, as files. */

import type { VNode } from "preact";
import { address, request } from "../api";
import { type Parameters, filters } from "../route";
import { language } from "../settings";
import { act } from "../site";
import { Menu } from "./controls";

const FORMATS = {
  csv: "Spreadsheet (CSV)",
  sheet: "Contact sheet",
  iiif: "IIIF annotations",
  coco: "COCO keypoints",
};

export function download(parameters: Parameters, name: string): void {
  void act(async () => {
    const response = await request(address("export", { ...parameters, language: language.value }));
    const ending = /\.\w+(?="$)/.exec(response.headers.get("content-disposition") ?? "");
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), {
      href,
      download: name + (ending?.[0] ?? ""),
    }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/** By default, of the figures that pass the filters. */
export function Downloads(props: { name: string; of?: Parameters; hint?: string }): VNode {
  return (
    <Menu label="Export">
      {(close) => (
        <div class="actions">
          {props.hint && <p class="faint">{props.hint}</p>}
          {Object.entries(FORMATS).map(([format, label]) => (
            <button
              onClick={() => {
                const ending = format === "iiif" || format === "coco" ? `-${format}` : "";
                download({ ...(props.of ?? filters()), format }, props.name + ending);
                close();
              }}
            >
              {label}
            </button>
          ))}
        </div>
      )}
    </Menu>
  );
}
