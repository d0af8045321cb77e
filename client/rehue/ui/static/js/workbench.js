// The workbench: a batch's strip, and its selected photo beside what was made of it.

import { announceFailure } from "./activity.js";
import { isCurrent } from "./batch.js";
import { ask } from "./dialog.js";
import { byId } from "./dom.js";
import { download, downloadAll } from "./downloads.js";
import { showEnhanced } from "./enhanced.js";
import { bytes, count, percent, sentences } from "./format.js";
import { showMeter } from "./meter.js";
import { notify, notifyError } from "./notices.js";
import { marksOf, showRestored } from "./restored.js";
import { showStage } from "./stage.js";
import { showStrip } from "./strip.js";

const DOING = { restore: "Looking for its reference…", enhance: "Finding the best look…" };

const [workbench, notice, strength, whole] = ["workbench", "photo-notice", "strength", "show-whole"].map(byId);
let editor;
let cropping; // The setting, when the workbench was last drawn.

/** What the panels may do with the selected photo. */
class Editor {
  crop; // The number of the object that the user wants to see by itself, or null for the whole photo.
  draft; // Edits under a finger that is still on a slider.
  drawn; // The outcome or the error that the panel shows.

  constructor(batch, retry) {
    Object.assign(this, { batch, retry, photo: batch.selected });
  }

  /** Show edits without saving them. */
  preview(changes) {
    this.draft = changes;
    draw();
  }

  async edit(changes) {
    const { draft } = this;
    try {
      await this.batch.edit(this.photo, changes);
    } catch (error) {
      announceFailure(`${this.photo.name} was not changed`, error);
    }
    if (this.draft === draft) this.draft = undefined;
    this.drawn = undefined;
    draw();
  }

  showCrop(crop) {
    this.crop = crop;
    draw();
  }
}

export function showBatch(batch, { retry }) {
  if (editor?.photo !== batch.selected) editor = new Editor(batch, retry);
  showStrip(batch);
  draw();
}

function draw() {
  const { batch, photo } = editor;
  const { job, crop } = batch.settings;
  // The last result stays in view while other options of the same job are tried, but it cannot be downloaded.
  const outcome = !photo.error && photo.outcome?.job === job ? photo.outcome : undefined;
  const hasResult = Boolean(outcome) && outcome.status !== "no_match";
  workbench.ariaBusy = !photo.error && (photo.pending > 0 || !isCurrent(photo));
  byId("photo-name").textContent = photo.name;
  byId("photo-facts").textContent = `${photo.width} × ${photo.height} · ${bytes(photo.size)}`;

  const crops = outcome?.objects.filter((found) => found.crop).length ?? 0;
  if (cropping === !crop) editor.crop = crop ? 0 : null; // The setting has just changed, and that must be seen.
  cropping = crop;
  if (editor.crop === undefined && crop && crops === 1) editor.crop = 0;
  const shownCrop = outcome?.objects[editor.crop]?.crop ? editor.crop : undefined;

  if (editor.drawn !== (photo.error ?? outcome ?? job)) drawPanel(outcome, hasResult);
  for (const [place, button] of [...byId("objects").querySelectorAll(".object")].entries()) {
    button.ariaPressed = place === shownCrop;
  }
  whole.hidden = shownCrop === undefined;
  showStage({
    route: batch.route(photo, "picture"),
    crop: shownCrop,
    stamp: hasResult && outcome.stamp,
    draft: editor.draft,
    marks: outcome && shownCrop === undefined ? marksOf(outcome, editor) : [],
  });

  for (const button of document.querySelectorAll("[data-download]")) {
    button.disabled = !hasResult || !isCurrent(photo);
    button.onclick = () => download(button.dataset.download, batch, photo, shownCrop);
  }
  const pictures = batch.photos.reduce((sum, each) => sum + each.pictures, 0);
  byId("download-count").textContent = `ZIP of ${count(pictures, "picture")}`;
  byId("download").classList.toggle("primary", pictures <= 1);
  byId("download-all").classList.toggle("primary", pictures > 1);
}

function drawPanel(outcome, hasResult) {
  const { batch, photo } = editor;
  editor.drawn = photo.error ?? outcome ?? batch.settings.job;
  byId("result").hidden = !hasResult;
  byId("meter").hidden = true;
  notice.replaceChildren();
  showRestored(outcome, editor);
  showEnhanced(outcome, editor);
  if (photo.error) {
    const undo = photo.edited ? { "Undo my changes": () => editor.edit({ reset: true }) } : {};
    return notifyError(notice, "That did not work", photo.error, { "Try again": editor.retry, ...undo });
  }
  if (!outcome) return notify(notice, { text: DOING[batch.settings.job] });

  showMeter(outcome);
  byId("verdict").textContent = verdict(outcome);
  byId("advice").textContent = advice(outcome, photo);
  byId("reset").hidden = !photo.edited;
  byId("strength-field").hidden = outcome.status === "unchanged" && outcome.strength > 0;
  strength.max = 100 * outcome.max_strength;
  if (!editor.draft) strength.value = 100 * outcome.strength;
  labelStrength();
}

function verdict({ status, objects, strength }) {
  if (status === "restored") return objects.length > 1 ? `${count(objects.length, "object")} restored` : "Restored";
  if (status === "enhanced") return "Enhanced";
  return strength ? "Good as it is" : "Left as it is";
}

function advice({ job, status, style, glare, at_limit, own_reference }, { edits }) {
  return sentences(
    job === "restore" && status !== "restored" && "Nothing was recognized in it.",
    style && `In the style “${style}”.`,
    glare && `Glare hides ${percent(glare)} of it. Another shot from a different angle will do better.`,
    at_limit && "That is the most that one photo can give. Shoot the rest separately.",
    own_reference?.matched && "Against your own picture. The library is unchanged.",
    own_reference?.matched === false && status === "restored" && `“${own_reference.name}” was not found in it.`,
    edits.gray && status !== "restored" && "The marked spot is made neutral.",
  );
}

function labelStrength() {
  byId("strength-value").textContent = strength.ariaValueText = `${strength.value}%`;
}

const strengthEdit = () => ({ strength: strength.value / 100 });

strength.addEventListener("input", () => {
  labelStrength();
  editor.preview(strengthEdit());
});
strength.addEventListener("change", () => editor.edit(strengthEdit()));
// A slider that is let go where it started sends no "change".
byId("result").addEventListener("pointerup", () =>
  setTimeout(() => editor.draft && !editor.photo.pending && editor.edit(editor.draft)),
);
whole.addEventListener("click", () => editor.showCrop(null));
byId("reset").addEventListener("click", () => editor.edit({ reset: true }));
byId("download-all").addEventListener("click", () => downloadAll(editor.batch));
byId("remove-photo").addEventListener("click", async () => {
  const { batch, photo } = editor;
  const text = `“${photo.name}” and your changes to it leave this batch. Your own file stays.`;
  if (!(await ask({ title: "Take this photo out?", text, danger: "Take out" }))) return;
  batch.remove(photo).catch((error) => announceFailure(`${photo.name} was not taken out`, error));
});
