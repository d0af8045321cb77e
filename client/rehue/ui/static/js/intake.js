// The ways in for files: picked, shot, dropped or pasted. Each gives a list of { name, file }.

import { element } from "./dom.js";

// Not every system knows HEIC as an image type.
const ACCEPTED = "image/*,.heic,.heif,.hif,.avif";
const IMAGE_NAME = /^[^.].*\.(avif|bmp|gif|hei[cf]|hif|jfif|jpe?g|jpe|mpo|png|tiff?|webp)$/i;

const named = (files) => [...files].map((file) => ({ name: file.name, file }));

/** Open the system's file picker or camera. `take` is not called if the user cancels. */
export function pick(take, { multiple = false, camera = false } = {}) {
  document.querySelector("input[type=file]")?.remove();
  const input = element("input", { type: "file", hidden: "", accept: camera ? "image/*" : ACCEPTED });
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
    if (entry.isDirectory) return entry.name.startsWith(".") ? [] : imagesIn(await childrenOf(entry), `${name}/`);
    return IMAGE_NAME.test(entry.name) ? [{ name, file: await new Promise(entry.file.bind(entry)) }] : [];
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
