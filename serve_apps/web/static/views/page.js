// A page's image beside its reading, and what a reviewer can do about it.

import { address, documentAddress, go, pageAddress } from "../core/address.js";
import { call, corpusUrl } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { guard } from "../core/unsaved.js";
import { BLOCK_TYPES, LANES, number, sentence } from "../core/words.js";
import { SAMPLE, queueAddress, queueUrl } from "../parts/cases.js";
import { openEditor } from "../parts/editor.js";
import { exportButton } from "../parts/exporting.js";
import { Facsimile } from "../parts/facsimile.js";
import { highlightedBoxes } from "../parts/highlight.js";
import { openHistory } from "../parts/history.js";
import { icon } from "../parts/icons.js";
import { action, empty, failure, loading, notice, toast } from "../parts/notices.js";
import { provenance, standing } from "../parts/provenance.js";
import { blockContent } from "../parts/reading.js";

export function pageView(context, docId, pageNumber) {
  const { corpus, query, signal, pulse, main } = context;
  const url = (...parts) => corpusUrl(corpus, ["documents", docId, "pages", pageNumber, ...parts]);
  const panel = h("section.stack.panel", { "aria-label": "Reading" });
  let page, facsimile;
  let editing = false;
  let showsMachine = false;

  async function load() {
    try {
      const before = page; // A decision that is made meanwhile is newer than this reply.
      const fresh = await call(url(), { signal });
      if (!editing && page === before && JSON.stringify(fresh) !== JSON.stringify(page)) show(fresh);
    } catch (error) {
      if (!page && !signal.aborted)
        fill(main, failure(error, load), h("p", null, h("a", { href: address(corpus) }, "All documents")));
    }
  }

  function show(fresh, machine = false) {
    if (!page) {
      facsimile = new Facsimile(corpus, fresh, () => editing || show(page, showsMachine));
      context.setTitle(`${fresh.document}, page ${fresh.page}`);
      fill(main, heading(context, fresh), h("div.spread", null, facsimile.element, panel));
    }
    [page, showsMachine] = [fresh, machine];
    facsimile.setUpright(page.reading);
    const reading = machine ? page.machine_reading : page.reading;
    const blocks = reading?.blocks ?? [];
    const highlights = highlightedBoxes(query, blocks);
    update(
      panel,
      h("div.card.stack", null, standing(page), actions()),
      versions(machine),
      body(reading, highlights),
      provenance(page),
    );
    facsimile.outline(blocks, (position) =>
      panel.querySelectorAll(".block")[position]?.scrollIntoView({ block: "center" }),
    );
    facsimile.highlight(highlights);
  }

  function body(reading, highlights) {
    if (!reading) {
      const advice = pulse.working
        ? "Its text will appear here as soon as it is."
        : "No job is running. Resume or retry its job to read it.";
      return empty("page", "Not read yet", advice);
    }
    if (reading.status === "failed") return reading !== page.reading && notice("bad", sentence(reading.error));
    if (reading.status === "blank") return empty("page", "A blank page", "If it does hold text, that can be typed in.");
    const block = (one, position) =>
      h(
        "div.block",
        {
          "data-type": one.type,
          onpointerenter: () => facsimile.point(position),
          onpointerleave: () => facsimile.point(null),
          onclick: () => facsimile.point(position, true),
        },
        h("span.kind", null, BLOCK_TYPES[one.type]),
        h("div.words", null, blockContent(one, highlights, !reading.corrected_by)),
      );
    return h("article.card.reading", { lang: reading.language, "data-key": reading.id }, reading.blocks.map(block));
  }

  function versions(machine) {
    const tab = (label, value) =>
      h("button", { "aria-pressed": `${value === machine}`, onclick: () => show(page, value) }, label);
    return page.machine_reading && h("div.segments", null, tab("As checked", false), tab("Machine's reading", true));
  }

  function actions() {
    const { reading, state, better_lanes: lanes } = page;
    const restore = context.mayWrite ? (to) => decide("restore", { to }, "Restored") : null;
    const history = h(
      "button.quiet",
      { onclick: action(() => openHistory(url("history"), restore)) },
      "Earlier states",
    );
    if (!reading || !context.mayWrite) return reading && h("div.row", null, history);
    const checked = state === "corrected";
    const accept = () => decide("accept", {}, "Accepted");
    const send = (lane) =>
      h(
        "button",
        { onclick: action(() => decide("reread", { lane }, `Sent to ${LANES[lane]}`)) },
        lane === reading.lane ? `Try ${LANES[lane]} again` : `Send to ${LANES[lane]}`,
      );
    // A sample whose pages got a better lane than the rest would flatter the corpus.
    const sendable = context.service.takes_jobs && !(page.due && pulse.working) && query.review !== SAMPLE;
    const doubted = sendable && !lanes.length && (state === "low" || state === "failed");
    return [
      h(
        "div.row",
        null,
        !checked &&
          reading.status !== "failed" &&
          h(
            state === "low" ? "button.primary" : "button",
            // Nobody can vouch for a reading without the page before them.
            facsimile.isShown
              ? { onclick: action(accept), ...(query.review && { title: "Key: A", "data-shortcut": "a" }) }
              : { disabled: true, title: "Once the image is shown" },
            icon("check"),
            "Accept",
          ),
        h(
          state === "failed" ? "button.primary" : "button",
          { onclick: edit, title: "Key: E", "data-shortcut": "e" },
          icon("edit"),
          reading.blocks.length ? "Correct" : "Type it in",
        ),
        sendable && lanes.map(send),
        history,
      ),
      doubted && h("small.muted", null, "No lane here is better than those that have read this page."),
    ];
  }

  function edit() {
    editing = true;
    openEditor(panel, page.reading, facsimile, {
      save: (correction) => decide("correction", correction, "Correction saved"),
      cancel: () => {
        close(page);
        load(); // It may have changed meanwhile.
      },
      latest: async () => (await call(url(), { signal })).reading,
    });
  }

  function close(fresh) {
    editing = false;
    guard(() => false);
    fill(panel);
    show(fresh);
    panel.querySelector("[data-shortcut=e]")?.focus({ preventScroll: true });
  }

  async function decide(verb, body, outcome) {
    const fresh = await call(url(verb), { body: { reading: page.reading.id, ...body } }).catch((error) => {
      if (error.status === 409) load();
      throw error;
    });
    toast(`${outcome}: ${page.document}, page ${page.page}.`);
    pulse.refresh();
    if (signal.aborted) return;
    close(fresh);
    if (query.review && verb !== "restore") await nextToReview(context, page).catch(() => {});
  }

  fill(main, loading("Opening the page…"));
  pulse.onChange(load, signal);
}

