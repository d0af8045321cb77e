// The page's copy of a batch that the process holds, and the queue that gets each photo its outcome.

import { address, call } from "./api.js";

const LANES = 2; // Photos worked on at once: keeps the process busy, and leaves connections for the rest of the page.
const ORDER = { doubtful: 0, no_match: 1, error: 1 }; // All others follow, as they were picked.

export const stateOf = (photo) => (photo.error ? "error" : photo.state);
export const needsLook = (photo) => stateOf(photo) in ORDER;

/**
 * Sends "change" whenever anything differs. A photo is the process's summary of it, with `outcome` and `edits` once
 * they were fetched, `error` if that failed, and `pending`, the number of calls about it that are not yet answered.
 */
export class Batch extends EventTarget {
  photos = [];
  selected;
  #saving = Promise.resolve(); // The last change of the settings.
  #epoch = 0; // Counts those changes: an answer from before the last one may be out of date.
  #turns = new WeakMap(); // The last call about each photo.
  #running = 0;
  #ended = false;

  constructor({ id, settings, photos }) {
    super();
    Object.assign(this, { id, settings });
    this.#merge(photos);
  }

  static create = async (settings) => new Batch(await call("POST", "batches", { json: settings }));
  static open = async (id) => new Batch(await call("GET", `batches/${encodeURIComponent(id)}`));

  route = (photo, ...parts) => ["batches", this.id, ...(photo ? ["photos", photo.id] : []), ...parts].join("/");
  address = (photo, part, query) => address(this.route(photo, part), query);

  /** The photos, those that need a look first. */
  ordered = () => this.photos.toSorted((a, b) => (ORDER[stateOf(a)] ?? 2) - (ORDER[stateOf(b)] ?? 2));

  /** Resolve once the process knows all that the user has changed, of one photo or of all. */
  saved(photos = this.photos) {
    // Settings that did not get through are sent again: the old ones might keep a location that the new ones drop.
    const settings = this.#saving.catch(() => this.configure(this.settings));
    return Promise.all([settings, ...photos.map((photo) => this.#turns.get(photo))]);
  }

  select(photo) {
    this.selected = photo;
    this.#changed();
  }

  /** Send a photo, and with it, if given, an image to restore it against in place of the library. */
  async add({ name, file, reference }) {
    const query = { name, reference: reference && (await this.addReference(reference)) };
    const epoch = this.#epoch;
    const photo = this.#take(await call("POST", this.route(null, "photos"), { query, file }));
    if (epoch !== this.#epoch) photo.state = "waiting";
    this.select(this.selected ?? photo);
    return photo;
  }

  /** Resolve to the id under which an edit can name this image as a photo's reference. */
  addReference = ({ name, file }) => call("POST", this.route(null, "references"), { query: { name }, file });

  async remove(photo) {
    await call("DELETE", this.route(photo));
    const ordered = this.ordered();
    const place = ordered.indexOf(photo);
    this.photos = this.photos.filter((other) => other !== photo);
    this.select(this.selected === photo ? (ordered[place + 1] ?? ordered[place - 1]) : this.selected);
  }

  /** Store the settings. The process also looks whether the library or the style has changed under a result. */
  configure(settings) {
    this.#epoch += 1;
    this.settings = settings;
    this.#saving = this.#saving
      .catch(() => {})
      .then(async () => {
        const { photos } = await call("PUT", this.route(), { json: settings });
        for (const photo of this.photos) photo.error = undefined;
        this.#merge(photos);
        this.#changed();
      });
    return this.#saving;
  }

  /** Change some of a photo's edits. If the process refuses them, the photo stays as it was. */
  edit = (photo, changes) => this.#ask(photo, "PATCH", this.route(photo), { json: changes });

  /** Give a photo the look of `leader`. Rejects with the kind "other-scene" if the two are no series. */
  follow = (photo, leader) => this.#ask(photo, "POST", this.route(photo, "follow"), { query: { leader: leader.id } });

  /** Stop the queue, and let the process forget the photos. If that fails, newer batches will push them out. */
  end() {
    this.#ended = true;
    call("DELETE", this.route()).catch(() => {});
  }

  #take(summary) {
    let photo = this.photos.find(({ id }) => id === summary.id);
    if (!photo) this.photos.push((photo = { pending: 0 }));
    return Object.assign(photo, summary);
  }

  #merge(summaries) {
    for (const summary of summaries) this.#take(summary);
  }

  /** Call the process about a photo, after every earlier call about it, and take in the answer. */
  #ask(photo, method, route, options) {
    const asking = this.saved([photo]).then(async () => {
      const epoch = this.#epoch;
      Object.assign(photo, await call(method, route, options), { error: undefined });
      if (epoch !== this.#epoch) photo.state = "waiting";
    });
    const turn = asking
      .catch(() => {})
      .then(() => {
        photo.pending -= 1;
        this.#changed();
      });
    this.#turns.set(photo, turn);
    photo.pending += 1;
    this.#changed();
    return asking;
  }

  #changed() {
    // Later, so that whoever awaits a call hears of its end first.
    queueMicrotask(() => {
      if (this.#ended) return;
      this.#work();
      this.dispatchEvent(new Event("change"));
    });
  }

  #work() {
    const idle = (photo) => !photo.pending && !photo.error;
    const { selected } = this;
    if (selected && idle(selected) && !isCurrent(selected)) this.#fetchOutcome(selected);
    for (const photo of this.photos) {
      if (this.#running < LANES && idle(photo) && photo.state === "waiting") this.#fetchOutcome(photo);
    }
  }

  async #fetchOutcome(photo) {
    this.#running += 1;
    try {
      await this.#ask(photo, "GET", this.route(photo));
    } catch (error) {
      const waiting = error.lasting ? this.photos.filter(({ state }) => state === "waiting") : [];
      for (const failed of [photo, ...waiting]) failed.error = error;
    }
    this.#running -= 1;
  }
}

/** Whether the outcome that the page has of a photo is the one that a download would give. */
export const isCurrent = (photo) => photo.state !== "waiting" && photo.outcome?.stamp === photo.stamp;
