// Calls to the process that serves this page.

import { Problem } from "./problems.js";

/** The address of a route. Null and empty parameters are left out. */
export function address(route, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
  return `api/${route}?${search}`;
}

/** Resolve to the answer, parsed if it is JSON and a blob otherwise, or reject with a Problem. */
export async function call(method, route, options) {
  const answer = await parse((await exchange(method, route, options)).blob);
  options?.signal?.throwIfAborted();
  return answer;
}

/** Like `call`, but resolve to the answer's { blob, headers }. The request holds either a `file` or `json`. */
export async function exchange(method, route, { query, file, json, signal } = {}) {
  const content = json
    ? { body: JSON.stringify(json), headers: { "content-type": "application/json" } }
    : { body: file };
  let response, blob;
  try {
    response = await fetch(address(route, query), { method, signal, ...content });
    blob = await response.blob();
  } catch {
    signal?.throwIfAborted();
    throw new Problem(file && !(await isReadable(file)) ? "unreadable-file" : "offline");
  }
  if (response.ok) return { blob, headers: response.headers };
  throw Problem.from(await parse(blob));
}

// A file that was moved, or that is only a stand-in for one in the cloud, fails just as a lost connection does.
const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(Boolean, () => false);

const parse = async (blob) => (blob.size && blob.type.endsWith("json") ? JSON.parse(await blob.text()) : blob);

/**
 * Wrap a task so that each run aborts the one before it: a slow, stale answer can never overwrite a newer one.
 * The task gets the abort signal first. `failed` gets the errors of the newest run only.
 */
export function newestOnly(task, failed) {
  let controller;
  async function run(...values) {
    run.cancel();
    const { signal } = (controller = new AbortController());
    try {
      await task(signal, ...values);
    } catch (error) {
      if (!signal.aborted) failed(error, ...values);
    }
  }
  run.cancel = () => controller?.abort();
  return run;
}

const LANES = 3; // Uploads at once: enough to keep the process busy, and leaves connections for the rest of the page.

/** Await `task` for each item, a few at a time, until `signal` is aborted. */
export async function forEachAtOnce(items, task, signal) {
  const queue = items.values();
  async function lane() {
    for (const item of queue) {
      if (signal?.aborted) return;
      await task(item);
    }
  }
  await Promise.all(Array.from({ length: LANES }, lane));
}
