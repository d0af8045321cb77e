// Tells a finger that drags from one that scrolls the page.

export const SLOP = 8; // Pixels that a finger travels before it is known which it does.

/** Chromium moves a slider as soon as its track is touched. Hold that back, and undo it if the page then scrolls. */
export function guardSliders() {
  let touched; // The slider, its value before, and where the finger went down.
  const on = (type, handle) => addEventListener(type, handle, { capture: true });

  function release() {
    const { slider, value } = touched;
    touched = undefined;
    if (slider.value !== value) slider.dispatchEvent(new Event("input", { bubbles: true }));
  }

  on("pointerdown", ({ target, pointerType, clientX }) => {
    if (pointerType === "touch" && target.type === "range") touched = { slider: target, value: target.value, clientX };
  });
  on("input", (event) => event.target === touched?.slider && event.stopPropagation());
  on("pointermove", ({ clientX }) => touched && Math.abs(clientX - touched.clientX) >= SLOP && release());
  on("pointerup", () => touched && release());
  on("pointercancel", () => {
    if (touched) touched.slider.value = touched.value;
    touched = undefined;
  });
}
