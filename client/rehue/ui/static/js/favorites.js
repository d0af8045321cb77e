// The photos chosen for the next style, each once.

import { byId } from "./dom.js";
import { count, sentences } from "./format.js";
import { pick } from "./intake.js";

let favorites = [];
let copies = 0;
let taking = Promise.resolve();

/** Resolve to the favorites, once all that were picked have been compared. */
export const chosenFavorites = () => taking.then(() => favorites);

export function takeFavorites(images) {
  taking = taking.then(async () => {
    for (const image of images) {
      if (await isCopy(image.file)) copies += 1;
      else favorites = [...favorites, image];
    }
    showCount();
  });
}

export function clearFavorites() {
  [favorites, copies] = [[], 0];
  showCount();
}

/** Bytes are compared, since a page on plain HTTP is given no hash function. Only files of one size are read. */
async function isCopy(file) {
  const read = async (blob) => new Uint8Array(await blob.arrayBuffer());
  for (const other of favorites.filter((image) => image.file.size === file.size)) {
    const [ours, theirs] = await Promise.all([file, other.file].map(read)).catch(() => []);
    if (ours?.every((byte, place) => byte === theirs[place])) return true;
  }
  return false;
}

function showCount() {
  byId("clear-favorites").hidden = !favorites.length;
  byId("favorites-count").textContent = favorites.length
    ? sentences(`${count(favorites.length, "photo")} chosen.`, copies && `${count(copies, "duplicate")} left out.`)
    : "Pick or drop photos whose look you love.";
}

byId("choose-favorites").addEventListener("click", () => pick(takeFavorites, { multiple: true }));
byId("clear-favorites").addEventListener("click", () => {
  clearFavorites();
  byId("choose-favorites").focus();
});
showCount();