function heading(context, page) {
  const { corpus, query } = context;
  const to = (other) => pageAddress(corpus, page.doc_id, other, { review: query.review, rank: query.rank });
  const turn = (picture, label, other, key) => {
    const possible = other >= 1 && other <= page.page_count;
    return h(
      "a.button.square",
      {
        href: possible && to(other),
        "aria-disabled": `${!possible}`,
        "aria-label": label,
        title: label,
        "data-shortcut": key,
      },
      icon(picture),
    );
  };
  const input = h("input", {
    type: "number",
    min: 1,
    max: page.page_count,
    value: page.page,
    required: true,
    "aria-label": "Page",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to(input.valueAsNumber));
  };
  const back = query.review
    ? ["Review", queueAddress(corpus, query.review)]
    : (query.at && context.lastQuestion) || ["Documents", context.documentsLink()];
  return h(
    "div.heading",
    null,
    h(
      "div.grow",
      null,
      h("a.back", { href: back[1] }, icon("left"), h("bdi", null, back[0])),
      h("h1", { dir: "auto" }, h("a", { href: documentAddress(corpus, page.doc_id) }, page.document)),
    ),
    exportButton(corpus, page.doc_id, page.page),
    query.review &&
      h(
        "button",
        { onclick: action(() => nextToReview(context, page)), title: "Key: N", "data-shortcut": "n" },
        "Next to review",
      ),
    h(
      "form.row.tight.turner",
      { onsubmit },
      turn("left", "Previous page", page.page - 1, "ArrowLeft"),
      input,
      h("span.muted", null, `of ${number(page.page_count)}`),
      turn("right", "Next page", page.page + 1, "ArrowRight"),
    ),
  );
}

/** `query.rank` is this page's place in the queue. If it has left, the next one has moved up to that place. */
async function nextToReview({ corpus, query, signal }, page) {
  const rank = Math.max(Number.parseInt(query.rank, 10) || 0, 0);
  const { pages } = await call(queueUrl(corpus, query.review, { offset: rank, limit: 2 }), { signal });
  const step = pages.findIndex((one) => !one.due && (one.doc_id !== page.doc_id || one.page !== page.page));
  if (step < 0) go(queueAddress(corpus, query.review));
  else go(pageAddress(corpus, pages[step].doc_id, pages[step].page, { review: query.review, rank: rank + step }));
}
