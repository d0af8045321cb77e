// Saving one full-size result, its recipe or its LUT, or the whole batch as a ZIP.

import { Activity, announceFailure, leftOut } from "./activity.js";
import { address, exchange } from "./api.js";
import { element } from "./dom.js";
import { bytes, count, number, sentences } from "./format.js";
import { defineTask, startTask } from "./tasks.js";

const KEEP_MS = 60_000; // A browser may ask its user before it reads the download.

const running = new Set(); // So that a double tap saves one file.

async function once(key, work) {
  if (running.has(key)) return;
  running.add(key);
  await work().finally(() => running.delete(key));
}

const save = (href, name) => element("a", { href, download: name }).click();

/** Save the "image", the "recipe" or the "lut" of a photo, or of its object numbered `crop`. */
export function download(output, batch, photo, crop) {
  const route = batch.route(photo, "download");
  return once(`${route} ${output} ${crop}`, async () => {
    const activity = new Activity(`Preparing ${photo.name}`);
    try {
      await batch.saved([photo]);
      const { blob, headers } = await exchange("GET", route, { query: { output, crop } });
      const [href, name] = [URL.createObjectURL(blob), decodeURIComponent(headers.get("Rehue-Name"))];
      save(href, name);
      setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
      const dropped = JSON.parse(headers.get("Rehue-Dropped"));
      const text = sentences(`${bytes(blob.size)}.`, dropped.length && `Left out: ${dropped.join(", ")}.`);
      activity.finish({ title: `Downloaded ${name}`, text });
    } catch (error) {
      activity.fail(`${photo.name} was not downloaded`, error, {
        "Try again": () => download(output, batch, photo, crop),
      });
    }
  });
}

// The browser fetches the ZIP itself, straight to its disk: it may be larger than a phone's memory.
const archiveAddress = ({ id }) => address(`tasks/${id}/file`);

export function downloadAll(batch) {
  return once(batch, async () => {
    try {
      await batch.saved();
    } catch (error) {
      return announceFailure("No ZIP was made", error, { "Try again": () => downloadAll(batch) });
    }
    const task = await startTask({ kind: "archive", name: "rehue.zip" }, batch.route(null, "archive"));
    if (task) save(archiveAddress(task), task.name);
  });
}

defineTask("archive", {
  stoppable: true,
  title: ({ name }) => `Making ${name}`,
  progress: ({ stage, share }) => [stage, share],
  failure: ({ name }) => `${name} was not made`,
  outcome(task) {
    const { pictures, size, unmatched, doubtful, dropped, failures } = task.result;
    const summary = sentences(
      `${count(pictures, "picture")} and the report, ${bytes(size)}.`,
      unmatched && `Without a match, and only in the report: ${count(unmatched, "photo")}.`,
      doubtful && `Still to check: ${number(doubtful)}.`,
      dropped.length && `Left out: ${dropped.join(", ")}.`,
    );
    return {
      title: `${task.name} is ready`,
      text: element(
        "span",
        {},
        `${summary} `,
        element("a", { href: archiveAddress(task), download: task.name }, "Save it"),
      ),
      details: failures.map(([name, reason]) => leftOut(name, reason)),
      failed: failures.length > 0,
    };
  },
});
