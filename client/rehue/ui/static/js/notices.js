// What the page says about progress, failures and empty views, and what it asks before a removal.

import { byId, element, icon } from "./dom.js";

/** Fill `place` with a notice. `actions` maps the label of each button to what it does, the likeliest first. */
export function notify(place, { tone = "", title, text, actions = {}, dismiss }) {
  const buttons = Object.entries(actions).map(([label, onclick], index) =>
    element("button", { type: "button", class: index ? "" : "primary", onclick: () => onclick() }, label),
  );
  place.replaceChildren(
    element(
      "div",
      { class: `notice ${tone}` },
      dismiss &&
        element("button", { class: "quiet dismiss", "aria-label": "Dismiss", onclick: dismiss }, icon("close")),
      title && element("strong", {}, title),
      text && element("p", {}, text),
      buttons.length && element("div", { class: "row" }, ...buttons),
    ),
  );
}

export function notifyError(place, title, error, actions) {
  notify(place, { tone: "error", title, text: error.message, actions });
}

/** Fill `place` with a progress bar, and return the function that moves it, from 0 to 1. */
export function notifyProgress(place, title, stop) {
  const bar = element("progress", { "aria-label": title });
  const stage = element("p", { class: "hint", "aria-live": "off" });
  const button = stop && element("div", { class: "row" }, element("button", { type: "button", onclick: stop }, "Stop"));
  place.replaceChildren(element("div", { class: "notice" }, element("strong", {}, title), bar, stage, button));
  return (share, text) => {
    bar.value = share;
    stage.textContent = text;
  };
}

/** A list item that tells why one file of many was left out. */
export function failure(name, error) {
  return element("li", {}, element("div", {}, element("strong", {}, name), error.message));
}

/** Ask before something that cannot be undone, and resolve to whether to go on. */
export function confirm({ title, text, yes }) {
  const dialog = byId("confirm");
  byId("confirm-title").textContent = title;
  byId("confirm-text").textContent = text;
  byId("confirm-yes").textContent = yes;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}
