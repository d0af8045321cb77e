// The strip of a batch's photos, each with its state, and those that need a look first.

import { needsLook, stateOf } from "./batch.js";
import { byId, element } from "./dom.js";
import { count, number } from "./format.js";

const STATES = {
  // What a screen reader says, and the mark on the thumbnail.
  waiting: ["waiting", ""],
  doubtful: ["to check", "?"],
  no_match: ["no match", "!"],
  error: ["failed", "!"],
  restored: ["restored", "✓"],
  enhanced: ["enhanced", "✓"],
  unchanged: ["good as it is", "="],
};

const [strip, tally, next] = ["strip", "tally", "next-doubt"].map(byId);
const items = new WeakMap();
let inView; // The selected photo and its place, when the strip was last scrolled to it.

export function showStrip(batch) {
  const photos = batch.ordered();
  const wanted = photos.map((photo) => update(photo, batch));
  // Items that are in place stay, so that the focus and a finger's scrolling do.
  for (const item of new Set(strip.children).difference(new Set(wanted))) item.remove();
  wanted.forEach((item, place) => strip.children[place] === item || strip.insertBefore(item, strip.children[place]));

  const waiting = photos.filter((photo) => stateOf(photo) === "waiting").length;
  const done = waiting ? `${number(photos.length - waiting)} of ` : "";
  tally.textContent = `${done}${count(photos.length, "photo")}${waiting ? " done" : ""}`;
  const doubts = photos.filter(needsLook);
  next.hidden = !doubts.length;
  next.textContent = `${number(doubts.length)} to check`;
  next.onclick = () => batch.select(doubts[(doubts.indexOf(batch.selected) + 1) % doubts.length]);

  const place = `${batch.selected.id} ${photos.indexOf(batch.selected)}`;
  if (place !== inView) reveal(items.get(batch.selected));
  inView = place;
}

function update(photo, batch) {
  if (!items.has(photo)) {
    const parts = [element("img", { alt: "", loading: "lazy" }), element("span", { "aria-hidden": "true" })];
    items.set(photo, element("li", {}, element("button", { onclick: () => batch.select(photo) }, ...parts)));
  }
  const button = items.get(photo).firstChild;
  const [image, mark] = button.children;
  const state = stateOf(photo);
  if (state !== "waiting" && image.dataset.stamp !== photo.stamp) {
    image.dataset.stamp = photo.stamp;
    image.src = batch.address(photo, "thumbnail", { stamp: photo.stamp });
  }
  if (button.dataset.state !== state) {
    button.dataset.state = state;
    button.title = button.ariaLabel = `${photo.name}, ${STATES[state][0]}`;
    mark.textContent = STATES[state][1];
  }
  button.ariaCurrent = photo === batch.selected ? "true" : null;
  button.tabIndex = photo === batch.selected ? 0 : -1;
  return items.get(photo);
}

/** Scroll the strip, and not the page. */
function reveal({ offsetLeft, offsetWidth }) {
  const least = offsetLeft + 1.5 * offsetWidth - strip.clientWidth;
  strip.scrollLeft = Math.min(Math.max(strip.scrollLeft, least), offsetLeft - offsetWidth / 2);
}

strip.addEventListener("keydown", ({ key, target }) => {
  const side = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[key];
  const neighbor = side && target.parentNode[side]?.firstChild;
  neighbor?.focus();
  neighbor?.click();
});
