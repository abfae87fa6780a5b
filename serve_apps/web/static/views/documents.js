// A corpus's front page: its documents, and beside them what is being added.

import { address, amend, current, documentAddress, offsetIn } from "../core/address.js";
import { call, corpusUrl } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { isUnfinished } from "../core/pulse.js";
import { count, sentence } from "../core/words.js";
import { pager, select } from "../parts/controls.js";
import { caveats, pagesRead } from "../parts/coverage.js";
import { exportButton } from "../parts/exporting.js";
import { extractButton } from "../parts/extracting.js";
import { intake } from "../parts/intake.js";
import { jobCard } from "../parts/job.js";
import { empty, failure, loading } from "../parts/notices.js";
import { reportButton } from "../parts/reporting.js";
import { restrictionBadge } from "../parts/restriction.js";
import { legend, stateBadges, strip } from "../parts/strip.js";

const SHOWN = 50;
const JOBS_SHOWN = 3;
const TYPING_MS = 200;
const SORTS = [
  ["newest", "Newest first"],
  ["name", "By name"],
];

export function documentsView(context) {
  const { corpus, query, signal, pulse, main } = context;
  const summary = h("p.muted");
  const list = h("div.stack", null, loading("Fetching the documents…"));
  const jobs = h("div.stack");
  const exporter = h("div.row", null, reportButton(corpus), extractButton(corpus), exportButton(corpus));
  let typing;
  let round = 0;

  async function load() {
    const { query: now } = current();
    context.rememberDocuments(now);
    const [offset, mine] = [offsetIn(now), ++round];
    const url = corpusUrl(corpus, ["documents"], { containing: now.name, sort: now.sort, offset, limit: SHOWN });
    const content = await call(url, { signal }).then(
      ({ documents, total }) => [
        total ? legend() : nothing(context, now.name),
        documents.length > 0 &&
          h(
            "ul.card.rows",
            null,
            documents.map((one) => row(corpus, one)),
          ),
        pager(offset, SHOWN, total, (to) => address(corpus, [], { ...now, offset: to })),
      ],
      (error) => failure(error, load),
    );
    if (mine === round) update(list, content);
  }

  function narrow(changes) {
    if (signal.aborted) return;
    amend({ ...changes, offset: null });
    load();
  }

  function showProgress() {
    if (!pulse.status) return;
    const { coverage, documents } = pulse.status;
    summary.hidden = filters.hidden = exporter.hidden = !documents && !coverage.documents_unopened;
    update(
      summary,
      [count(documents, "document"), `${pagesRead(coverage)} read`, caveats(coverage)].filter(Boolean).join(" · "),
    );
    const unfinished = pulse.jobs.filter(isUnfinished);
    const shown = unfinished.length ? unfinished.slice(0, JOBS_SHOWN) : pulse.jobs.slice(0, 1);
    const more = pulse.jobs.length > shown.length && h("a", { href: address(corpus, ["jobs"]) }, "All jobs");
    update(
      jobs,
      shown.map((job) => jobCard(context, job)),
      more,
    );
  }

  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => narrow({ name: target.value }), TYPING_MS);
  };
  const filters = h(
    "div.row",
    null,
    h("input.grow", {
      type: "search",
      placeholder: "Filter by name",
      "aria-label": "Filter by name",
      value: query.name,
      oninput,
    }),
    select({ "aria-label": "Order", onchange: ({ target }) => narrow({ sort: target.value }) }, SORTS, query.sort),
  );
  context.rememberDocuments(query);
  context.setTitle("Documents");
  fill(
    main,
    h("div.heading", null, h("div.grow", null, h("h1", null, "Documents"), summary), exporter),
    h(
      "div.split.aside-first",
      null,
      h("section.stack", null, filters, list),
      h("aside.stack", { "aria-label": "New work" }, intake(context), jobs),
    ),
  );
  pulse.onChange(load, signal);
  pulse.watch(showProgress, signal);
}

function row(corpus, one) {
  const size = one.error
    ? h("span.badge.failed", null, "Would not open")
    : h("small.muted", null, count(one.page_count, "page"));
  return h(
    "li",
    { "data-key": one.doc_id },
    h(
      "a.document",
      { href: documentAddress(corpus, one.doc_id) },
      h(
        "span.row",
        null,
        h("b.grow", null, h("bdi", null, one.name)),
        restrictionBadge(one.restricted_until),
        stateBadges(one.states),
        size,
      ),
      one.error ? h("small.muted", null, sentence(one.error)) : strip(one),
    ),
  );
}

function nothing({ pulse, mayWrite, service }, name) {
  if (name)
    return empty(
      "search",
      "No document has that name",
      "Try a shorter part of it. To search their text, use the field at the top.",
    );
  if (pulse.working) return empty("page", "Opening the first files", "Documents appear here as the job reaches them.");
  const advice =
    mayWrite && service.takes_jobs
      ? "Drop PDFs or scans anywhere on this page, and watch them being read."
      : "They appear here once a job has read some.";
  return empty("page", "No documents yet", advice);
}
