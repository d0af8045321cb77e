// Fetches the pictures of the comparison: one request at a time, and always for the newest wish.

import { announceFailure } from "./activity.js";
import { call } from "./api.js";
import { clearPictures, showMarks, showPictures } from "./comparison.js";
import { byId } from "./dom.js";

const SIDE = 1600; // Sharp on a laptop's screen.
const DRAFT_SIDE = 800; // While a slider moves: a quarter of the work.

const stage = byId("stage");
let wanted;
let shown = {};
let drawing = false;

/**
 * Show a photo, or the object numbered `crop`. With a `stamp`, the result of that stamp stands beside it, under the
 * edits in `draft` that are not yet saved. `marks` are drawn once the picture that they belong on is there.
 */
export function showStage({ route, crop, stamp, draft, marks }) {
  const original = JSON.stringify(crop === undefined ? [route] : [route, crop, stamp]);
  wanted = { route, crop, stamp, draft, marks, original, result: JSON.stringify([original, stamp, draft]) };
  if (shown.route && shown.route !== route) {
    clearPictures();
    shown = {};
  }
  if (!drawing) draw();
}

async function draw() {
  drawing = true;
  while (wanted.result !== shown.result) {
    stage.ariaBusy = true;
    const view = wanted;
    try {
      const pictures = await fetchPictures(view);
      if (view.original !== wanted.original) continue;
      shown = view;
      await showPictures(...pictures);
    } catch (error) {
      if (view.result !== wanted.result) continue;
      clearPictures();
      shown = { result: view.result };
      // Without a result, the panel already tells what is wrong.
      if (view.stamp) announceFailure("The picture cannot be shown", error, { "Try again": redraw });
    }
  }
  showMarks(shown.original ? wanted.marks : []);
  stage.ariaBusy = drawing = false;
}

function redraw() {
  shown = {};
  showStage(wanted);
}

function fetchPictures({ route, crop, stamp, draft, original }) {
  const render = (query, json = {}) => call("POST", route, { query: { side: SIDE, crop, ...query }, json });
  return Promise.all([
    original !== shown.original && render({ original: true }),
    stamp && (draft ? render({ side: DRAFT_SIDE }, draft) : render()),
  ]);
}
