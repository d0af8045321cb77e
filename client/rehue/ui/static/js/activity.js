// The one place, always in view, for the progress and the outcome of whatever goes on in the background.

import { byId, element, iconButton } from "./dom.js";
import { buttonRow } from "./notices.js";

const list = byId("activities");
let lastSuccess; // Each success takes the place of the one before. All else stays until it is dismissed.

export class Activity {
  #item = element("li");
  #bar = element("progress");
  #text = element("span", { class: "hint", "aria-live": "off" });
  #closed;

  /** `stop` is offered while the work runs, and `closed` is called once its outcome has left the page. */
  constructor(title, { stop, closed } = {}) {
    this.#closed = closed;
    this.#bar.ariaLabel = title;
    const button = stop && element("button", { class: "quiet", onclick: stop }, "Stop");
    this.#fill("", [element("strong", {}, title), this.#text], button, this.#bar);
    list.prepend(this.#item);
  }

  /** `share` goes from 0 to 1. Without it the bar stays where it is. */
  advance(text, share) {
    this.#text.textContent = text;
    if (share !== undefined) this.#bar.value = share;
  }

  /** `text` may be an element. Any of the `actions` dismisses the outcome. `details` are lines made by `leftOut`. */
  finish({ title, text, actions = {}, details = [], failed = false }) {
    this.#fill(
      failed ? "failed" : "done",
      [element("strong", {}, title), text && element("span", { class: "hint" }, text), buttonRow(actions)],
      iconButton("close", "Dismiss", () => this.close()),
      element("ul", { class: "details" }, ...details),
    );
    this.#item.querySelector(".row")?.addEventListener("click", () => this.close());
    list.prepend(this.#item);
    list.scrollTop = 0;
    if (failed || details.length) return;
    lastSuccess?.close();
    lastSuccess = this;
  }

  fail(title, error, actions) {
    this.finish({ title, text: error.message, actions, failed: true });
  }

  close() {
    if (this.#item.isConnected) this.#closed?.();
    this.#item.remove();
  }

  #fill(state, words, button, below) {
    this.#item.className = state;
    this.#item.replaceChildren(element("div", { class: "words" }, ...words), button || "", below);
  }
}

/** Tell the outcome of something that took no time worth showing. */
export const announce = (outcome) => new Activity("").finish(outcome);
export const announceFailure = (title, error, actions) => new Activity("").fail(title, error, actions);

/** A line of `details` that tells why one file of many was left out. */
export function leftOut(name, reason, button) {
  return element("li", {}, element("div", {}, element("strong", {}, name), reason), button);
}
