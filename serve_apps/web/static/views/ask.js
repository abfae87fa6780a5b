// Questions and searches. An answer is followed for as long as a job reads the pages that it is about.

import { address, amend, go } from "../core/address.js";
import { call, corpusUrl, events } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { count, sentence } from "../core/words.js";
import { caveats, meter, pagesRead } from "../parts/coverage.js";
import { conversation, earlierIn, followUp } from "../parts/conversation.js";
import { icon } from "../parts/icons.js";
import { action, empty, failure, loading, notice } from "../parts/notices.js";
import { passage, record } from "../parts/passages.js";

const MODES = { "": "Answer", passages: "Best passages", all: "Every match" };
const MATCHES_AT_ONCE = 25;
const MOST_MATCHES = 1000; // In one reply.

export function askView(context) {
  const { corpus, query, main, signal } = context;
  const mode = Object.hasOwn(MODES, query.mode) ? query.mode : "";
  const to = (changes) => address(corpus, ["ask"], { ...query, shown: null, place: null, ...changes });
  const results = h("div.stack");
  const scope = h("span.row.tight.muted");
  const input = h("input.grow", {
    type: "search",
    value: query.q,
    required: true,
    maxlength: 4000,
    dir: "auto",
    "aria-label": "Question",
    placeholder: "A question, or words to find",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(to({ q: input.value, earlier: null }));
  };
  const tab = ([value, label]) => {
    const link = () => to({ mode: value, q: input.value, earlier: input.value === query.q ? query.earlier : null });
    const onclick = ({ currentTarget }) => (currentTarget.href = link()); // With what has been typed since.
    return h("a.button", { href: link(), onclick, "aria-current": value === mode && "page" }, label);
  };

  context.setTitle(query.q ?? "Ask");
  fill(
    main,
    h(
      "div.column.stack",
      null,
      h("h1", null, "Ask"),
      h(
        "form.row.question",
        { role: "search", onsubmit },
        input,
        h("button.primary", null, icon("search"), mode ? "Search" : "Ask"),
      ),
      h("div.row", null, h("nav.segments", { "aria-label": "Kind of result" }, Object.entries(MODES).map(tab)), scope),
      !mode && conversation(query, to),
      results,
      !mode && query.q && followUp(query, to),
    ),
  );
  if (query.doc) {
    const show = (name) =>
      fill(scope, "Only in ", h("bdi", null, name), h("a", { href: to({ doc: null }) }, "Ask them all"));
    call(corpusUrl(corpus, ["documents", query.doc], { limit: 1 }), { signal }).then(
      ({ name }) => show(name),
      () => show("one document"),
    );
  }
  if (!query.q) {
    fill(
      results,
      empty(
        "search",
        "Ask at any time",
        "You need not wait for a job to end. An answer says how many pages it could search, and changes as more are read.",
      ),
    );
    return input.focus();
  }
  context.rememberQuestion([query.q, location.hash]);
  const question = { question: query.q, doc: query.doc };
  if (mode) search(context, question, results, mode === "all");
  else answer(context, { ...question, history: earlierIn(query).map((text) => ({ question: text })) }, results);
}

function answer({ corpus, signal, pulse }, question, results) {
  let [shown, draft, trouble, stream, following] = [null, "", null, null, null];

  function draw() {
    const live = pulse.working && !trouble && !(question.doc && shown?.coverage.complete);
    const meanwhile = draft ? draftCard(draft) : !trouble && loading("Searching…");
    update(results, shown ? answerCards(corpus, shown, live) : meanwhile, trouble && failure(trouble, follow));
  }

  function follow() {
    stream?.abort();
    [draft, trouble, stream] = ["", null, new AbortController()];
    draw();
    following = listen();
  }

  async function listen() {
    try {
      const until = AbortSignal.any([signal, stream.signal]);
      for await (const [name, data] of events(corpusUrl(corpus, ["ask"]), { ...question, follow: true }, until)) {
        if (name === "draft") draft += data.text;
        else shown = name === "answer" ? data : { ...shown, coverage: data };
        draw();
      }
    } catch (error) {
      if (error.name !== "AbortError") trouble = error;
      draw();
    }
  }

  /** A stream ends with its job. One that starts later takes the question up again. */
  async function catchUp() {
    await following;
    const whole = JSON.stringify(shown?.coverage) === JSON.stringify(pulse.status?.coverage);
    const fresh = shown && !trouble && (question.doc ? shown.coverage.complete : whole);
    if (!fresh && !signal.aborted && !(shown && document.hidden)) follow();
  }

  // A hidden tab gives its connection back.
  const onVisibility = () => (document.hidden ? shown && stream.abort() : catchUp());
  document.addEventListener("visibilitychange", onVisibility, { signal });
  pulse.watch(draw, signal);
  pulse.onChange(catchUp, signal);
}

function draftCard(text) {
  return h(
    "section.card.stack",
    { "aria-busy": "true" },
    h("h2.label", null, "Being written, and not checked yet"),
    h("p.answer", { dir: "auto" }, text),
  );
}

function answerCards(corpus, { answer: text, kind, note, citations, nearest, coverage, lead, question }, live) {
  const label =
    text === null
      ? "No answer"
      : kind === "written"
        ? "Written by a model from the passages below"
        : "In the documents' own words";
  const absent = `Not found in the ${pagesRead(coverage)} ${coverage.complete && !live ? "searched" : "read so far"}.`;
  const evidence = text === null ? nearest : citations;
  return [
    h(
      "section.card.stack",
      { "aria-label": "Answer" },
      h("h2.label", null, label),
      question && h("p.muted", null, "Taken as: ", h("bdi", null, question)),
      h("p.answer", { dir: "auto", "aria-live": "polite" }, lead ?? text ?? absent),
      text === null && h("p.muted", null, "Try other words, or look under Best passages."),
      note && notice("doubt", h("p", null, sentence(note))),
      coverageNote(coverage, live),
    ),
    evidence.length > 0 && [
      h("h2", null, text === null ? "The nearest passages" : "Evidence"),
      h(
        "ol.card.rows",
        null,
        evidence.map((one) => passage(corpus, one)),
      ),
    ],
  ];
}

function coverageNote(coverage, live) {
  const summary = [`Searched ${pagesRead(coverage)}`, caveats(coverage)].filter(Boolean).join(" · ");
  return h(
    "div.stack.coverage",
    { "data-key": "coverage" },
    !coverage.complete && meter(coverage, "Pages searched"),
    h(
      "p.row",
      null,
      h("span.muted.grow", null, summary),
      live && h("span.badge.running", null, "Updating as pages are read"),
    ),
  );
}

async function search(context, question, results, all) {
  const { corpus, query, signal } = context;
  const hits = [];
  let first = null; // Only the first reply counts the mentions and lists the records.

  /** In the address, so that Back and a reload come to the same place in the list. */
  function keep(changes) {
    amend(changes);
    context.rememberQuestion([query.q, location.hash]);
  }

  async function more(after, top = MATCHES_AT_ONCE) {
    const body = all ? { ...question, all, after, top } : question;
    const reply = await call(corpusUrl(corpus, ["search"]), { body, signal });
    const { hits: found, coverage, total, next } = reply;
    first ??= reply;
    const { mentions, records = [] } = first;
    const tally = mentions ? `${count(mentions, "mention")} on ${count(total, "page")}` : count(total ?? 0, "page");
    hits.push(...found);
    if (after) keep({ shown: hits.length });
    const advice = all
      ? "Every match needs all the words on one page. Try fewer, or Best passages."
      : "Try other words.";
    update(
      results,
      all && hits.length > 0 && h("h2", null, tally),
      coverageNote(coverage, false),
      records.length > 0 &&
        h(
          "ul.card.rows",
          { "aria-label": "Documents whose name or record matches" },
          records.map((one) => record(corpus, one)),
        ),
      hits.length
        ? h(
            "ol.card.rows.hits",
            {
              onclick: (event) =>
                keep({ place: [...event.currentTarget.children].indexOf(event.target.closest("li")) }),
            },
            hits.map((hit) => passage(corpus, hit, question.question)),
          )
        : !records.length && empty("search", "Nothing found", advice),
      next && h("button", { onclick: action(() => more(next)) }, "Show more"),
    );
  }

  update(results, loading("Searching…"));
  await more(null, Math.min(Math.max(Number.parseInt(query.shown, 10) || 0, MATCHES_AT_ONCE), MOST_MATCHES)).catch(
    (error) =>
      update(
        results,
        failure(error, () => search(context, question, results, all)),
      ),
  );
  const place = results.querySelector(".hits")?.children[query.place];
  place?.scrollIntoView({ block: "center" });
  place?.querySelector("a").focus({ preventScroll: true });
}
