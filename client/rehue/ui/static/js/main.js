// Shows the view that the address names, and hands it whatever is dropped on the page.

import { byId } from "./dom.js";
import { label } from "./format.js";
import { watchDrops } from "./intake.js";
import { libraryView } from "./library.js";
import { photosView } from "./photos.js";
import { stylesView } from "./styles.js";
import { resumeTasks } from "./tasks.js";
import { guardSliders } from "./touch.js";

const views = { photo: photosView, library: libraryView, styles: stylesView };

/** The name of the view, and then what the address says to it. */
function route() {
  const parts = location.hash.slice(1).split("/");
  return Object.hasOwn(views, parts[0]) ? parts : ["photo"];
}

function showView() {
  const [current, ...rest] = route();
  for (const name of Object.keys(views)) {
    byId(`${name}-view`).hidden = name !== current;
    byId(`${name}-link`).ariaCurrent = name === current ? "page" : null;
  }
  byId("job").hidden = current !== "photo";
  document.title = current === "photo" ? "rehue" : `${label(current)} · rehue`;
  views[current].enter(...rest);
}

addEventListener("hashchange", () => {
  showView();
  scrollTo(0, 0);
  [...document.querySelectorAll("h1")].find((heading) => heading.offsetParent)?.focus({ preventScroll: true });
});
guardSliders();
watchDrops((files) => views[route()[0]].take(files));

// The secret is in a cookie by now. Left in the address, it would show in screenshots and shared links.
history.replaceState(null, "", location.pathname + location.hash);
showView();
resumeTasks().catch(() => {}); // The view tells of a process that does not answer.
