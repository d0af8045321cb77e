// A photo that the process holds in memory, so that it is sent there only once.

import { call } from "./api.js";

export class HeldPhoto {
  #sending;

  constructor({ name, file }) {
    this.name = name;
    this.file = file;
  }

  /** Resolve to the photo's { id, width, height }, sending it first if need be. */
  hold() {
    this.#sending ??= call("POST", "photos", { body: this.file }).catch((error) => {
      this.#sending = undefined;
      throw error;
    });
    return this.#sending;
  }

  /** Run `task` with the photo's id. The process lets old photos go to bound its memory: then send it again. */
  async withId(task) {
    const sending = this.hold();
    const { id } = await sending;
    try {
      return await task(id);
    } catch (error) {
      if (error.kind !== "photo-gone") throw error;
      if (this.#sending === sending) this.#sending = undefined;
      return task((await this.hold()).id);
    }
  }

  /** Call one of the routes under this photo. */
  call(method, route, options) {
    return this.withId((id) => call(method, `photos/${id}/${route}`, options));
  }

  /** Let the process forget the photo. If that fails, newer photos will push it out. */
  release() {
    this.#sending?.then(({ id }) => call("DELETE", `photos/${id}`)).catch(() => {});
    this.#sending = undefined;
  }
}
