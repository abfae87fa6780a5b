// Sends files to a corpus one after another, and then has them read. It goes on while a person looks at other views.

import { ApiError, call, corpusUrl, put } from "./api.js";
import { count } from "./words.js";

const SOURCES_PER_JOB = 500;
const NAME_CHARACTERS = 150;

export class Uploads extends EventTarget {
  /** Of the files under way: `{ name, files, sent, bytes, sentBytes }`, or null. */
  progress = null;
  /** `{ name, message }` for each file of the last batch that is not being read. */
  refused = [];
  #waiting = [];
  #stopper = null;

  constructor(pulse, limitMb) {
    super();
    Object.assign(this, { pulse, limitMb });
    addEventListener("beforeunload", (event) => this.progress && event.preventDefault());
  }

  add(files) {
    if (!files.length) return;
    const idle = !this.progress;
    this.progress ??= { name: "", files: 0, sent: 0, bytes: 0, sentBytes: 0 };
    for (const file of files) {
      this.#waiting.push(file);
      this.progress.files += 1;
      this.progress.bytes += file.size;
    }
    if (idle) this.#sendAll();
  }

  /** Files that have arrived whole are still read. */
  stop() {
    this.#waiting = [];
    this.#stopper.abort();
  }

  /** Whether some files have arrived, and only their job is lacking. */
  get canRetry() {
    return this.refused.some(({ stored }) => stored);
  }

  async retry() {
    const batches = this.refused.filter(({ stored }) => stored);
    this.refused = this.refused.filter(({ stored }) => !stored);
    this.#changed();
    for (const { stored } of batches) await this.#submit(stored);
    this.#changed();
  }

  dismiss() {
    this.refused = [];
    this.#changed();
  }

  async #sendAll() {
    const stored = [];
    this.refused = this.refused.filter((one) => one.stored);
    while (this.#waiting.length) {
      const file = this.#waiting.shift();
      await this.#send(file).then(
        ({ source }) => stored.push({ source, name: file.name }),
        ({ name, message }) => name === "AbortError" || this.refused.push({ name: file.name, message }),
      );
      this.progress.sent += 1;
      if (stored.length === SOURCES_PER_JOB || (stored.length && !this.#waiting.length))
        await this.#submit(stored.splice(0));
    }
    this.progress = null;
    this.#changed();
  }

  async #send(file) {
    const before = this.progress.sentBytes;
    const report = (bytes) => {
      Object.assign(this.progress, { name: file.name, sentBytes: before + bytes });
      this.#changed();
    };
    this.#stopper = new AbortController();
    report(0);
    try {
      // The server would hang up on such a file, and a browser reports that without the cause.
      if (file.size > this.limitMb * 1e6) throw new ApiError(`it is over the limit of ${this.limitMb} MB for uploads`);
      const url = corpusUrl(this.pulse.corpus, ["uploads", file.name], { read: "false" });
      return await patiently(() => put(url, file, report, this.#stopper.signal));
    } finally {
      report(file.size);
    }
  }

  async #submit(stored) {
    const first = [...stored[0].name].slice(0, NAME_CHARACTERS).join("");
    const name = stored.length > 1 ? `${first} and ${count(stored.length - 1, "other file")}` : first;
    const body = { sources: stored.map(({ source }) => source), name };
    await call(corpusUrl(this.pulse.corpus, ["jobs"]), { body }).catch(({ message }) =>
      this.refused.push({ name, message, stored }),
    );
    await this.pulse.refresh();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}

async function patiently(send) {
  while (true) {
    try {
      return await send();
    } catch (error) {
      if (error.status !== 429) throw error;
      await new Promise((resolve) => setTimeout(resolve, 1000 * (error.retryAfterS || 1)));
    }
  }
}
