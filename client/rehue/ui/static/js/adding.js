// Adding images to the library, with progress, and a line for each one that is refused.

import { call, forEachAtOnce } from "./api.js";
import { byId, element } from "./dom.js";
import { count, number } from "./format.js";
import { confirm, failure, notify, notifyError, notifyProgress } from "./notices.js";

// After one of these, every other image would fail in the same way.
const FATAL = new Set(["forbidden", "unauthorized", "offline", "unreachable", "unavailable", "storage"]);

const [notice, failures] = ["adding-notice", "adding-failures"].map(byId);
let turn = Promise.resolve();
let waiting = 0;

const add = ({ name, file }, replace) => call("PUT", "references", { query: { name, replace }, body: file });

/** Add the images once earlier ones are done, and call `changed` whenever the library should be shown anew. */
export function addReferences(images, changed) {
  if (!waiting) failures.replaceChildren();
  waiting += 1;
  turn = turn.then(() => addAll(images, changed)).finally(() => (waiting -= 1));
}

async function addAll(images, changed) {
  if (!images.length) return notify(notice, { text: "That folder holds no images. Try another one." });
  const stopper = new AbortController();
  const advance = notifyProgress(notice, `Adding ${count(images.length, "image")}`, () => stopper.abort());
  const tally = { added: 0, unchanged: 0, refused: 0 };
  let done = 0;
  let fatal;
  async function addOne(image) {
    try {
      tally[(await add(image, false)).status] += 1;
    } catch (error) {
      if (FATAL.has(error.kind)) return stopper.abort((fatal = error));
      tally.refused += 1;
      failures.append(refusal(image, error, changed));
    }
    done += 1;
    advance(done / images.length, `${number(done)} of ${number(images.length)}`);
  }
  await forEachAtOnce(images, addOne, stopper.signal);

  const title = tally.added ? `Added ${count(tally.added, "reference")}` : "Nothing was added";
  const goOn = { "Go on": () => addReferences(images, changed) };
  const notes = [
    tally.unchanged && `${number(tally.unchanged)} already in the library.`,
    tally.refused && `${number(tally.refused)} left out, as listed below.`,
    done < images.length && `Stopped with ${number(images.length - done)} to go.`,
  ];
  if (fatal) notifyError(notice, title, fatal, goOn);
  else
    notify(notice, {
      title,
      text: notes.filter(Boolean).join(" "),
      actions: done < images.length ? goOn : {},
      dismiss,
    });
  changed();
}

function dismiss() {
  notice.replaceChildren();
  failures.replaceChildren();
  byId("library-title").focus();
}

function refusal(image, error, changed) {
  if (error.kind !== "name-taken") return failure(image.name, error);
  const item = failure(image.name, { message: "Another image has this name. Replace it, or rename your file." });
  async function onclick() {
    const text = `The image now stored as “${image.name}” will be deleted.`;
    if (!(await confirm({ title: "Replace this reference?", text, yes: "Replace" }))) return;
    try {
      await add(image, true);
      item.remove();
      notify(notice, { title: `Replaced ${image.name}`, dismiss });
      changed();
    } catch (error) {
      item.replaceWith(failure(image.name, error));
    }
  }
  item.append(element("button", { onclick }, "Replace"));
  return item;
}
