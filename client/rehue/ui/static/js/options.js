// The job and its options, as the controls stand.

import { call } from "./api.js";
import { byId, element } from "./dom.js";

const PAPER_MODELS = ["linear", "piecewise"]; // Only these have a color space.

const restore = byId("restore-options").elements;
const enhance = byId("enhance-options").elements;

export const job = () => byId("job").querySelector(":checked").value;

/** The current job's options, as query parameters. */
export const options = () => Object.fromEntries(new FormData(byId(`${job()}-options`)));

export function chooseJob(name) {
  byId("job").querySelector(`[value=${name}]`).checked = true;
  showControls();
}

export function chooseStyle(name) {
  if (![...enhance.style.options].some(({ value }) => value === name)) enhance.style.append(styleOption(name));
  enhance.style.value = name;
}

/** Resolve to the user's styles, and offer just those. Losing the chosen one is a change of the options. */
export async function listStyles(signal) {
  const styles = await call("GET", "styles", { signal });
  const chosen = enhance.style.value;
  enhance.style.replaceChildren(enhance.style.options[0], ...styles.map(({ name }) => styleOption(name)));
  enhance.style.value = styles.some(({ name }) => name === chosen) ? chosen : "";
  if (enhance.style.value !== chosen) enhance.style.dispatchEvent(new Event("change", { bubbles: true }));
  return styles;
}

/** Show what belongs to the current job and model, and nothing else. */
export function showControls() {
  for (const part of document.querySelectorAll("[data-job]")) part.hidden = part.dataset.job !== job();
  restore.space.disabled = !PAPER_MODELS.includes(restore.model.value);
}

export function watchOptions(changed) {
  for (const id of ["job", "restore-options", "enhance-options"]) {
    byId(id).addEventListener("change", () => {
      showControls();
      changed();
    });
  }
}

const styleOption = (name) => element("option", { value: name }, name);
