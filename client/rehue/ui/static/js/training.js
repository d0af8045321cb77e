// Training a style: check what can be checked, send the favorites, and follow the process's task.

import { Activity, leftOut } from "./activity.js";
import { call, forEachAtOnce } from "./api.js";
import { ask } from "./dialog.js";
import { byId } from "./dom.js";
import { chosenFavorites, clearFavorites } from "./favorites.js";
import { count, number, sentences } from "./format.js";
import { notifyError } from "./notices.js";
import { useStyle } from "./photos.js";
import { defineTask, startTask } from "./tasks.js";

const STAGES = {
  // Where each starts and ends on the progress bar.
  reading: [0, 0.3, "Describing the photos"],
  training: [0.3, 1, "Learning their look"],
};
const UNKNOWN = ["task-gone", "unreachable", "unavailable"]; // The server may have finished it all the same.

const [form, fields, notice] = ["style-form", "style-fields", "training-notice"].map(byId);

/** Call `ended` after each training, whoever started it. */
export function watchTraining(ended) {
  defineTask("training", {
    title: ({ name }) => `Training ${name}`,
    progress({ stage, share }) {
      const [start, end, text] = STAGES[stage] ?? STAGES.reading;
      return [text, start + share * (end - start)];
    },
    failure({ name }, { kind }) {
      ended();
      return UNKNOWN.includes(kind) ? `It is not known whether ${name} was trained` : `${name} was not trained`;
    },
    outcome({ name, result: { photos, gray, copies, message } }) {
      ended();
      return {
        title: `${name} is ready`,
        text: sentences(
          `It learned from ${count(photos, "photo")}.`,
          gray && `It left out ${count(gray, "gray photo")}.`,
          copies && `It left out ${count(copies, "duplicate")}.`,
          message,
        ),
        actions: { "Try it": () => useStyle(name) },
      };
    },
  });
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  notice.replaceChildren();
  fields.disabled = true;
  try {
    await train(byId("style-name").value.trim(), await chosenFavorites());
  } catch (error) {
    notifyError(notice, "Not yet", error);
    notice.scrollIntoView({ block: "nearest" });
  }
  fields.disabled = false;
});

async function train(wanted, images) {
  const { name, taken } = await call("GET", "styles/check", { query: { name: wanted, photos: images.length } });
  const text = `You have a style named “${name}” already. The new one takes its place.`;
  if (taken && !(await ask({ title: "Replace this style?", text, danger: "Replace" }))) return;
  const ids = await sendFavorites(name, images);
  if (!ids || !(await startTask({ kind: "training", name }, "styles", { query: { name }, json: ids }))) return;
  form.reset();
  clearFavorites();
}

/** Resolve to the ids of the photos that could be read, or to nothing if the sending was cut short. */
async function sendFavorites(name, images) {
  const stopper = new AbortController();
  const activity = new Activity(`Sending the favorites for ${name} to rehue`, { stop: () => stopper.abort() });
  const ids = new Map();
  const details = [];
  let lasting;
  async function send(image) {
    try {
      ids.set(image, await call("POST", "styles/favorites", { file: image.file }));
    } catch (error) {
      if (error.lasting) return stopper.abort((lasting = error));
      details.push(leftOut(image.name, error.message));
    }
    const done = ids.size + details.length;
    activity.advance(`${number(done)} of ${number(images.length)}`, done / images.length);
  }
  await forEachAtOnce(images, send, stopper.signal);
  if (stopper.signal.aborted) return lasting ? activity.fail(`${name} was not trained`, lasting) : activity.close();
  if (details.length) activity.finish({ title: `${count(details.length, "favorite")} left out`, details });
  else activity.close();
  return images.flatMap((image) => ids.get(image) ?? []); // In order, so that the same photos give the same style.
}
