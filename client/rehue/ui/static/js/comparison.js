// The before/after picture, with its divider and the outlines of the objects found.

import { byId, shape, showBlob } from "./dom.js";

const frame = byId("comparison");
const [before, after, split, outlines] = ["before", "after", "split", "outlines"].map(byId);

function moveDivider(percent) {
  split.value = percent;
  split.ariaValueText = `${split.value}% before, ${100 - split.value}% after`;
  frame.style.setProperty("--split", `${percent}%`);
}

function followPointer({ clientX }) {
  const { left, width } = frame.getBoundingClientRect();
  moveDivider(100 * Math.min(Math.max((clientX - left) / width, 0), 1));
}

split.addEventListener("input", () => moveDivider(split.value));
frame.addEventListener("pointerdown", (event) => {
  frame.setPointerCapture(event.pointerId);
  if (event.pointerType !== "touch") followPointer(event); // A finger may be about to scroll the page.
});
frame.addEventListener("pointermove", (event) => frame.hasPointerCapture(event.pointerId) && followPointer(event));
frame.addEventListener("click", followPointer);
before.addEventListener("load", () => frame.style.setProperty("--aspect", before.naturalWidth / before.naturalHeight));

/** Show two previews against each other, or the first alone. */
export async function showPictures(beforeBlob, afterBlob) {
  frame.classList.toggle("corrected", Boolean(afterBlob));
  await Promise.all([showBlob(before, beforeBlob), afterBlob && showBlob(after, afterBlob)]);
}

export function clearPictures() {
  frame.classList.remove("corrected");
  for (const image of [before, after]) {
    URL.revokeObjectURL(image.src);
    image.removeAttribute("src");
  }
  moveDivider(50);
}

/** Draw each outline: a list of [x, y] in fractions of the photo. */
export function showOutlines(list) {
  outlines.replaceChildren(...list.map((points) => shape("polygon", { points: points.join(" ") })));
}

export function showStrength(strength) {
  frame.style.setProperty("--strength", strength);
}
