// What Enhance made of a photo, and the user's last word on it: variants, sliders and the gray picker.

import { pickSpot } from "./comparison.js";
import { byId, element } from "./dom.js";
import { label, signed } from "./format.js";
import { applyToSeries } from "./series.js";

const [variants, grayButton, seriesButton] = ["variants", "pick-gray", "apply-series"].map(byId);
const sliders = new Map(); // By the control's name. They stay from one outcome to the next, and so does the focus.
let editor;
let offsets; // How far the user has moved each control from where rehue set it.
let variantsShown;

export function showEnhanced(outcome, newEditor) {
  if (editor !== newEditor || !outcome?.controls.length) setPicking(false);
  editor = newEditor;
  const controls = outcome?.controls ?? [];
  byId("adjusting").hidden = !controls.length;
  seriesButton.hidden = editor.batch.photos.length < 2 || outcome?.job !== "enhance";
  showVariants(outcome);
  if (!controls.length || editor.draft) return;
  offsets = editor.photo.edits.offsets;
  for (const control of controls) {
    if (!sliders.has(control.name)) sliders.set(control.name, addSlider(control));
    sliders.get(control.name)(control.chosen);
  }
}

/** Return the function that moves the new slider, given the value that rehue chose. */
function addSlider({ name, meaning, low, high, step, main }) {
  const input = element("input", { type: "range", id: `control-${name}`, min: low, max: high, step });
  const value = element("span", { "aria-hidden": "true" });
  const row = element(
    "div",
    { class: "slider", title: meaning },
    element("label", { for: input.id }, label(name)),
    input,
    value,
  );
  byId(main ? "main-controls" : "more-controls").append(row);
  let chosen;
  function describe() {
    value.textContent = input.ariaValueText = signed(input.valueAsNumber);
    row.classList.toggle("moved", Boolean(offsets[name]));
  }
  function moved() {
    offsets = { ...offsets, [name]: input.valueAsNumber - chosen };
    describe();
    return { offsets };
  }
  input.addEventListener("input", () => editor.preview(moved()));
  input.addEventListener("change", () => editor.edit(moved()));
  return (newChosen) => {
    chosen = newChosen;
    input.value = chosen + (offsets[name] ?? 0);
    describe();
  };
}

function showVariants(outcome) {
  const { batch, photo } = editor;
  const stamp = outcome?.variants > 1 ? outcome.job_stamp : undefined;
  if (stamp !== variantsShown) {
    const choices = Array.from({ length: stamp ? outcome.variants : 0 }, (_, variant) => {
      const src = batch.address(photo, "variant", { variant, stamp });
      const onchange = () => editor.edit({ variant, offsets: {} });
      const input = element("input", { type: "radio", name: "variant", onchange });
      return element("label", {}, element("img", { alt: "", src }), input, variant ? `Variant ${variant + 1}` : "Best");
    });
    variants.replaceChildren(...choices);
  }
  variantsShown = stamp;
  if (stamp) variants.elements[Math.min(photo.edits.variant, outcome.variants - 1)].checked = true;
}

function setPicking(on) {
  grayButton.ariaPressed = on;
  byId("gray-hint").hidden = !on;
  pickSpot(on ? takeGray : undefined);
}

function takeGray(gray) {
  setPicking(false);
  editor.edit({ gray });
}

grayButton.addEventListener("click", () => setPicking(grayButton.ariaPressed !== "true"));
addEventListener("keydown", ({ key }) => key === "Escape" && setPicking(false));
seriesButton.addEventListener("click", () => applyToSeries(editor.batch, editor.photo));
