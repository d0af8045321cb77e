// Training a style from favorite photos, with progress.

import { call, forEachAtOnce } from "./api.js";
import { byId } from "./dom.js";
import { bytes, count, number } from "./format.js";
import { pick } from "./intake.js";
import { confirm, failure, notify, notifyError, notifyProgress } from "./notices.js";
import { listStyles } from "./options.js";
import { useStyle } from "./photo.js";

const MOST_FAVORITES = 400; // The process has room for small copies of this many.
const POLL_MS = 300;
const STAGES = {
  // Where each starts and ends on the progress bar.
  opening: [0, 0.5, "Opening the photos"],
  reading: [0.5, 0.65, "Describing them"],
  training: [0.65, 1, "Learning their look"],
};
const PHOTO_FAULTS = new Set(["unreadable-image", "too-large"]); // These spoil one photo, not the training.

const [form, nameField, notice, failures] = ["style-form", "style-name", "training-notice", "training-failures"].map(
  byId,
);
const favorites = new Map(); // By name, size and time, so that a photo dropped twice counts once.
let training = false;

export function takeFavorites(images) {
  if (training) return;
  for (const image of images) favorites.set(`${image.name} ${image.file.size} ${image.file.lastModified}`, image);
  showCount();
}

/** Call `trained` after each training that succeeds. */
export function watchTraining(trained) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const name = nameField.value.trim();
    setTraining(true);
    try {
      if (await mayTrain(name)) showSummary(name, await train(name));
      trained();
    } catch (error) {
      notifyError(notice, "No style was trained", error);
    } finally {
      setTraining(false);
    }
  });
}

async function mayTrain(name) {
  if (!favorites.size) throw new Error("Choose your favorite photos first.");
  if (favorites.size > MOST_FAVORITES) {
    throw new Error(
      `The page takes ${number(MOST_FAVORITES)} photos at most. Choose fewer, or run “rehue style train”.`,
    );
  }
  if (!(await listStyles()).some((style) => style.name === name.normalize())) return true;
  return confirm({ title: "Replace this style?", text: `You have a style named “${name}” already.`, yes: "Replace" });
}

async function train(name) {
  const moveBar = notifyProgress(notice, `Training ${name}`);
  function advance(stage, share) {
    const [start, end, text] = STAGES[stage];
    moveBar(start + share * (end - start), text);
  }
  const ids = await sendFavorites(advance);
  const polling = setInterval(async () => {
    const progress = await call("GET", "styles/progress", { query: { name } }).catch(() => null);
    if (progress) advance(progress.stage, progress.share);
  }, POLL_MS);
  try {
    return await call("PUT", "styles", { query: { name }, body: ids.join("\n") });
  } finally {
    clearInterval(polling);
  }
}

async function sendFavorites(advance) {
  const images = [...favorites.values()];
  const ids = new Map();
  const stopper = new AbortController();
  let done = 0;
  async function send(image) {
    try {
      ids.set(image, (await call("POST", "styles/favorites", { body: image.file })).id);
    } catch (error) {
      if (PHOTO_FAULTS.has(error.kind)) failures.append(failure(image.name, error));
      else stopper.abort(error);
    }
    done += 1;
    advance("opening", done / images.length);
  }
  failures.replaceChildren();
  await forEachAtOnce(images, send, stopper.signal);
  stopper.signal.throwIfAborted();
  return images.map((image) => ids.get(image)).filter(Boolean); // In order, so that the same photos give the same style.
}

function showSummary(name, { photos, gray, bytes_up }) {
  const leftOut = gray ? ` It left out ${count(gray, "gray photo")}.` : "";
  const text = `It learned from ${count(photos, "photo")}, described to the server in ${bytes(bytes_up)}.${leftOut}`;
  notify(notice, { title: `${name} is ready`, text, actions: { "Try it on a photo": () => useStyle(name) } });
  form.reset();
  clearFavorites();
}

function setTraining(on) {
  training = on;
  for (const id of ["choose-favorites", "clear-favorites", "train-style"]) byId(id).disabled = on;
}

function clearFavorites() {
  favorites.clear();
  showCount();
}

function showCount() {
  byId("clear-favorites").hidden = !favorites.size;
  byId("favorites-count").textContent = favorites.size
    ? `${count(favorites.size, "photo")} chosen.`
    : "Pick or drop photos whose look you love.";
}

byId("choose-favorites").addEventListener("click", () => pick(takeFavorites, { multiple: true }));
byId("clear-favorites").addEventListener("click", () => {
  clearFavorites();
  byId("choose-favorites").focus();
});
showCount();
