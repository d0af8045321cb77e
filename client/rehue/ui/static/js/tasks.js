// Work that the process goes on with, whatever becomes of the connection or the page: trainings and ZIPs.

import { Activity } from "./activity.js";
import { call } from "./api.js";
import { Problem } from "./problems.js";

const POLL_MS = 300;
const RETRY_MS = 1000;

const kinds = {};
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Say how tasks of a kind are shown. `title(task)` heads the progress, and `progress(task)` gives its text and share.
 * `outcome(task)` gives what Activity.finish takes, and `failure(task, error)` the title of a failure.
 */
export function defineTask(kind, definition) {
  kinds[kind] = definition;
}

/** Start a task, and resolve to it once it is done, or to nothing if it failed. */
export function startTask({ kind, name }, route, { query, json } = {}) {
  // The page names the task, so that asking again after a lost answer starts no second one.
  const id = crypto.getRandomValues(new Uint32Array(3)).join("-");
  return follow({ id, kind, name }, () => call("PUT", route, { query: { ...query, task: id }, json }));
}

/** Show the tasks that were begun before this page was loaded. */
export async function resumeTasks() {
  for (const task of await call("GET", "tasks")) follow(task, () => task);
}

async function follow(task, start) {
  const { title, progress, outcome, failure, stoppable } = kinds[task.kind];
  const route = `tasks/${task.id}`;
  const stopper = new AbortController();
  const closed = () => {
    stopper.abort();
    call("DELETE", route).catch(() => {}); // If that fails, newer tasks will push it out.
  };
  const activity = new Activity(title(task), { closed, stop: stoppable && (() => activity.close()) });

  async function insist(ask) {
    for (;;) {
      stopper.signal.throwIfAborted();
      try {
        return await ask();
      } catch (error) {
        if (error.kind !== "offline") throw error;
        activity.advance("The connection is lost. The work goes on, and this page keeps asking.");
        await pause(RETRY_MS);
      }
    }
  }

  try {
    task = await insist(start);
    while (task.state === "running") {
      activity.advance(...progress(task));
      await pause(POLL_MS);
      task = await insist(() => call("GET", route, { signal: stopper.signal }));
    }
    if (task.problem) throw Problem.from(task.problem);
    activity.finish(outcome(task));
    return task;
  } catch (error) {
    if (!stopper.signal.aborted) activity.fail(failure(task, error), error);
  }
}
