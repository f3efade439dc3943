import { render } from "preact";
import { takeToken } from "./api";
import { App } from "./app";
import { readRoute } from "./route";
import { acceptPictures } from "./search/picture";
import { skeletons, theme } from "./settings";
import { followStatus, refresh } from "./site";
import { Study } from "./study";

function readAddress(): void {
  if (takeToken()) void refresh();
  readRoute();
}

const { dataset } = document.documentElement;
skeletons.subscribe((value) => (dataset.skeletons = value));
theme.subscribe((value) => (dataset.theme = value));
history.scrollRestoration = "manual";
if ("study" in document.body.dataset) {
  render(<Study />, document.body);
} else {
  addEventListener("hashchange", readAddress);
  readAddress();
  followStatus();
  acceptPictures();
  render(<App />, document.body);
}
