// The Library view: browse, search and remove references, and see their catalog's fields.

import { announce, announceFailure } from "./activity.js";
import { CATALOGS, addToLibrary } from "./adding.js";
import { call, newestOnly } from "./api.js";
import { ask } from "./dialog.js";
import { byId, element, entry, iconButton } from "./dom.js";
import { number } from "./format.js";
import { pick } from "./intake.js";
import { notify, notifyError } from "./notices.js";
import { refreshBatch } from "./photos.js";
import { findReferences, referenceImage, referenceTitle, searchText, watchTyping } from "./references.js";
import { listSamples, sampleReference } from "./samples.js";

const FIELDS_IN_VIEW = 3; // Of a reference. The others unfold.

const [list, search, more, notice] = ["references", "library-search", "more-references", "library-notice"].map(byId);
const tools = byId("library-tools");
let next = null;
let total = 0;

const load = newestOnly(async (signal, after) => {
  const page = await findReferences(search, after, signal);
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
    search.value = "";
    notify(notice, {
      tone: "empty",
      title: "No references yet",
      text: "Add a clean scan or the publisher’s image of each cover, card or print that you will shoot.",
      actions: { "Add images": choose, "Add the samples’ references": addSamples },
    });
  } else if (!list.children.length && !next) {
    const text = `No name or field contains “${searchText(search)}”. Try a shorter part of it.`;
    notify(notice, { tone: "empty", title: "Nothing found", text });
  } else {
    notice.replaceChildren();
  }
}

function showFailure(error) {
  list.replaceChildren();
  more.hidden = true;
  tools.hidden = error.kind === "forbidden"; // Else the search stays, as it may be what has to change.
  if (!tools.hidden) return notifyError(notice, "The library cannot be shown", error, { "Try again": reload });
  notify(notice, {
    tone: "empty",
    title: "An admin keeps this library",
    text: "You can restore photos against it. To browse or change it, ask its admin for access.",
  });
}

function referenceItem({ name, sha256, width, height, fields }) {
  const entries = Object.entries(fields).flatMap(([column, value]) => (value ? [entry(column, value)] : []));
  const folded = entries.splice(FIELDS_IN_VIEW);
  const item = element(
    "li",
    {},
    referenceImage(name, sha256),
    element(
      "div",
      {},
      referenceTitle(name),
      element("dl", {}, ...entries),
      folded.length &&
        element("details", {}, element("summary", {}, `${folded.length} more`), element("dl", {}, ...folded)),
    ),
    element("p", { class: "hint" }, `${width} × ${height}`),
    iconButton("remove", `Remove ${name}`, () => remove(name, sha256, item)),
  );
  return item;
}

async function remove(name, sha256, item) {
  const text = `“${name}” will be deleted from the library, and photos of it will no longer match.`;
  const figures = [element("figure", {}, referenceImage(name, sha256))];
  if (!(await ask({ title: "Remove this reference?", text, figures, danger: "Remove" }))) return;
  try {
    await call("DELETE", "references", { query: { name } });
  } catch (error) {
    return announceFailure(`${name} was not removed`, error, { Refresh: reload });
  }
  ((item.nextElementSibling ?? item.previousElementSibling)?.querySelector("button") ?? search).focus();
  item.remove();
  total -= 1;
  describe();
  announce({ title: `Removed ${name}` });
  refreshBatch();
}

async function addSamples() {
  try {
    const samples = (await listSamples()).filter(({ job }) => job === "restore");
    take(await Promise.all(samples.map((sample) => sampleReference(sample))));
  } catch (error) {
    announceFailure("The samples were not added", error, { "Try again": addSamples });
  }
}

function take(files) {
  addToLibrary(files, () => {
    reload();
    refreshBatch();
  });
}

const choose = () => pick(take, { multiple: true });

byId("add-references").addEventListener("click", choose);
byId("add-catalog").addEventListener("click", () => pick(take, { accept: CATALOGS }));
more.addEventListener("click", loadMore);
watchTyping(search, reload);

export const libraryView = { enter: reload, take };
