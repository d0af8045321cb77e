// Calls to the process that serves this page.

/** A failed call. `kind` is the slug of the process's error, such as "empty-library". */
export class Problem extends Error {
  constructor(kind, message) {
    super(message);
    this.kind = kind;
  }
}

/** The address of a route. Null and empty parameters are left out. */
export function address(route, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== ""));
  return `api/${route}?${search}`;
}

/** The hash makes the address change when the image does, so that the browser may keep what it has fetched. */
export const thumbnailAddress = (name, sha256) => address("references/thumbnail", { name, sha256 });

/** Resolve to the answer, parsed if it is JSON and a blob otherwise, or reject with a Problem. */
export async function call(method, route, options) {
  const answer = await parse((await exchange(method, route, options)).blob);
  options?.signal?.throwIfAborted();
  return answer;
}

/** Like `call`, but resolve to the answer's { blob, headers }. */
export async function exchange(method, route, { query, body, signal } = {}) {
  let response, blob;
  try {
    response = await fetch(address(route, query), { method, body, signal });
    blob = await response.blob();
  } catch {
    signal?.throwIfAborted();
    throw new Problem("offline", "rehue did not answer. Check that “rehue ui” is still running, then try again.");
  }
  if (response.ok) return { blob, headers: response.headers };
  const { type, detail } = await parse(blob);
  throw new Problem(type.split(":").pop(), detail ?? `The answer had status ${response.status}. Try again.`);
}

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
