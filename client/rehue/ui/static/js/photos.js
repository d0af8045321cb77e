// The Photos view: the picker, or the workbench with the batch at hand. The address names the batch and the photo.

import { Activity, announce, announceFailure, leftOut } from "./activity.js";
import { newestOnly } from "./api.js";
import { Batch } from "./batch.js";
import { byId } from "./dom.js";
import { count, number } from "./format.js";
import { pick } from "./intake.js";
import { listSamples, sampleItem, samplePhoto } from "./samples.js";
import { changeSettings, listStyles, settings, showSettings, watchSettings } from "./settings.js";
import { showBatch } from "./workbench.js";

const [picker, workbench, resume, link] = ["picker", "workbench", "resume", "photo-link"].map(byId);
let batch; // It stays at hand behind the picker, until other photos take its place.
let sending = Promise.resolve();
let unsent = 0; // Picks whose photos are not all with the process yet.

const batchAddress = () => `#photo/${batch.id}/${batch.selected.id}`;
const isAtWork = () => !workbench.hidden && !byId("photo-view").hidden;

/** Have the navigation lead back to where the user left this view, even after a reload. */
function pointLink(hash) {
  link.hash = hash;
  sessionStorage.setItem("place", hash);
}

function countUnsent(more) {
  unsent += more;
  sessionStorage.setItem("unsent", unsent);
}

function adopt(next) {
  batch = next;
  sessionStorage.setItem("batch", batch?.id ?? "");
  batch?.addEventListener("change", draw);
}

function draw() {
  if (batch && !batch.photos.length) {
    batch.end();
    adopt(undefined);
  }
  resume.hidden = !batch;
  if (!batch) {
    if (isAtWork()) location.replace("#photo");
    pointLink("#photo");
    return;
  }
  resume.href = batchAddress();
  resume.textContent = `Go on with ${batch.photos.length > 1 ? count(batch.photos.length, "photo") : batch.photos[0].name}`;
  if (!workbench.hidden) pointLink(batchAddress());
  if (!isAtWork()) return;
  // Safari limits how often the address may be replaced.
  if (location.hash.startsWith("#photo/") && location.hash !== link.hash) history.replaceState(null, "", link.hash);
  showBatch(batch, { retry: refreshBatch });
}

/** Send the settings, and learn which results the library or a style has put out of date. */
export function refreshBatch() {
  if (!batch || workbench.hidden) return;
  batch.configure(settings()).catch((error) => {
    for (const photo of batch?.photos ?? []) photo.error = error;
    draw();
  });
}

const enter = newestOnly(
  async (_signal, id, photoId) => {
    const wanted = id ?? sessionStorage.getItem("batch");
    if (wanted && wanted !== batch?.id) {
      const opened = await Batch.open(wanted);
      if (id && id !== sessionStorage.getItem("batch")) showSettings(opened.settings); // A link from elsewhere.
      adopt(opened);
    }
    picker.hidden = Boolean(id);
    workbench.hidden = !id;
    if (!id) pointLink("#photo");
    refreshBatch();
    batch?.select(batch.photos.find((photo) => String(photo.id) === photoId) ?? batch.selected ?? batch.ordered()[0]);
    draw();
    listStyles().catch(() => {}); // The job itself will tell of a server that is down.
  },
  (error, id) => {
    if (error.kind === "batch-gone" && !batch) adopt(undefined);
    if (id) announceFailure("The photos cannot be shown", error);
    picker.hidden = false;
    workbench.hidden = true;
    pointLink("#photo");
    history.replaceState(null, "", link.hash);
  },
);

/** Add images to the batch on the workbench, or start a new one with them. */
function take(images) {
  if (!images.length) return announce({ title: "That folder holds no photos", failed: true });
  const joining = isAtWork();
  const stopper = new AbortController();
  const activity = new Activity(`Sending ${count(images.length, "photo")} to rehue`, { stop: () => stopper.abort() });
  countUnsent(1);
  sending = sending
    .then(() => send(images, joining && batch, activity, stopper.signal))
    .catch((error) => activity.fail("No photo was opened", error, { "Try again": () => take(images) }))
    .finally(() => countUnsent(-1));
}

async function send(images, joined, activity, signal) {
  const target = joined || (await Batch.create(settings()));
  const details = [];
  let added = 0;
  for (const [index, image] of images.entries()) {
    if (signal.aborted || (added && batch !== target)) break;
    activity.advance(`${number(index + 1)} of ${number(images.length)}`, index / images.length);
    try {
      const photo = await target.add(image);
      if (!added++) open(target, photo);
    } catch (error) {
      if (!error.lasting && error.kind !== "batch-full") {
        details.push(leftOut(image.name, error.message));
        continue;
      }
      const rest = images.slice(index);
      const actions = error.lasting ? { "Try again": () => take(rest) } : {};
      const title = `${count(rest.length, "photo")} did not get through`;
      return activity.finish({ title, text: error.message, actions, details, failed: true });
    }
  }
  if (!target.photos.length) target.end();
  if (!details.length) return activity.close();
  activity.finish({ title: `${count(details.length, "file")} cannot be opened`, details, failed: true });
}

/** Only now does the batch before make way: a file that is no picture must close nothing. */
function open(target, photo) {
  target.select(photo);
  if (target === batch) return;
  batch?.end();
  adopt(target);
  pointLink(batchAddress());
  if (!byId("photo-view").hidden) location.hash = batchAddress();
}

/** Enhance the photos at hand, or the next ones, in this style. */
export function useStyle(name) {
  changeSettings({ job: "enhance", style: name });
  location.hash = link.hash;
}

// A sample brings its own reference, so that it works with any library and changes none.
const openSample = newestOnly(
  async (signal, sample) => take([await samplePhoto(sample, signal)]),
  (error) => announceFailure("The sample cannot be opened", error),
);

listSamples().then(
  (samples) => {
    byId("samples").replaceChildren(...samples.map((sample) => sampleItem(sample, () => openSample(sample))));
    showSettings({});
  },
  (error) => announceFailure("The samples cannot be shown", error),
);

pointLink(sessionStorage.getItem("place") ?? "#photo");
watchSettings(refreshBatch);
for (const id of ["choose-photos", "add-photos"])
  byId(id).addEventListener("click", () => pick(take, { multiple: true }));
byId("shoot-photo").addEventListener("click", () => pick(take, { camera: true }));
document.addEventListener("visibilitychange", () => document.hidden || refreshBatch());
addEventListener("online", refreshBatch);
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
// Phones reload without asking.
if (Number(sessionStorage.getItem("unsent"))) {
  announce({ title: "Some photos had not been sent yet", text: "Add those that the strip lacks.", failed: true });
  countUnsent(0);
}

export const photosView = { enter, take };
