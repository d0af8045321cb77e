// A dialog in which the user searches the library for what a photo shows.

import { newestOnly } from "./api.js";
import { showDialog } from "./dialog.js";
import { byId, element } from "./dom.js";
import { findReferences, referenceImage, referenceTitle, watchTyping } from "./references.js";

const [dialog, search, found, note] = ["finder", "finder-search", "finder-found", "finder-note"].map(byId);

const load = newestOnly(
  async (signal) => {
    const { references, next } = await findReferences(search, "", signal);
    found.replaceChildren(...references.map(choice));
    note.textContent = next ? "Type more to narrow these down." : references.length ? "" : "Nothing found.";
  },
  (error) => {
    found.replaceChildren();
    note.textContent = error.message;
  },
);

function choice({ name, sha256, fields }) {
  const described = element("span", { class: "hint" }, Object.values(fields).slice(0, 3).join(" · "));
  const onclick = () => dialog.close(name);
  return element("button", { class: "choice", onclick }, referenceImage(name, sha256), referenceTitle(name), described);
}

/** Resolve to the name of the reference that the user chooses, or to "". `picture` shows what to look for. */
export function findReference(picture) {
  byId("finder-picture").replaceChildren(picture);
  search.value = "";
  found.replaceChildren();
  load();
  return showDialog(dialog);
}

watchTyping(search, load);
byId("finder-close").addEventListener("click", () => dialog.close());
