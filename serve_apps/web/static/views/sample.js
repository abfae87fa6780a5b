// The random sample, whose checked pages give the report its word accuracy.

import { go, offsetIn } from "../core/address.js";
import { call } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { count, number, when } from "../core/words.js";
import { SAMPLE, SHOWN, caseList, queueAddress, queueTabs, queueUrl } from "../parts/cases.js";
import { field, openDialog, pager } from "../parts/controls.js";
import { meter } from "../parts/coverage.js";
import { empty, failure, loading } from "../parts/notices.js";
import { reportButton } from "../parts/reporting.js";

const USUAL_SIZE = 200;
const PURPOSE =
  "Check some pages that were chosen by chance, and the report estimates the whole corpus's word accuracy.";
const ADVICE =
  "Compare each page with its image word by word, then accept or correct it. Keep to this order: a page that is skipped counts as wrong.";

export function sampleView({ corpus, query, signal, pulse, main, setTitle, mayWrite }) {
  const offset = offsetIn(query);
  const summary = h("p.muted");
  const list = h("div.stack", null, loading("Fetching the sample…"));

  async function load() {
    const content = await call(queueUrl(corpus, SAMPLE, { offset, limit: SHOWN }), { signal }).then(show, (error) =>
      failure(error, load),
    );
    update(list, content);
  }

  function show({ pages, total, checked, draw }) {
    const drawButton = (tag, label) => mayWrite && h(tag, { onclick: () => openDraw(corpus, draw) }, label);
    if (!draw) {
      fill(summary, "Pages chosen by chance, to measure accuracy");
      return empty("chart", "No sample has been drawn", PURPOSE, drawButton("button.primary", "Draw a sample"));
    }
    const size = checked + total;
    fill(summary, `${number(checked)} of ${count(size, "sampled page")} checked`);
    const origin = h("span.grow", null, `Drawn by ${draw.by}, ${when(draw.at)}, with seed ${draw.seed}`);
    return [
      h(
        "div.card.stack",
        { "data-key": "draw" },
        h("div.row", null, origin, drawButton("button", "Change the sample")),
        meter({ pages_searched: checked, pages_failed: 0, pages_total: size }, "Pages checked"),
        total > 0 && h("p.muted", null, ADVICE),
      ),
      caseList(corpus, pages, SAMPLE, offset),
      !size && empty("page", "No page is finished yet", "The sample fills as pages are read."),
      size > 0 && !total && empty("check", "The sample is checked", "Make the report to see what it says."),
      pager(offset, SHOWN, total, (to) => queueAddress(corpus, SAMPLE, { offset: to })),
    ];
  }

  setTitle("Random sample");
  const heading = h("div.heading", null, h("div.grow", null, h("h1", null, "Review"), summary), reportButton(corpus));
  fill(main, h("div.column.stack", null, heading, queueTabs(corpus, true), list));
  pulse.onChange(load, signal);
}

function openDraw(corpus, draw) {
  const input = (name, value, min) => h("input", { type: "number", name, value, min, required: true });
  const content = [
    h(
      "div.fields",
      null,
      field("Pages", input("size", draw?.size ?? USUAL_SIZE, 1), "More pages give a narrower interval."),
      field("Seed", input("seed", draw?.seed ?? 0, 0), "The same seed gives the same pages."),
    ),
    draw && h("p.muted", null, "Keep the seed to add pages. With another, the report says that it was changed."),
  ];
  openDialog("Draw a random sample", content, "Draw", async ({ size, seed }) => {
    await call(queueUrl(corpus, SAMPLE), { body: { size: Number(size), seed: Number(seed) } });
    go(queueAddress(corpus, SAMPLE));
  });
}
