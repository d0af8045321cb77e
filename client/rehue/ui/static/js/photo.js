// The Photo view: take a photo in, run the chosen job on it, and say what to do when that gives no result.

import { newestOnly } from "./api.js";
import { clearPictures, showPictures } from "./comparison.js";
import { byId } from "./dom.js";
import { bytes, count } from "./format.js";
import { HeldPhoto } from "./held.js";
import { pick } from "./intake.js";
import { hideMeter, showMeter } from "./meter.js";
import { notify, notifyError, notifyProgress } from "./notices.js";
import { chooseJob, chooseStyle, job, listStyles, options, showControls, watchOptions } from "./options.js";
import { hideResult, resetStrength, showResult } from "./result.js";
import { listSamples, sampleItem, samplePhoto, sampleReference } from "./samples.js";

const DOING = { restore: "Looking for its reference", enhance: "Finding the best look" };

const [workbench, notice] = ["workbench", "photo-notice"].map(byId);
let photo; // A HeldPhoto, or none on the welcome screen.
let reference; // A HeldPhoto to restore against in place of the library, or none.
let original; // The photo's preview, once it has come.
let stale; // Whether the job is worth running again on the way back from another view.
let lastJob; // Its result stays up while other options of the same job are tried.

const run = newestOnly(async (signal) => {
  stale = false;
  showBusy(true);
  if (job() !== lastJob) clearResult();
  lastJob = job();
  const [name, query] = [job(), options()];
  if (!original) await showOriginal(signal);
  if (byId("result").hidden) notifyProgress(notice, DOING[name]);

  const [held, own] = [photo, name === "restore" && reference];
  const ask = (more) => held.call("POST", name, { query: { ...query, ...more }, signal });
  const outcome = await (own ? own.withId((id) => ask({ reference: id, reference_name: own.name })) : ask());
  if (outcome.variants.length) {
    await showResult(photo, original, outcome, signal);
    signal.throwIfAborted();
    notice.replaceChildren();
  } else {
    showNoMatch(outcome.message);
  }
  showMeter(outcome);
  showBusy(false);
}, showFailure);

/** The last result stays in view meanwhile, but it is not what the controls say, so it cannot be downloaded. */
function showBusy(busy) {
  workbench.ariaBusy = busy;
  for (const button of workbench.querySelectorAll("[data-download]")) button.disabled = busy;
}

async function showOriginal(signal) {
  notifyProgress(notice, "Opening the photo");
  const { width, height } = await photo.hold();
  signal.throwIfAborted();
  original = await photo.call("GET", "preview", { signal });
  byId("photo-facts").textContent = `${width} × ${height} · ${bytes(photo.file.size)}`;
  await showPictures(original);
  signal.throwIfAborted();
}

function clearResult() {
  hideResult();
  hideMeter();
  if (original) showPictures(original);
}

function showNoMatch(reason) {
  clearResult();
  stale = true;
  notify(notice, { title: "Nothing was recognized", text: reason, actions: waysOut() });
}

function showFailure(error) {
  showBusy(false);
  stale = true;
  if (!original) {
    const { name } = photo;
    close();
    return notifyError(byId("welcome-notice"), `${name} cannot be opened`, error);
  }
  clearResult();
  if (error.kind === "empty-library") {
    const text = "Restore needs a clean image of the object. Pick one for this photo alone, or add it to the library.";
    notify(notice, { title: "The library is empty", text, actions: waysOut() });
  } else if (reference && job() === "restore") {
    notifyError(notice, "That did not work", error, { "Try again": run, ...waysOut() });
  } else {
    notifyError(notice, "That did not work", error, { "Try again": run });
  }
}

function waysOut() {
  return {
    "Pick its reference": () => pick(([image]) => restoreAgainst(image)),
    ...(reference
      ? { "Search the library": restoreAgainst }
      : { "Open the library": () => (location.hash = "library") }),
    "Enhance instead"() {
      chooseJob("enhance");
      scrollTo(0, 0);
      run();
    },
  };
}

function restoreAgainst(image) {
  reference?.release();
  reference = image && new HeldPhoto(image);
  run();
}

function close() {
  run.cancel();
  openSample.cancel();
  photo?.release();
  reference?.release();
  photo = reference = original = undefined;
  clearResult();
  clearPictures();
  resetStrength();
  byId("welcome-notice").replaceChildren();
  byId("welcome").hidden = false;
  workbench.hidden = true;
}

function open(image, itsReference) {
  close();
  photo = new HeldPhoto(image);
  byId("photo-name").textContent = image.name;
  byId("photo-facts").textContent = byId("photo-hint").textContent = "";
  byId("welcome").hidden = true;
  workbench.hidden = false;
  scrollTo(0, 0);
  byId("photo-name").focus({ preventScroll: true });
  restoreAgainst(itsReference);
}

// A sample brings its own reference, so that it works with any library and changes none.
const openSample = newestOnly(
  async (signal, sample) => {
    const needed = sample.job === "restore" ? sampleReference(sample, signal) : undefined;
    open(...(await Promise.all([samplePhoto(sample, signal), needed])));
  },
  (error) => notifyError(byId("welcome-notice"), "The sample cannot be opened", error),
);

const showSamples = newestOnly(
  async () => {
    byId("samples").replaceChildren(
      ...(await listSamples()).map((sample) => sampleItem(sample, () => openSample(sample))),
    );
    showControls();
  },
  (error) => notifyError(byId("welcome-notice"), "The samples cannot be shown", error),
);

function take(images) {
  if (!images.length) return;
  open(images[0]);
  if (images.length > 1) {
    byId("photo-hint").textContent =
      `The first of ${count(images.length, "photo")}. To do them all, run “rehue ${job()}”.`;
  }
}

/** Back from another view, the library or the styles may have changed. */
function enter() {
  if (photo && stale) run();
  listStyles().catch(() => {}); // The job itself will tell of a server that is down.
}

/** Enhance the photo at hand, or the next one, in this style. */
export function useStyle(name) {
  chooseJob("enhance");
  chooseStyle(name);
  stale = true;
  location.hash = "photo";
}

watchOptions(() => photo && run());
byId("choose-photo").addEventListener("click", () => pick(take));
byId("shoot-photo").addEventListener("click", () => pick(take, { camera: true }));
byId("close-photo").addEventListener("click", () => {
  close();
  byId("choose-photo").focus();
});
showControls();
showSamples();

export const photoView = { enter, take };
