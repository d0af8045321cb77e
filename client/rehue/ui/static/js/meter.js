// The byte meter: what rehue and its server exchanged for one photo, beside sending the server the photo itself.

import { byId, element, entry } from "./dom.js";
import { bytes, count, duration, label, number, ratio, sentences } from "./format.js";

const SHADES = 4; // Of one color, that can be told apart.
const PARTS = {
  descriptors: "Fingerprints of details",
  positions: "Where the details lie",
  swatch: "Reference, in miniature",
  samples: "A sample of colors",
  statistics: "Summary of the light",
  contrast: "Rough map of contrast",
  sharpness: "How sharp the photo is",
  parameters: "Adjustments to make",
  framing: "Names and counts",
  fields: "Catalog fields",
  codec: "One-time setup",
  "failed attempts": "Repeated requests",
};

let reports; // By link, from Traffic.report.

/** `embedded` tells that the server ran inside the process, so that no network was crossed. */
export function showMeter({ meter, embedded }) {
  reports = meter;
  const report = Object.values(reports)[0];
  const ours = report.bytes_up + report.bytes_down + report.headers_up + report.headers_down;
  const theirs = report.photo_bytes + report.result_bytes;
  byId("meter").hidden = !report.requests;
  byId("meter-scope").textContent = sentences(
    `The whole photo, ${bytes(report.photo_bytes)}, went to the computer that runs rehue.`,
    "The meter counts only from there to the server.",
    embedded && "Here the server is on that same computer.",
  );
  byId("meter-sent").textContent = bytes(ours);
  byId("meter-instead").textContent =
    `instead of ${bytes(theirs)}${theirs > 2 * ours ? `, ${ratio(theirs / ours)} less` : ""}`;

  const parts = partsOf(report).filter(({ up, down }) => up + down);
  byId("meter-bar").replaceChildren(...parts.map(marker));
  byId("meter-parts").replaceChildren(...parts.map((part) => row([marker(part), part.name], part.up, part.down)));
  byId("meter-totals").replaceChildren(
    row(
      [`In all, ${count(report.requests, "request")}`],
      report.bytes_up + report.headers_up,
      report.bytes_down + report.headers_down,
    ),
    row(["Photo and result instead"], report.photo_bytes, report.result_bytes),
  );
  showTimes();
}

/** Each part once: those that mostly go up, then those that mostly come down, then the headers. */
function partsOf({ parts_up, parts_down, headers_up, headers_down }) {
  const all = Object.keys({ ...parts_up, ...parts_down })
    .map((name) => ({ name: PARTS[name] ?? label(name), up: parts_up[name] ?? 0, down: parts_down[name] ?? 0 }))
    .sort((a, b) => b.up + b.down - (a.up + a.down));
  const group = (tone, belongs) => all.filter(belongs).map((part, rank) => ({ ...part, tone, rank }));
  const headers = { name: "Network overhead", up: headers_up, down: headers_down, tone: "headers", rank: 0 };
  return [...group("up", ({ up, down }) => up >= down), ...group("down", ({ up, down }) => up < down), headers];
}

function marker({ tone, rank, up, down }) {
  const mark = element("i", { class: tone });
  mark.style.setProperty("--rank", Math.min(rank, SHADES - 1));
  mark.style.setProperty("--bytes", up + down);
  return mark;
}

function row(heading, ...sizes) {
  const cells = sizes.map((size) => element("td", { title: count(size, "byte") }, size ? bytes(size) : "–"));
  return element("tr", {}, element("th", { scope: "row" }, ...heading), ...cells);
}

function showTimes() {
  const { link } = reports[byId("link").querySelector(":checked").value];
  byId("meter-times").replaceChildren(
    entry("With rehue", duration(link.seconds)),
    entry("Sending the photo", duration(link.seconds_uploading)),
  );
  byId("meter-note").textContent =
    `Estimated at ${number(link.up_kbit)} kbit/s up, ${number(link.down_kbit)} down and ` +
    `${link.round_trip_ms}\u00a0ms a round trip, for a result as large as the photo.`;
}

byId("link").addEventListener("change", showTimes);
