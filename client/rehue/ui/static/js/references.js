// A reference of the library as the page shows it, and the search that the Library and the finder share.

import { address, call } from "./api.js";
import { element } from "./dom.js";

const PAGE = 60; // References a request: a few screens of them.
const TYPING_MS = 150; // The pause after which a search starts.

/** The hash makes the address change when the image does, so that the browser may keep what it has fetched. */
export function referenceImage(name, sha256) {
  const src = address("references/thumbnail", { name, sha256 });
  const onerror = ({ target }) => target.remove(); // Only an admin's token may see the library's images.
  return element("img", { loading: "lazy", alt: "", src, onerror });
}

/** The whole name, however long, since two may differ only at the end. */
export function referenceTitle(name) {
  const folder = name.slice(0, name.lastIndexOf("/") + 1);
  return element("span", { class: "title" }, folder && element("span", {}, folder), name.slice(folder.length));
}

/** What a search box holds, without the tabs and line breaks that come with a spreadsheet's cell. */
export const searchText = (box) => box.value.replaceAll(/[\s\p{Cc}]+/gu, " ").trim();

/** Resolve to the next page that has anything, or to the last. */
export async function findReferences(box, after, signal) {
  const page = await call("GET", "references", { query: { after, search: searchText(box), limit: PAGE }, signal });
  return page.references.length || !page.next ? page : findReferences(box, page.next, signal);
}

/** Call `search` once the typing pauses. */
export function watchTyping(box, search) {
  let typing;
  box.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MS);
  });
}
