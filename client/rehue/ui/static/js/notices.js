// What the page says in place of something that is missing, and the parts that all its messages share.

import { element } from "./dom.js";

/** A row of buttons. `actions` maps the label of each to what it does, the likeliest first. */
export function buttonRow(actions) {
  const buttons = Object.entries(actions).map(([label, act], index) =>
    element("button", { type: "button", class: index ? "" : "primary", onclick: () => act() }, label),
  );
  return buttons.length > 0 && element("div", { class: "row" }, ...buttons);
}

export function notice({ tone = "", title, text, actions = {} }) {
  return element(
    "div",
    { class: `notice ${tone}` },
    title && element("strong", {}, title),
    text && element("p", {}, text),
    buttonRow(actions),
  );
}

export function notify(place, content) {
  place.replaceChildren(notice(content));
}

export function notifyError(place, title, error, actions) {
  notify(place, { tone: "error", title, text: error.message, actions });
}
