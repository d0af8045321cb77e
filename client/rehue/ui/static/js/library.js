// The Library view: browse, search and remove references.

import { addReferences } from "./adding.js";
import { call, newestOnly, thumbnailAddress } from "./api.js";
import { byId, element, icon } from "./dom.js";
import { number } from "./format.js";
import { pick } from "./intake.js";
import { confirm, notify, notifyError } from "./notices.js";
import { listSamples, sampleReference } from "./samples.js";

const PAGE = 60; // References a request: a few screens of them.
const TYPING_MS = 150; // The pause after which a search starts.

const [list, search, more, notice] = ["references", "library-search", "more-references", "library-notice"].map(byId);
const tools = byId("library-tools");
let next = null;
let total = 0;
let typing;

const load = newestOnly(async (signal, after) => {
  const query = { after, search: search.value.trim(), limit: PAGE };
  const page = await call("GET", "references", { query, signal });
  const items = page.references.map(referenceItem);
  if (after) list.append(...items);
  else list.replaceChildren(...items);
  if (after && document.activeElement === more) items[0]?.querySelector("button").focus();
  ({ next, total } = page);
  more.hidden = !next;
  describe();
  // Observing anew reports a button that never left the screen, so that a tall window fills up.
  nearEnd.unobserve(more);
  nearEnd.observe(more);
}, showFailure);

const nearEnd = new IntersectionObserver(([entry]) => entry.isIntersecting && loadMore(), { rootMargin: "600px" });

function loadMore() {
  if (next) load(next);
}

function reload() {
  next = null; // It belongs to the list that is on its way out.
  load();
}

function describe() {
  tools.hidden = !total;
  byId("library-count").textContent = total ? number(total) : "";
  if (!total) {
    notify(notice, {
      tone: "empty",
      title: "No references yet",
      text: "Add a clean scan or the publisher’s image of each cover, card or print that you will shoot.",
      actions: { "Add images": choose, "Add the samples’ references": addSamples },
    });
  } else if (!list.children.length && !next) {
    const text = `No name contains “${search.value.trim()}”. Try a shorter part of it.`;
    notify(notice, { tone: "empty", title: "Nothing found", text });
  } else {
    notice.replaceChildren();
  }
}

function showFailure(error) {
  list.replaceChildren();
  more.hidden = tools.hidden = true;
  if (error.kind !== "forbidden")
    return notifyError(notice, "The library cannot be shown", error, { "Try again": reload });
  notify(notice, {
    tone: "empty",
    title: "An admin keeps this library",
    text: "Your token can restore photos against it. To browse or change it, start “rehue ui” with an admin’s REHUE_TOKEN.",
  });
}

function referenceItem({ name, sha256, width, height }) {
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  const onclick = () => remove(name, item);
  const item = element(
    "li",
    {},
    element("img", { loading: "lazy", alt: "", src: thumbnailAddress(name, sha256) }),
    element(
      "p",
      { class: "title", title: name },
      folder && element("span", { class: "name" }, folder),
      name.slice(folder.length),
    ),
    element("p", { class: "hint" }, `${width} × ${height}`),
    element("button", { class: "quiet", "aria-label": `Remove ${name}`, onclick }, icon("remove")),
  );
  return item;
}

async function remove(name, item) {
  const text = `“${name}” will be deleted from the library, and photos of it will no longer match.`;
  if (!(await confirm({ title: "Remove this reference?", text, yes: "Remove" }))) return;
  try {
    await call("DELETE", "references", { query: { name } });
  } catch (error) {
    notifyError(notice, `${name} was not removed`, error, { Refresh: reload });
    notice.scrollIntoView({ block: "center" });
    return;
  }
  ((item.nextElementSibling ?? item.previousElementSibling)?.querySelector("button") ?? search).focus();
  item.remove();
  total -= 1;
  describe();
}

async function addSamples() {
  try {
    const samples = (await listSamples()).filter(({ job }) => job === "restore");
    take(await Promise.all(samples.map((sample) => sampleReference(sample))));
  } catch (error) {
    notifyError(notice, "The samples were not added", error, { "Try again": addSamples });
  }
}

const take = (images) => addReferences(images, reload);
const choose = () => pick(take, { multiple: true });

byId("add-references").addEventListener("click", choose);
more.addEventListener("click", loadMore);
search.addEventListener("input", () => {
  load.cancel();
  next = null;
  clearTimeout(typing);
  typing = setTimeout(reload, TYPING_MS);
});

export const libraryView = { enter: reload, take };
