// The before/after picture, with its divider, the outlines of the objects and the gray spot.

import { byId, element, shape, showBlob } from "./dom.js";
import { SLOP } from "./touch.js";

const frame = byId("comparison");
const [before, after, split, outlines, marks] = ["before", "after", "split", "outlines", "marks"].map(byId);
let press; // Where the pointer went down, and whether it has begun to drag.
let takeSpot; // Is given the next spot that is tapped.

function moveDivider(percent) {
  split.value = percent;
  split.ariaValueText = `${split.value}% before, ${100 - split.value}% after`;
  frame.style.setProperty("--split", `${percent}%`);
}

/** Where a pointer is, as [x, y] in fractions of the picture. */
function spotOf({ clientX, clientY }) {
  const { left, top, width, height } = frame.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

split.addEventListener("input", () => moveDivider(split.value));
frame.addEventListener("pointerdown", ({ clientX, clientY }) => (press = { clientX, clientY, dragging: false }));
frame.addEventListener("pointermove", (event) => {
  if (!press || !event.buttons || takeSpot) return;
  const [across, down] = [event.clientX - press.clientX, event.clientY - press.clientY].map(Math.abs);
  if (!press.dragging && Math.max(across, down) >= SLOP) {
    if (event.pointerType === "touch" && down >= across) return void (press = undefined);
    press.dragging = true;
    frame.setPointerCapture(event.pointerId);
  }
  if (press.dragging) moveDivider(100 * spotOf(event)[0]);
});
frame.addEventListener("click", (event) => {
  if (takeSpot) takeSpot(spotOf(event));
  else if (event.pointerType === "mouse" && event.target === frame) moveDivider(100 * spotOf(event)[0]);
});
before.addEventListener("load", () => frame.style.setProperty("--aspect", before.naturalWidth / before.naturalHeight));

/** Show two pictures against each other, or the first alone. Without a first, the one that is there stays. */
export async function showPictures(beforeBlob, afterBlob) {
  await Promise.all([beforeBlob && showBlob(before, beforeBlob), afterBlob && showBlob(after, afterBlob)]);
  frame.classList.toggle("corrected", Boolean(afterBlob));
}

export function clearPictures() {
  frame.classList.remove("corrected");
  for (const image of [before, after]) {
    URL.revokeObjectURL(image.src);
    image.removeAttribute("src");
  }
  showMarks([]);
}

/** Draw each of { outline, label, doubtful, onclick }, or a { spot }. Places are [x, y] in fractions of the photo. */
export function showMarks(list) {
  const outlined = list.filter(({ outline }) => outline);
  outlines.replaceChildren(
    ...outlined.map(({ outline, doubtful, onclick }) =>
      shape("polygon", { points: outline.join(" "), class: doubtful ? "doubtful" : "", onclick }),
    ),
  );
  marks.replaceChildren(...list.filter(({ label, spot }) => label || spot).map(mark));
}

function mark({ outline, spot, label, doubtful }) {
  const node = element("span", { class: spot ? "spot" : doubtful ? "doubtful" : "" }, label);
  // Inside the top left corner, so that it cannot be taken for a neighbor's.
  const [x, y] = spot ?? [0, 1].map((axis) => 0.8 * outline[0][axis] + 0.2 * outline[2][axis]);
  node.style.setProperty("--x", x);
  node.style.setProperty("--y", y);
  return node;
}

/** Hand each tap on the picture to `take`, or, without it, give the divider back. */
export function pickSpot(take) {
  takeSpot = take;
  frame.classList.toggle("picking", Boolean(take));
}
