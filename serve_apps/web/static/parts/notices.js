// What stands in for content that is loading, missing or refused, and brief word of what an action did.

import { h } from "../core/dom.js";
import { sentence } from "../core/words.js";
import { icon } from "./icons.js";

const TOAST_MS = 7000;

export const loading = (text) => h("p.loading", { role: "status", "data-key": "loading" }, text);

export function empty(picture, title, advice, ...actions) {
  return h("div.empty", { "data-key": "empty" }, icon(picture), h("h2", null, title), h("p", null, advice), actions);
}

export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, null, icon(tone === "good" ? "check" : "alert"), h("div", null, content));
}

/** Nothing, if the call was dropped because its view was left. */
export function failure(error, retry) {
  if (error.name === "AbortError") return null;
  const again = retry && h("button", { onclick: retry }, "Try again");
  return h(
    "div",
    { role: "alert", "data-key": "failure" },
    notice("bad", h("p", null, sentence(error.message)), again),
  );
}

export function toast(text, tone = "good") {
  const element = document.getElementById("toasts").appendChild(notice(tone, h("p", null, text)));
  setTimeout(() => element.remove(), tone === "good" ? TOAST_MS : 2 * TOAST_MS);
}

/** A click handler that runs `work` once at a time, and reports its failure. */
export function action(work) {
  return async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true"; // Disabling it would drop the keyboard's focus.
    await work().catch((error) => error.name === "AbortError" || toast(sentence(error.message), "bad"));
    button.ariaBusy = null;
  };
}
