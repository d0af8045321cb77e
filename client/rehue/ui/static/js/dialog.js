// Questions that wait for an answer.

import { byId, element } from "./dom.js";

// A dialog opens under the finger that asked for it. Its buttons wake only once the taps have stopped for this long.
const QUIET_MS = 500;

/** Open a dialog, and resolve to its return value. Its <fieldset> takes no tap that was meant for the page. */
export function showDialog(dialog) {
  const answers = dialog.querySelector("fieldset");
  let waking;
  function wait() {
    answers.disabled = true;
    clearTimeout(waking);
    waking = setTimeout(() => {
      answers.disabled = false;
      if (document.activeElement === dialog) dialog.querySelector("button").focus();
    }, QUIET_MS);
  }
  wait();
  dialog.onpointerdown = () => answers.disabled && wait();
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

/** Resolve to the label of the button chosen, or to "". `danger` labels the one that cannot be undone. */
export function ask({ title, text, figures = [], safe, danger }) {
  const button = (label, kind) => element("button", { value: label, class: kind }, label);
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  byId("question-figures").replaceChildren(...figures);
  byId("question-answers").replaceChildren(
    element("button", { value: "" }, "Cancel"),
    ...(safe ? [button(safe, "")] : []),
    button(danger, "danger"),
  );
  return showDialog(byId("question"));
}
