// The ways in for files: picked, shot, dropped or pasted. Each gives a list of { name, file }.

import { element } from "./dom.js";

// Not every system knows HEIC as an image type.
const IMAGES = "image/*,.heic,.heif,.hif,.avif";
const IMAGE_NAME = /\.(avif|bmp|gif|hei[cf]|hif|jfif|jpe?g|jpe|mpo|png|tiff?|webp)$/i;
const HIDDEN_NAME = /^\.[^.]/; // Several dots begin a title, as in “...And Justice for All”.

const named = (files) => [...files].map((file) => ({ name: file.name, file }));

/** Open the system's file picker or camera. `take` is not called if the user cancels. */
export function pick(take, { multiple = false, camera = false, accept = IMAGES } = {}) {
  document.querySelector("input[type=file]")?.remove();
  const input = element("input", { type: "file", hidden: "", accept: camera ? "image/*" : accept });
  input.multiple = multiple;
  if (camera) input.setAttribute("capture", "environment");
  input.addEventListener("change", () => input.files.length && take(named(input.files)));
  document.body.append(input); // Safari forgets an input that is not in the document.
  input.click();
}

/** Call `take` with whatever is dropped or pasted anywhere on the page. */
export function watchDrops(take) {
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const highlight = (on) => document.body.classList.toggle("dragging", on);
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", async (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    highlight(false);
    take(await dropped(event.dataTransfer));
  });
  addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && take(named(clipboardData.files)));
}

/** Names are those of the command line: one folder gives paths inside it, and each of several keeps its own name. */
async function dropped(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return named(transfer.files);
  return imagesIn(entries.length === 1 ? await childrenOf(entries[0]) : entries, "");
}

async function imagesIn(entries, folder) {
  const found = entries.map(async (entry) => {
    const name = folder + entry.name;
    if (HIDDEN_NAME.test(entry.name)) return [];
    if (entry.isDirectory) return imagesIn(await childrenOf(entry), `${name}/`);
    if (!IMAGE_NAME.test(entry.name)) return [];
    // One that cannot be opened goes on as an empty file, to be refused by name while the others are taken.
    return [{ name, file: await new Promise(entry.file.bind(entry)).catch(() => new Blob()) }];
  });
  return (await Promise.all(found)).flat();
}

async function childrenOf(folder) {
  const reader = folder.createReader();
  const children = [];
  for (;;) {
    const batch = await new Promise(reader.readEntries.bind(reader));
    if (!batch.length) return children;
    children.push(...batch);
  }
}
