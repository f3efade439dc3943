/** All figures, loaded as the reader scrolls and as indexing finds more. */

import { api, type Status } from "./api";
import { card } from "./card";
import { html, sentence } from "./dom";

const PAGE = 60;

export class Gallery {
  private readonly hint = html("p", { class: "hint" });
  private readonly grid = html("ul", { class: "grid" });
  private readonly end = html("div", { class: "end" });
  readonly element = html(
    "section",
    { "aria-label": "All figures" },
    this.hint,
    this.grid,
    this.end,
  );
  private readonly watcher = new IntersectionObserver(
    (entries) => {
      if (entries.some((entry) => entry.isIntersecting)) void this.loadMore();
    },
    { rootMargin: "800px" },
  );
  private last = 0;
  private loading = false;
  private stale = false;

  /** Takes in the collection's new state. */
  update({ images, figures, indexing }: Status): void {
    if (figures > 0) this.hint.textContent = "Click a figure to see who else is posed like it.";
    else if (indexing.state !== "idle")
      this.hint.textContent = "Figures appear here as they are found.";
    else if (images > 0) this.hint.textContent = "No figure was found in these pictures.";
    else this.hint.textContent = "The collection is empty. Add pictures with “gestus open FOLDER”.";
    this.stale = true;
    this.watch();
  }

  /** Observing anew reports at once whether the end is in sight. */
  private watch(): void {
    this.watcher.disconnect();
    this.watcher.observe(this.end);
  }

  private async loadMore(): Promise<void> {
    if (this.loading) return;
    [this.loading, this.stale] = [true, false];
    try {
      const figures = await api.figures(this.last, PAGE);
      this.grid.append(...figures.map((figure) => card(figure, "whole")));
      this.last = figures.at(-1)?.figure ?? this.last;
      if (figures.length === PAGE || this.stale) this.watch();
    } catch (error) {
      this.hint.textContent = sentence(error);
    } finally {
      this.loading = false;
    }
  }
}
