// Shows the view that the address names, and hands it whatever is dropped on the page.

import { byId } from "./dom.js";
import { label } from "./format.js";
import { watchDrops } from "./intake.js";
import { libraryView } from "./library.js";
import { photoView } from "./photo.js";
import { stylesView } from "./styles.js";

const views = { photo: photoView, library: libraryView, styles: stylesView };

function currentView() {
  const name = location.hash.slice(1);
  return Object.hasOwn(views, name) ? name : "photo";
}

function showView() {
  const current = currentView();
  for (const name of Object.keys(views)) {
    byId(`${name}-view`).hidden = name !== current;
    document.querySelector(`nav [href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  byId("job").hidden = current !== "photo";
  document.title = current === "photo" ? "rehue" : `${label(current)} · rehue`;
  views[current].enter();
}

addEventListener("hashchange", () => {
  showView();
  scrollTo(0, 0);
  [...document.querySelectorAll("h1")].find((heading) => heading.offsetParent)?.focus({ preventScroll: true });
});
watchDrops((files) => views[currentView()].take(files));

// The secret is in a cookie by now. Left in the address, it would show in screenshots and shared links.
history.replaceState(null, "", location.pathname + location.hash);
showView();
