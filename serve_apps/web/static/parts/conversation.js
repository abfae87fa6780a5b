// The earlier questions of a conversation. They are in the address, so Back and a reload keep them.

import { go } from "../core/address.js";
import { h } from "../core/dom.js";

const MOST_EARLIER = 20;

export const earlierIn = (query) => (query.earlier ?? "").split("\n").filter(Boolean);

/** Each leads back to its own answer. `to` gives this view's address with some changes. */
export function conversation(query, to) {
  const earlier = earlierIn(query);
  const turn = (q, index) =>
    h("li", null, h("a", { dir: "auto", href: to({ q, earlier: earlier.slice(0, index).join("\n") }) }, q));
  return earlier.length > 0 && h("ol.muted", { "aria-label": "Earlier questions" }, earlier.map(turn));
}

export function followUp(query, to) {
  const input = h("input.grow", {
    required: true,
    maxlength: 4000,
    dir: "auto",
    "aria-label": "Follow-up",
    placeholder: "Such as: And the year before?",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to({ q: input.value, earlier: [...earlierIn(query), query.q].slice(-MOST_EARLIER).join("\n") }));
  };
  return h("form.row", { onsubmit }, input, h("button", null, "Follow up"));
}
