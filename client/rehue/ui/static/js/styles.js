// The Styles view: list the user's styles, use one, remove one.

import { announce, announceFailure } from "./activity.js";
import { call, newestOnly } from "./api.js";
import { ask } from "./dialog.js";
import { byId, element, iconButton } from "./dom.js";
import { takeFavorites } from "./favorites.js";
import { count } from "./format.js";
import { notifyError } from "./notices.js";
import { refreshBatch, useStyle } from "./photos.js";
import { listStyles } from "./settings.js";
import { watchTraining } from "./training.js";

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
      element("p", { class: "title" }, name),
      element("p", { class: "hint" }, `From ${count(photos, "photo")}`),
    ),
    element("button", { "aria-label": `Use ${name}`, onclick: () => useStyle(name) }, "Use"),
    iconButton("remove", `Remove ${name}`, () => remove(name)),
  );
}

async function remove(name) {
  const text = `“${name}” will be deleted. To have it back, you would train it again.`;
  if (!(await ask({ title: "Remove this style?", text, danger: "Remove" }))) return;
  try {
    await call("DELETE", "styles", { query: { name } });
    announce({ title: `Removed ${name}` });
    byId("style-name").focus({ preventScroll: true });
    load();
  } catch (error) {
    announceFailure(`${name} was not removed`, error, { Refresh: load });
  }
}

watchTraining(() => {
  load();
  refreshBatch();
});

export const stylesView = { enter: load, take: takeFavorites };
