// A job's result: the verdict, the objects or the variants, and the controls that act on the one shown.

import { address, newestOnly, thumbnailAddress } from "./api.js";
import { showOutlines, showPictures, showStrength } from "./comparison.js";
import { byId, element, entry, showBlob } from "./dom.js";
import { download } from "./downloads.js";
import { label, percent, signed } from "./format.js";
import { notifyError } from "./notices.js";

const THUMBNAIL_SIDE = 240;
const VERDICTS = { restored: "Restored", enhanced: "Enhanced", unchanged: "Good as it is" };

const [card, variants, strength, notice] = ["result", "variants", "strength", "download-notice"].map(byId);
let shown; // { photo, before, variant, ticked }. The last two differ while the ticked variant's picture is on its way.

/** Fetch a variant's pictures, then show the result all at once. `original` is the photo's own preview. */
export async function showResult(photo, original, { variants: list, one_off, glary }, signal) {
  const [best] = list;
  const rectified = "frame" in JSON.parse(best.recipe);
  const render = (query) => photo.call("POST", "preview", { query, body: best.recipe, signal });
  // A rectified result has another shape, so it is compared with the same cut of the photo.
  const [before, after] = await Promise.all([rectified ? render({ strength: 0 }) : original, render()]);
  chooseVariant.cancel();
  shown = { photo, before, ticked: best };
  best.picture = after;
  const objects = best.objects ?? [];
  byId("objects").replaceChildren(...objects.map((found) => objectItem(found, one_off)));
  byId("advice").textContent = advice(best, objects, glary, one_off);
  byId("outline-field").hidden = !objects.length || rectified;
  showOutlines(rectified ? [] : objects.map(({ outline }) => outline));
  variants.replaceChildren(
    ...(list.length > 1 ? list.map((variant, place) => variantChoice(variant, place, signal)) : []),
  );
  card.hidden = false;
  await showVariant(best);
}

export function hideResult() {
  chooseVariant.cancel();
  card.hidden = true;
  shown = undefined;
}

export function resetStrength() {
  strength.value = 100;
  applyStrength();
}

const chooseVariant = newestOnly(
  async (signal, variant) => {
    shown.ticked = variant;
    variant.picture ??= await shown.photo.call("POST", "preview", { body: variant.recipe, signal });
    await showVariant(variant);
  },
  (error) => {
    shown.ticked = shown.variant;
    shown.ticked.choice.checked = true;
    notifyError(notice, "That variant cannot be shown", error);
  },
);

function showVariant(variant) {
  shown.variant = variant;
  byId("verdict").textContent = VERDICTS[variant.status];
  byId("parameters").replaceChildren(...parameterEntries(variant));
  byId("strength-field").hidden = variant.status === "unchanged";
  notice.replaceChildren();
  return showPictures(shown.before, variant.picture);
}

function advice({ status, recipe }, objects, glary, oneOff) {
  const { style } = JSON.parse(recipe);
  const glare = Math.max(...objects.map((found) => found.glare));
  const notes = [
    style && `In the style “${style}”.`,
    status === "unchanged" && "No adjustment ranked higher than the photo itself.",
    glary && `Glare hides ${percent(glare)} of it. Another shot from a different angle will do better.`,
    oneOff && "Used just once. Your library is unchanged.",
  ];
  return notes.filter(Boolean).join(" ");
}

/** The controls that moved. Those of "auto" rest at 0. The paper's are factors, beside a pivot that is no control. */
function parameterEntries({ status, recipe, parameters = {} }) {
  if (status === "unchanged") return [];
  const write = JSON.parse(recipe).correction.kind === "auto" ? signed : (value) => value.toFixed(2);
  return Object.entries(parameters)
    .filter(([name, value]) => name !== "pivot" && Math.abs(value) >= 0.005)
    .map(([name, value]) => entry(label(name), write(value)));
}

function objectItem({ reference, sha256, inliers, coverage }, oneOff) {
  const src = oneOff ? address(`photos/${oneOff}/preview`) : thumbnailAddress(reference, sha256);
  // Only an admin's token may see the library's images.
  const onerror = ({ target }) => target.remove();
  const evidence = `${inliers} features match, over ${percent(coverage)} of it`;
  return element(
    "li",
    {},
    element("img", { alt: "", src, onerror }),
    element("div", {}, element("strong", {}, reference), element("span", { class: "hint" }, evidence)),
  );
}

function variantChoice(variant, place, signal) {
  const picture = element("img", { alt: "" });
  shown.photo
    .call("POST", "preview", { query: { side: THUMBNAIL_SIDE }, body: variant.recipe, signal })
    .then((blob) => showBlob(picture, blob))
    .then(() => URL.revokeObjectURL(picture.src))
    .catch(() => {}); // The choice works without its thumbnail.
  variant.choice = element("input", { type: "radio", name: "variant", onchange: () => chooseVariant(variant) });
  variant.choice.checked = place === 0;
  return element("label", {}, picture, variant.choice, place ? `Variant ${place + 1}` : "Best");
}

function applyStrength() {
  byId("strength-value").textContent = strength.ariaValueText = `${strength.value}%`;
  showStrength(strength.value / 100);
}

strength.addEventListener("input", applyStrength);
byId("show-outline").addEventListener("change", ({ target }) =>
  byId("outlines").toggleAttribute("hidden", !target.checked),
);
for (const button of card.querySelectorAll("[data-download]")) {
  button.addEventListener("click", () =>
    download(button.dataset.download, shown.photo, shown.ticked.recipe, strength.value / 100),
  );
}
