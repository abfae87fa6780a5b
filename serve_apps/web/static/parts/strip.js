// A document's pages at a glance. A mark's lane shows in its colour and height, and its state in its pattern.

import { h } from "../core/dom.js";
import { LANES, STATES, number } from "../core/words.js";

export const marksOf = (runs) => runs.flatMap(([lane, state, marks]) => Array(marks).fill({ lane, state }));

export const mark = (lane, state) => h("i.mark", { "data-lane": lane, "data-state": state });

export function describe(page, { lane, state }) {
  const where = lane && ` ${state === "waiting" ? "for" : "·"} ${LANES[lane]}`;
  return `Page ${page}: ${STATES[state]}${where ?? ""}`;
}

export function strip({ strip: runs, states, pages_per_mark: step }) {
  const label = Object.entries(states).map(([state, pages]) => `${pages} ${STATES[state].toLowerCase()}`);
  const title = step > 1 ? `Each mark stands for ${step} pages` : null;
  const marks = marksOf(runs).map(({ lane, state }) => mark(lane, state));
  return h("span.strip", { role: "img", "aria-label": `Pages: ${label.join(", ")}`, title }, marks);
}

/** The states that are worth a word beside a strip. */
export function stateBadges(states) {
  const present = ["waiting", "provisional", "low", "failed", "corrected"].filter((state) => states[state]);
  return present.map((state) =>
    h(`span.badge.${state}`, null, `${number(states[state])} ${STATES[state].toLowerCase()}`),
  );
}

export function legend() {
  const entry = (lane, state, label) => h("li", null, h("span.strip", null, mark(lane, state)), label);
  const states = Object.entries(STATES).filter(([state]) => state !== "read");
  return h(
    "div.legend",
    null,
    h(
      "ul",
      { "aria-label": "Lanes" },
      Object.entries(LANES).map(([lane, label]) => entry(lane, "read", label)),
    ),
    h(
      "ul",
      { "aria-label": "States" },
      states.map(([state, label]) => entry("ocr", state, label)),
    ),
  );
}
