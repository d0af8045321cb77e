// Handing what the user made of one photo on to others of its batch.

import { Activity, leftOut } from "./activity.js";
import { forEachAtOnce } from "./api.js";
import { count, number, sentences } from "./format.js";

const others = (batch, leader) => batch.photos.filter((photo) => photo !== leader);

/** Make the photos of the same scene look like `leader`, and offer its sliders' changes to the rest. */
export async function applyToSeries(batch, leader) {
  const strangers = [];
  const follow = (photo) =>
    batch
      .saved([leader])
      .then(() => batch.follow(photo, leader))
      .catch((error) => {
        if (error.kind !== "other-scene") throw error;
        strangers.push(photo);
      });
  await forEachPhoto(others(batch, leader), follow, `Matching the series to ${leader.name}`, (done) => {
    const changes = { offsets: leader.edits.offsets, strength: leader.outcome.strength };
    const canShare = strangers.length && (Object.values(changes.offsets).some(Boolean) || changes.strength !== 1);
    const followers = done - strangers.length;
    return {
      title: followers ? `Matched ${count(followers, "photo")} to ${leader.name}` : "No other photo shows this scene",
      text: followers && strangers.length && `Left out: ${count(strangers.length, "photo")} of other scenes.`,
      actions: canShare ? { "Move their sliders alike": () => applyToAll(batch, leader, changes, strangers) } : {},
    };
  });
}

/** Make the same edits to every other photo. */
export function applyToAll(batch, leader, changes, photos = others(batch, leader)) {
  const outcome = (done) => ({ title: `Changed ${count(done, "photo")} like ${leader.name}` });
  return forEachPhoto(
    photos,
    (photo) => batch.edit(photo, changes),
    `Changing ${count(photos.length, "photo")}`,
    outcome,
  );
}

/** `outcome` is given the number of photos that `change` went through with. */
async function forEachPhoto(photos, change, title, outcome) {
  const stopper = new AbortController();
  const activity = new Activity(title, { stop: () => stopper.abort() });
  const details = [];
  let tried = 0;
  async function changeOne(photo) {
    try {
      await change(photo);
    } catch (error) {
      details.push(leftOut(photo.name, error.message));
      if (error.lasting) stopper.abort();
    }
    tried += 1;
    activity.advance(`${number(tried)} of ${number(photos.length)}`, tried / photos.length);
  }
  await forEachAtOnce(photos, changeOne, stopper.signal);
  const told = outcome(tried - details.length);
  const stopped = tried < photos.length && `Stopped with ${number(photos.length - tried)} to go.`;
  activity.finish({ ...told, text: sentences(told.text, stopped), details, failed: details.length > 0 });
}
