/** The frame around every view. */

import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { ArtworkView } from "./artwork/artwork";
import { CompareView } from "./artwork/compare";
import { CollectionView, progress } from "./collection";
import { MapView } from "./map/map";
import { Check, IconButton } from "./parts/controls";
import { href, route, view } from "./route";
import { SearchView } from "./search/search";
import { SaveDialog } from "./sets/saving";
import { SetsView } from "./sets/sets";
import { skeletons, theme } from "./settings";
import { message, outage, status } from "./site";
import { TimeView } from "./time/time";
import { count } from "./words";

const VIEWS: { show?: string; name: string; View: () => VNode; isTab?: boolean }[] = [
  { name: "Search", View: SearchView, isTab: true },
  { show: "map", name: "Map", View: MapView, isTab: true },
  { show: "time", name: "Through time", View: TimeView, isTab: true },
  { show: "sets", name: "Sets", View: SetsView, isTab: true },
  { show: "artwork", name: "Artwork", View: ArtworkView },
  { show: "compare", name: "Comparison", View: CompareView },
  { show: "collection", name: "Collection", View: CollectionView },
];

function Counts(): VNode | null {
  if (!status.value) return null;
  const { figures, images, failed, indexing } = status.value;
  return (
    <a class="counts" href={href(view("collection"))}>
      <span>
        {count(figures, "figure")} in {count(images, "image")}
      </span>
      {indexing.state !== "idle" && <span class="busy">{progress(indexing)}</span>}
      {failed.length > 0 && <span class="warning">{count(failed.length, "file")} not read</span>}
    </a>
  );
}

export function Messages(): VNode {
  const told = message.value;
  const dismiss = (): void => void (message.value = undefined);
  return (
    <div class="messages" role="status">
      {outage.value && <p class="error">{outage.value}</p>}
      {told && (
        <p class={told.isError ? "error" : ""}>
          <span>{told.text}</span>
          {told.link && (
            <a href={told.link.href} onClick={dismiss}>
              {told.link.text}
            </a>
          )}
          <IconButton icon="close" label="Dismiss" onClick={dismiss} />
        </p>
      )}
    </div>
  );
}

function switchTheme(): void {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const other = (theme.value || system) === "dark" ? "light" : "dark";
  theme.value = other === system ? "" : other;
}

export function App(): VNode {
  const current = VIEWS.find(({ show }) => show === route.value.show) ?? VIEWS[0]!;
  useEffect(() => {
    document.title = current.show ? `${current.name} · Gestus` : "Gestus";
    if (current.show) scrollTo(0, 0);
  }, [current]);
  return (
    <>
      <header class="masthead">
        <h1>
          <a href="#">Gestus</a>
        </h1>
        <nav aria-label="Views">
          {VIEWS.filter(({ isTab }) => isTab).map((tab) => (
            <a
              href={href(
                view(tab.show, current.show === "sets" && !tab.show ? { set: undefined } : {}),
              )}
              aria-current={tab === current && "page"}
            >
              {tab.name}
            </a>
          ))}
        </nav>
        <Counts />
        <Check
          label="Skeletons"
          isOn={skeletons.value === "on"}
          onChange={(isOn) => (skeletons.value = isOn ? "on" : "off")}
        />
        <IconButton icon="theme" label="Light or dark" onClick={switchTheme} />
      </header>
      <main class={`view-${current.show ?? "search"}`}>
        <current.View />
      </main>
      <SaveDialog />
      <Messages />
    </>
  );
}
