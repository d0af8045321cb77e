// What Restore made of a photo: its objects, the places that the user must decide, and the ways on after no match.

import { Activity, announceFailure } from "./activity.js";
import { byId, element, iconButton } from "./dom.js";
import { findReference } from "./finder.js";
import { percent } from "./format.js";
import { pick } from "./intake.js";
import { notify } from "./notices.js";
import { referenceImage, referenceTitle } from "./references.js";
import { applyToAll } from "./series.js";

const THUMBNAIL_SIDE = 160;

const [objects, doubts, share] = ["objects", "doubts", "share-reference"].map(byId);

export function showRestored(outcome, editor) {
  const { batch, photo } = editor;
  const found = outcome?.objects ?? [];
  objects.replaceChildren(...found.map((each, place) => objectItem(each, place, editor)));
  doubts.replaceChildren(...(outcome?.doubts ?? []).map((doubt) => doubtCard(doubt, editor)));
  byId("crop-field").hidden = !found.some(({ crop }) => crop);
  share.hidden = !outcome?.own_reference?.matched || batch.photos.length < 2;
  share.onclick = () => applyToAll(batch, photo, { reference: photo.edits.reference });
  if (outcome?.status === "no_match" && !outcome.doubts.length) showNoMatch(outcome, editor);
}

/** What to draw on the photo: see showMarks. */
export function marksOf({ objects, doubts, status }, editor) {
  const { gray } = editor.photo.edits;
  const toDoubt = (place) => () => byId("doubts").children[place].scrollIntoView({ block: "nearest" });
  const outlined = objects.map(({ outline, crop }, place) => {
    return { outline, label: objects.length > 1 && String(place + 1), onclick: () => crop && editor.showCrop(place) };
  });
  return [
    ...(objects.length === 1 && objects[0].shape === "scene" ? [] : outlined),
    ...doubts.map(({ outline }, place) => ({ outline, label: "?", doubtful: true, onclick: toDoubt(place) })),
    ...(gray && !["restored", "no_match"].includes(status) ? [{ spot: gray }] : []),
  ];
}

/** A part of the photo as it was shot, or all of it. */
function cutout({ batch, photo }, outline) {
  return element("img", { alt: "In your photo", src: batch.address(photo, "cutout", { outline: outline?.join() }) });
}

const confirm = (editor, reference, outline) => editor.edit({ confirm: { reference, outline } });

async function search(editor, outline) {
  const name = await findReference(cutout(editor, outline));
  if (name) confirm(editor, name, outline);
}

function objectItem({ reference, sha256, confidence, outline, crop }, place, editor) {
  const { batch, photo } = editor;
  const own = photo.outcome.own_reference?.matched;
  const src = batch.address(photo, "picture", { crop: place, side: THUMBNAIL_SIDE, stamp: photo.stamp });
  const button = element(
    "button",
    { class: "object", onclick: () => crop && editor.showCrop(editor.crop === place ? null : place) },
    photo.outcome.objects.length > 1 && element("span", { class: "number" }, String(place + 1)),
    crop ? element("img", { alt: "", loading: "lazy", src }) : !own && referenceImage(reference, sha256),
    element("span", {}, referenceTitle(reference), element("span", { class: "hint" }, `${percent(confidence)} sure`)),
  );
  const change =
    !own && iconButton("search", `Choose another reference than ${reference}`, () => search(editor, outline));
  return element("li", {}, button, change);
}

function doubtCard({ outline, candidates }, editor) {
  const choices = candidates.map(({ reference, sha256, confidence }) =>
    element(
      "button",
      { class: "choice", onclick: () => confirm(editor, reference, outline) },
      referenceImage(reference, sha256),
      referenceTitle(reference),
      element("span", { class: "hint" }, `${percent(confidence)} likely`),
    ),
  );
  const yours = element("figure", {}, cutout(editor, outline), element("figcaption", { class: "hint" }, "Your photo"));
  return element(
    "section",
    { class: "card doubt" },
    element("h2", {}, choices.length > 1 ? "Which one is this?" : "Is this the one?"),
    element("div", { class: "lineup" }, yours, element("div", { class: "choices" }, ...choices)),
    element(
      "div",
      { class: "row" },
      element("button", { onclick: () => search(editor, outline) }, "Search the library"),
      element("button", { onclick: () => confirm(editor, null, outline) }, choices.length > 1 ? "None of these" : "No"),
    ),
  );
}

function showNoMatch({ own_reference, empty_library }, editor) {
  const actions = {
    "Pick its reference": () => pick(([image]) => restoreAgainst(image, editor)),
    ...(empty_library
      ? { "Open the library": () => (location.hash = "library") }
      : { "Search the library": () => search(editor, null) }),
    "Enhance instead": () => editor.edit({ enhance_instead: true }),
  };
  let [title, text] = [
    "Nothing was recognized",
    "Restore needs a clean picture of the object, in the library or picked here.",
  ];
  if (own_reference) {
    [title, text] = [`“${own_reference.name}” was not found in this photo`, "Pick a clean picture of the same object."];
  } else if (empty_library) {
    title = "The library is empty";
  }
  notify(byId("photo-notice"), { title, text, actions });
}

async function restoreAgainst(image, editor) {
  const activity = new Activity(`Sending ${image.name} to rehue`);
  try {
    editor.edit({ reference: await editor.batch.addReference(image) });
  } catch (error) {
    announceFailure(`${image.name} cannot be a reference`, error);
  }
  activity.close();
}
