/** One figure in a grid. */

import type { ComponentChildren, VNode } from "preact";
import type { Figure } from "../answers";
import { type Changes, EXAMPLES, href, view, without } from "../route";
import { maker, title } from "../words";
import { Credit, Crop } from "./plate";

/** The changes that start a search by one figure. */
export function like(figure: number): Changes {
  return { ...without(EXAMPLES), figure };
}

export function artworkOf({ image, figure }: Figure): string {
  return href(view("artwork", { image, at: figure }));
}

export function Card(props: {
  figure: Figure;
  /** Where its picture leads: by default, to the search by it. */
  link?: { href: string; label: string };
  actions?: ComponentChildren;
  children?: ComponentChildren;
}): VNode {
  const { figure } = props;
  const link = props.link ?? {
    href: href(view(undefined, like(figure.figure))),
    label: "Search by",
  };
  const about = [title(figure), maker(figure.artwork), figure.artwork.credit].filter(Boolean);
  return (
    <li class="card" data-figure={figure.figure}>
      <a
        class="mount"
        href={link.href}
        aria-label={`${link.label} figure ${figure.figure} in ${title(figure)}`}
      >
        <Crop of={figure} />
      </a>
      {figure.mirrored && <span class="tag">mirrored</span>}
      <a class="caption" href={artworkOf(figure)} title={[...about, "Open the artwork"].join("\n")}>
        <span class="title">{title(figure)}</span>
        <Credit of={figure.artwork} />
      </a>
      {props.actions && <div class="tools">{props.actions}</div>}
      {props.children}
    </li>
  );
}
