// How far a page's reading can be trusted, and how it came about.

import { h } from "../core/dom.js";
import { LANES, STATES, duration, number, percent, sentence, when } from "../core/words.js";
import { facts } from "./controls.js";
import { notice } from "./notices.js";

const STEPS = { parse_s: "parsing", render_s: "rendering", read_s: "reading" };

export function standing({ state, due, reading, machine_reading: machine }) {
  const texts = (one) => JSON.stringify(one.blocks.map(({ type, text }) => [type, text]));
  const deed = reading && machine && texts(reading) === texts(machine) && !machine.error ? "Accepted" : "Corrected";
  const byLane =
    reading && `${LANES[reading.lane]}${reading.error ? "" : ` · ${percent(reading.confidence)} confidence`}`;
  const summary = reading?.corrected_by ? `${deed} by ${reading.corrected_by}, ${when(reading.at)}` : byLane;
  return [
    h(
      "div.row",
      null,
      h(`span.badge.${state}`, null, STATES[state]),
      h("span", null, summary),
      due && h("span.muted", null, `Waiting for ${LANES[due]}`),
    ),
    reading?.error && notice("bad", h("p", null, sentence(reading.error))),
    Boolean(reading?.doubts.length) &&
      notice(
        "doubt",
        reading.doubts.map((doubt) => h("p", null, sentence(doubt))),
      ),
  ];
}

export function provenance(page) {
  const reading = page.machine_reading ?? page.reading;
  const timings = Object.entries(reading?.timings ?? {})
    .filter(([, seconds]) => seconds)
    .map(([step, seconds]) => `${duration(seconds)} ${STEPS[step]}`);
  const scan = page.facts?.image;
  const pairs = [
    ["Lane", LANES[reading?.lane]],
    ["Wanted lane", page.wanted_lane !== reading?.lane && LANES[page.wanted_lane]],
    ["Reasons", page.reasons.join("; ")],
    ["Confidence", reading && !reading.error && percent(reading.confidence)],
    ["Model", reading && [reading.model, reading.revision].filter(Boolean).join(" · ")],
    ["Timings", timings.join(", ")],
    ["Language", reading?.language],
    ["Printed number", page.facts?.label],
    [
      "Scan",
      scan &&
        [
          scan.file,
          `${number(scan.width_px)} × ${number(scan.height_px)} pixels`,
          scan.dpi && `${Math.round(scan.dpi)} dpi`,
        ]
          .filter(Boolean)
          .join(", "),
    ],
    ["Read", reading && when(reading.at)],
  ];
  return (
    pairs.some(([, value]) => value) &&
    h("section.card.stack", { "data-key": "provenance" }, h("h2.label", null, "How it was read"), facts(pairs))
  );
}
