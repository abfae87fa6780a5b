// The queue of pages that a person should look at.

import { address, documentAddress, go, offsetIn, pageAddress } from "../core/address.js";
import { call, corpusUrl } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { LANES, count, percent, sentence } from "../core/words.js";
import { pager } from "../parts/controls.js";
import { imageUrl } from "../parts/facsimile.js";
import { empty, failure, loading } from "../parts/notices.js";

const SHOWN = 20;
const THUMBNAIL_PX = 200;

export function reviewView({ corpus, query, signal, pulse, main, setTitle }) {
  const offset = offsetIn(query);
  const summary = h("p.muted");
  const list = h("div.stack", null, loading("Looking for pages that need a person…"));
  const files = h("div");
  const threshold = h("input", { type: "number", min: 0, max: 100, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    go(address(corpus, ["review"], { below: threshold.valueAsNumber / 100 }));
  };

  async function load() {
    try {
      const { pages, total, below } = await call(
        corpusUrl(corpus, ["review"], { below: query.below, offset, limit: SHOWN }),
        { signal },
      );
      threshold.defaultValue = Math.round(100 * below);
      fill(summary, `${count(total, "page")} failed or under ${percent(below)} confidence, worst first`);
      const link = (one, position) =>
        pageAddress(corpus, one.doc_id, one.page, { review: `${below}`, rank: offset + position });
      update(
        list,
        pages.length > 0 &&
          h(
            "ol.card.rows",
            null,
            pages.map((one, position) => row(corpus, one, link(one, position))),
          ),
        !total &&
          empty(
            "check",
            "Nothing to review",
            `No page has failed or is under ${percent(below)}. Raise the threshold to check more of them.`,
          ),
        pager(offset, SHOWN, total, (to) => address(corpus, ["review"], { ...query, offset: to })),
      );
    } catch (error) {
      update(list, failure(error, load));
    }
    const { failures = [], skipped_files: skipped = [] } = pulse.status ?? {};
    const missing = skipped.filter((one) => one.missing).map(({ name, reason }) => ({ document: name, error: reason }));
    update(files, unopened(corpus, [...failures.filter((one) => one.page === null), ...missing]));
  }

  setTitle("Review");
  const form = h(
    "form.row.tight",
    { onsubmit },
    h("label.row.tight", null, "Confidence under", threshold, "%"),
    h("button", null, "Apply"),
  );
  fill(
    main,
    h(
      "div.column.stack",
      null,
      h("div.heading", null, h("div.grow", null, h("h1", null, "Review"), summary), form),
      list,
      files,
    ),
  );
  pulse.onChange(load, signal);
}

function row(corpus, page, href) {
  const onerror = ({ target }) => (target.hidden = true); // The page's own view says why.
  const thumbnail = h("img", {
    src: imageUrl(corpus, page.doc_id, page.page, THUMBNAIL_PX),
    alt: "",
    loading: "lazy",
    fetchpriority: "low",
    onerror,
  });
  const about = h(
    "span.grow.lines",
    null,
    h("b", null, h("bdi", null, page.document), `, page ${page.page}`),
    h("span", null, page.reasons.map(sentence).join(" ")),
    h("span.muted.excerpt", { dir: "auto" }, page.excerpt),
  );
  const score = h(
    "span.lines.score",
    null,
    page.failed ? h("span.badge.failed", null, "Failed") : h("span.badge.low", null, percent(page.confidence)),
    h("small.muted", null, page.due ? `Waiting for ${LANES[page.due]}` : LANES[page.lane]),
  );
  return h(
    "li",
    { "data-key": `${page.doc_id}/${page.page}` },
    h("a.case", { href }, h("span.thumbnail", null, thumbnail), about, score),
  );
}

function unopened(corpus, files) {
  const name = ({ doc_id: id, document }) => (id ? h("a", { href: documentAddress(corpus, id) }, document) : document);
  const item = (file) =>
    h("li.lines.padded", null, h("b", { dir: "auto" }, name(file)), h("span.muted", null, sentence(file.error)));
  return (
    files.length > 0 &&
    h("section.stack", null, h("h2", null, "Files that would not open"), h("ul.card.rows", null, files.map(item)))
  );
}
