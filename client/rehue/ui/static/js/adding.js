// Adding images and catalogs to the library, with progress, and a line for each one that is refused.

import { Activity, announce, announceFailure, leftOut } from "./activity.js";
import { call, forEachAtOnce } from "./api.js";
import { ask } from "./dialog.js";
import { element, showBlob } from "./dom.js";
import { count, number, sentences } from "./format.js";
import { referenceImage } from "./references.js";

export const CATALOGS = ".csv,.tsv,.txt";
const MOST_COPIES = 20; // Of one name. Past these, the name is taken in a way that a number does not mend.

let turn = Promise.resolve();

const isCatalog = ({ name }) => CATALOGS.split(",").some((suffix) => name.toLowerCase().endsWith(suffix));
const add = ({ name, file }, replace) => call("PUT", "references", { query: { name, replace }, file });

/** Add the files once earlier ones are done, and call `changed` whenever the library should be shown anew. */
export function addToLibrary(files, changed) {
  if (!files.length) return announce({ title: "That folder holds no images", failed: true });
  const images = files.filter((file) => !isCatalog(file));
  if (images.length) turn = turn.then(() => addImages(images, changed));
  for (const catalog of files.filter(isCatalog)) turn = turn.then(() => addCatalog(catalog, changed));
}

async function addImages(images, changed) {
  const stopper = new AbortController();
  const activity = new Activity(`Adding ${count(images.length, "image")}`, { stop: () => stopper.abort() });
  const tally = { added: 0, replaced: 0, unchanged: 0 };
  const details = [];
  let done = 0;
  let lasting;
  async function addOne(image) {
    try {
      tally[(await add(image, false)).status] += 1;
    } catch (error) {
      if (error.lasting) return stopper.abort((lasting = error));
      details.push(error.kind === "name-taken" ? clash(image, changed) : leftOut(image.name, error.message));
    }
    done += 1;
    activity.advance(`${number(done)} of ${number(images.length)}`, done / images.length);
  }
  await forEachAtOnce(images, addOne, stopper.signal);

  const [added, left] = [tally.added + tally.replaced, images.length - done];
  activity.finish({
    title: added ? `Added ${count(added, "reference")}` : "Nothing was added",
    text: sentences(
      tally.unchanged && `${number(tally.unchanged)} already in the library.`,
      details.length && `${number(details.length)} left out.`,
      left && `Stopped with ${number(left)} to go.`,
      lasting?.message,
    ),
    actions: left ? { "Go on": () => addToLibrary(images, changed) } : {},
    details,
    failed: Boolean(lasting) || details.length === images.length,
  });
  changed();
}

/** The line for an image whose name another one has. */
function clash(image, changed) {
  async function onclick() {
    const answer = await askAboutClash(image);
    if (!answer) return;
    try {
      const { name } = await (answer === "Replace" ? add(image, true) : addUnderFreeName(image));
      // The last line takes its list's outcome with it.
      if (item.parentNode?.children.length === 1) item.parentNode.closest("li").remove();
      item.remove();
      announce({ title: `${answer === "Replace" ? "Replaced" : "Added"} ${name}` });
      changed();
    } catch (error) {
      announceFailure(`${image.name} was not added`, error);
    }
  }
  const item = leftOut(image.name, "Another image has this name.", element("button", { onclick }, "Compare"));
  return item;
}

async function askAboutClash({ name, file }) {
  const figure = (picture, caption) =>
    element("figure", {}, picture, element("figcaption", { class: "hint" }, caption));
  const picture = element("img", { alt: "" });
  // Not every browser can show every format. The question can be answered without the picture.
  call("POST", "references/thumbnail", { file }).then(
    (blob) => showBlob(picture, blob),
    () => {},
  );
  const answer = await ask({
    title: "This name is taken",
    text: `The library has another image named “${name}”. Replacing it deletes it.`,
    figures: [figure(referenceImage(name), "In the library"), figure(picture, "New")],
    safe: "Keep both",
    danger: "Replace",
  });
  URL.revokeObjectURL(picture.src);
  return answer;
}

async function addUnderFreeName({ name, file }) {
  for (let copy = 2; ; copy += 1) {
    try {
      return await add({ name: name.replace(/(\.[^./]*)?$/, ` (${copy})$1`), file }, false);
    } catch (error) {
      if (error.kind !== "name-taken" || copy === MOST_COPIES) throw error;
    }
  }
}

async function addCatalog({ name, file }, changed) {
  const activity = new Activity(`Reading ${name}`);
  try {
    const { described, rows_without_image, images_without_row } = await call("PUT", "references/catalog", { file });
    const listed = (heading, { total, first }) =>
      total ? [leftOut(`${heading}: ${number(total)}`, first.join(", ") + (total > first.length ? ", …" : ""))] : [];
    activity.finish({
      title: `${name} describes ${count(described, "reference")}`,
      details: [
        ...listed("Rows without an image", rows_without_image),
        ...listed("Images without a row", images_without_row),
      ],
    });
    changed();
  } catch (error) {
    activity.fail(`${name} was not added`, error);
  }
}
