// The job and the options that hold for the whole batch, as the controls stand. They outlast a reload.

import { call } from "./api.js";
import { byId, element } from "./dom.js";

const PAPER_MODELS = ["linear", "piecewise"]; // Only these have a color space.

const controls = [...document.querySelectorAll("[data-setting]")];
const { job, model, space, style } = Object.fromEntries(controls.map((control) => [control.dataset.setting, control]));
let changed;

export const settings = () => Object.fromEntries(controls.map((control) => [control.dataset.setting, read(control)]));

/** Set some of the controls. Nobody is told. */
export function showSettings(values) {
  if (values.style && ![...style.options].some(({ value }) => value === values.style)) {
    style.append(styleOption(values.style));
  }
  for (const control of controls) {
    if (control.dataset.setting in values) write(control, values[control.dataset.setting]);
  }
  for (const part of document.querySelectorAll("[data-job]")) part.hidden = part.dataset.job !== read(job);
  space.disabled = !PAPER_MODELS.includes(model.value);
  sessionStorage.setItem("settings", JSON.stringify(settings()));
}

/** Set some of the controls, as if the user had. */
export function changeSettings(values) {
  showSettings(values);
  changed();
}

export function watchSettings(listener) {
  changed = listener;
  for (const control of controls) control.addEventListener("change", () => changeSettings({}));
}

/** Resolve to the user's styles, and offer just those. Losing the chosen one is a change of the settings. */
export async function listStyles(signal) {
  const styles = await call("GET", "styles", { signal });
  const chosen = style.value;
  style.replaceChildren(style.options[0], ...styles.map(({ name }) => styleOption(name)));
  if (!chosen || styles.some(({ name }) => name === chosen)) style.value = chosen;
  else changeSettings({ style: "" });
  return styles;
}

const styleOption = (name) => element("option", { value: name }, name);

function read(control) {
  if (control === job) return job.querySelector(":checked").value;
  return control.type === "checkbox" ? control.checked : control.value;
}

function write(control, value) {
  if (control === job) job.querySelector(`[value=${value}]`).checked = true;
  else control[control.type === "checkbox" ? "checked" : "value"] = value;
}

showSettings(JSON.parse(sessionStorage.getItem("settings") ?? "{}"));
