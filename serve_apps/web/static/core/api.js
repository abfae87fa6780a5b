// Calls the HTTP API. Paths are relative, so that a proxy may serve it all under a prefix.

import { queryString } from "./address.js";
import { h } from "./dom.js";

const UNREACHABLE = "Pecia does not answer. Check that it is still running";
const KEPT_MS = 60_000;

export class ApiError extends Error {
  constructor(message, status = 0, retryAfterS = 0) {
    super(message);
    Object.assign(this, { status, retryAfterS });
  }
}

export function corpusUrl(corpus, parts, query = {}) {
  return `v1/corpora/${[corpus, ...parts].map(encodeURIComponent).join("/")}${queryString(query)}`;
}

/** The response, once it is known to be no refusal. */
export async function request(url, { body, method = body ? "POST" : "GET", signal, key } = {}) {
  const headers = {
    ...(body && { "Content-Type": "application/json" }),
    ...(key && { Authorization: `Bearer ${key}` }),
  };
  const response = await fetch(url, { method, signal, headers, body: body && JSON.stringify(body) }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(UNREACHABLE);
  });
  if (response.ok) return response;
  throw refusal(response.status, await response.text(), response.headers.get("Retry-After"));
}

export async function call(url, options) {
  const response = await request(url, options);
  return response.status === 204 ? null : response.json();
}

/** For a file that is slow to make. Unlike an export it is fetched once, and saved from memory. */
export async function save(url, name, options) {
  const response = await request(url, options);
  const href = URL.createObjectURL(new Blob([await response.blob()], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

/** Yields the name and data of each server-sent event. */
export async function* events(url, body, signal) {
  const reader = (await request(url, { body, signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { value, done } = await reader.read().catch((error) => {
      throw signal.aborted ? error : new ApiError(UNREACHABLE);
    });
    if (done) return;
    const whole = (rest + value).split("\n\n");
    rest = whole.pop();
    for (const event of whole) {
      const [, name, data] = /^event: (\w+)\ndata: (.*)$/s.exec(event) ?? [];
      if (name === "error") throw new ApiError(JSON.parse(data).error, 500);
      if (name) yield [name, JSON.parse(data)];
    }
  }
}

/** `fetch` cannot report how much of a body it has sent. */
export function put(url, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const xhr = new XMLHttpRequest();
    xhr.open("PUT", url);
    xhr.upload.onprogress = (event) => onProgress(event.loaded);
    xhr.onerror = () => reject(new ApiError(`${UNREACHABLE}, and that the file can be read`));
    xhr.onabort = () => reject(signal.reason);
    xhr.onload = () => {
      if (xhr.status < 300) resolve(JSON.parse(xhr.responseText));
      else reject(refusal(xhr.status, xhr.responseText, xhr.getResponseHeader("Retry-After")));
    };
    signal.addEventListener("abort", () => xhr.abort(), { once: true });
    xhr.send(file);
  });
}

function refusal(status, text, retryAfter) {
  if (status === 401) dispatchEvent(new Event("keyneeded"));
  let message = `The server answered with status ${status}`;
  try {
    message = JSON.parse(text).error ?? message;
  } catch {
    // A proxy's own error page says nothing more of use.
  }
  return new ApiError(message, status, Number(retryAfter) || 0);
}
