// Saving the full-size result, its recipe or its LUT.

import { exchange } from "./api.js";
import { byId, element } from "./dom.js";
import { bytes } from "./format.js";
import { notify, notifyError, notifyProgress } from "./notices.js";
import { job } from "./options.js";

const KEEP_MS = 60_000; // A browser may ask its user before it reads the download.

const notice = byId("download-notice");
const running = new Set(); // So that a double click saves one file.

/** Save one product of a recipe: "image", "recipe" or "lut". */
export async function download(output, photo, recipe, strength) {
  const metadata = byId(`${job()}-location`).checked ? "all" : "no-location";
  const query = { output, strength, metadata, format: byId("format").value };
  const request = JSON.stringify([query, recipe]);
  if (running.has(request)) return;
  running.add(request);
  if (output === "image") notifyProgress(notice, "Making the full-size photo");
  try {
    const { blob, headers } = await photo.withId((id) =>
      exchange("POST", `photos/${id}/download`, { query, body: recipe }),
    );
    const name = `${photo.name
      .split("/")
      .pop()
      .replace(/\.[^.]*$/, "")}.rehue${headers.get("Rehue-Suffix")}`;
    save(blob, name);
    const dropped = JSON.parse(headers.get("Rehue-Dropped"));
    const left = dropped.length ? ` Left out: ${dropped.join(", ")}.` : "";
    notify(notice, { text: `Downloaded ${name}, ${bytes(blob.size)}.${left}` });
  } catch (error) {
    notifyError(notice, "Nothing was downloaded", error);
  } finally {
    running.delete(request);
  }
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
