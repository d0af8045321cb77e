// The sample photos, and the references that the Restore ones need.

import { address, call } from "./api.js";
import { element } from "./dom.js";
import { label } from "./format.js";

export const listSamples = () => call("GET", "samples");

export async function samplePhoto(sample, signal) {
  const file = await call("GET", `samples/${sample.name}/photo`, { signal });
  const reference = sample.job === "restore" ? await sampleReference(sample, signal) : undefined;
  return { name: `${sample.name}.jpg`, file, reference };
}

export async function sampleReference(sample, signal) {
  return { name: sample.reference, file: await call("GET", `samples/${sample.name}/reference`, { signal }) };
}

export function sampleItem(sample, onclick) {
  const picture = element("img", { src: address(`samples/${sample.name}/thumbnail`), alt: "", loading: "lazy" });
  return element("li", { "data-job": sample.job }, element("button", { onclick }, picture, label(sample.name)));
}
