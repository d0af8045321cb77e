// The Styles view: list the user's styles, use one, remove one.

import { call, newestOnly } from "./api.js";
import { byId, element, icon } from "./dom.js";
import { count } from "./format.js";
import { confirm, notify, notifyError } from "./notices.js";
import { listStyles } from "./options.js";
import { useStyle } from "./photo.js";
import { takeFavorites, watchTraining } from "./training.js";

const [list, notice] = ["style-list", "styles-notice"].map(byId);

const load = newestOnly(
  async (signal) => {
    const styles = await listStyles(signal);
    list.replaceChildren(...styles.map(styleItem));
    if (styles.length) notice.replaceChildren();
    else
      notice.replaceChildren(element("p", { class: "lede" }, "None yet. Train one above, and Enhance will offer it."));
  },
  (error) => notifyError(notice, "Your styles cannot be shown", error, { "Try again": load }),
);

function styleItem({ name, photos }) {
  return element(
    "li",
    {},
    element(
      "div",
      {},
      element("p", { class: "name", title: name }, name),
      element("p", { class: "hint" }, `From ${count(photos, "photo")}`),
    ),
    element("button", { "aria-label": `Use ${name}`, onclick: () => useStyle(name) }, "Use"),
    element("button", { class: "quiet", "aria-label": `Remove ${name}`, onclick: () => remove(name) }, icon("remove")),
  );
}

async function remove(name) {
  const text = `“${name}” will be deleted. To have it back, you would train it again.`;
  if (!(await confirm({ title: "Remove this style?", text, yes: "Remove" }))) return;
  try {
    await call("DELETE", "styles", { query: { name } });
    byId("training-notice").replaceChildren(); // It may offer this very style.
    byId("style-name").focus({ preventScroll: true });
    load();
  } catch (error) {
    notifyError(notice, `${name} was not removed`, error, { Refresh: load });
  }
}

watchTraining(load);

export const stylesView = { enter: load, take: takeFavorites };
