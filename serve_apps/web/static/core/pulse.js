// Follows a corpus's status and jobs for every view at once. It polls, because a browser allows a host only six
// connections over all its tabs, and a stream would keep one for good.

import { call, corpusUrl } from "./api.js";

const BUSY_MS = 1500;
const IDLE_MS = 6000;
export const MOST_JOBS = 50;

export const isUnfinished = (job) => ["queued", "running", "paused"].includes(job.state);

export class Pulse {
  status = null;
  jobs = null;
  error = null;
  #listeners = new Set();
  #timer = null;
  #round = 0;
  #ended = new AbortController();

  constructor(corpus) {
    this.corpus = corpus;
    document.addEventListener("visibilitychange", () => this.refresh(), { signal: this.#ended.signal });
    this.refresh();
  }

  get working() {
    return this.jobs?.some((job) => job.state === "running" || job.state === "queued") ?? false;
  }

  /** Calls `listener` now and after each poll, until `signal` is aborted. */
  watch(listener, signal) {
    if (signal.aborted) return;
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
    listener();
  }

  /** Calls `load` once the status is known and whenever pages or documents have changed, but never while it is still under way. */
  onChange(load, signal) {
    let seen = null;
    let loading = false;
    const check = async () => {
      const { coverage, lanes, documents, documents_sealed } = this.status ?? {};
      const state = JSON.stringify([coverage, lanes, documents, documents_sealed]);
      // What is shown stays through an outage, and is fetched again after it.
      if (this.error && seen) {
        seen = "outage";
        return;
      }
      if (loading || state === seen || signal.aborted || !(this.status || this.error)) return;
      [seen, loading] = [state, true];
      await load();
      loading = false;
      check();
    };
    this.watch(check, signal);
  }

  async refresh() {
    clearTimeout(this.#timer);
    if (document.hidden && this.status) return;
    const round = ++this.#round;
    const get = (part, query) => call(corpusUrl(this.corpus, [part], query), { signal: this.#ended.signal });
    const news = await Promise.all([get("status"), get("jobs", { limit: MOST_JOBS })]).then(
      ([status, { jobs }]) => ({ status, jobs: withRunning(jobs, status.job), error: null }),
      (error) => ({ error }),
    );
    if (round !== this.#round || this.#ended.signal.aborted) return;
    Object.assign(this, news);
    const waitMs = Math.max(this.working ? BUSY_MS : IDLE_MS, 1000 * (this.error?.retryAfterS ?? 0));
    this.#timer = setTimeout(() => this.refresh(), waitMs);
    for (const listener of this.#listeners) listener();
  }

  end() {
    clearTimeout(this.#timer);
    this.#ended.abort();
  }
}

/** A long job may have been pushed off the list by newer ones. */
function withRunning(jobs, latest) {
  return latest?.state === "running" && !jobs.some(({ id }) => id === latest.id) ? [...jobs, latest] : jobs;
}
