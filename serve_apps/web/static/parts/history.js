// The dialog of a page's earlier states.

import { call } from "../core/api.js";
import { h } from "../core/dom.js";
import { LANES, percent, sentence, when } from "../core/words.js";
import { openDialog } from "./controls.js";

const EXCERPT_CHARACTERS = 240;

/** `restore` gets the id of the one that was chosen. It is null for those who may only look. */
export async function openHistory(url, restore) {
  const { readings } = await call(url);
  if (!readings.length) return openDialog("Earlier states", h("p.muted", null, "This is the page's first reading."));
  const choice = (one, position) =>
    h(
      "label.choice",
      null,
      restore && h("input", { type: "radio", name: "to", value: one.id, checked: !position }),
      h(
        "b",
        null,
        one.corrected_by ? `Checked by ${one.corrected_by}` : byLane(one),
        h("span.muted", null, ` · ${when(one.at)}`),
      ),
      h("small", { dir: "auto" }, excerpt(one)),
    );
  const list = h(
    "div.stack.states",
    { role: restore && "radiogroup", "aria-label": "Earlier states" },
    readings.map(choice),
  );
  openDialog("Earlier states", list, restore && "Restore", ({ to }) => restore(to));
}

const byLane = ({ lane, error, confidence }) => `${LANES[lane]}${error ? "" : `, ${percent(confidence)} confidence`}`;

function excerpt({ error, blocks }) {
  const characters = [...blocks.map(({ text }) => text).join(" ")];
  if (error || !characters.length) return error ? sentence(error) : "Blank.";
  return characters.slice(0, EXCERPT_CHARACTERS).join("") + (characters.length > EXCERPT_CHARACTERS ? "…" : "");
}
