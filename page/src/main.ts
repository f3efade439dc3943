import { find } from "./dom";
import { Gallery } from "./gallery";
import { results } from "./results";
import { currentSearch } from "./route";
import { followStatus } from "./status";

const view = find("#view");
const gallery = new Gallery();
let galleryScroll = 0;

async function showAddress(): Promise<void> {
  const address = location.hash;
  const search = currentSearch();
  const content = search ? await results(search) : gallery.element;
  if (location.hash !== address) return;
  if (gallery.element.isConnected) galleryScroll = scrollY;
  view.replaceChildren(content);
  scrollTo(0, search ? 0 : galleryScroll);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", () => void showAddress());
void showAddress();
void followStatus((status) => gallery.update(status));
