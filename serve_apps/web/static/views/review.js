// The queue of pages that a person should look at.

import { documentAddress, go, offsetIn } from "../core/address.js";
import { call } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { count, percent, sentence } from "../core/words.js";
import { SHOWN, caseList, queueAddress, queueTabs, queueUrl } from "../parts/cases.js";
import { pager } from "../parts/controls.js";
import { empty, failure, loading } from "../parts/notices.js";

export function reviewView({ corpus, query, signal, pulse, main, setTitle }) {
  const offset = offsetIn(query);
  const summary = h("p.muted");
  const list = h("div.stack", null, loading("Looking for pages that need a person…"));
  const files = h("div");
  const threshold = h("input", { type: "number", min: 0, max: 100, required: true });
  const onsubmit = (event) => {
    event.preventDefault();
    go(queueAddress(corpus, threshold.valueAsNumber / 100));
  };

  async function load() {
    try {
      const { pages, total, below } = await call(queueUrl(corpus, query.below, { offset, limit: SHOWN }), { signal });
      threshold.defaultValue = Math.round(100 * below);
      fill(summary, `${count(total, "page")} failed or under ${percent(below)} confidence, worst first`);
      update(
        list,
        caseList(corpus, pages, `${below}`, offset),
        !total &&
          empty(
            "check",
            "Nothing to review",
            `No page has failed or is under ${percent(below)}. Raise the threshold to check more of them.`,
          ),
        pager(offset, SHOWN, total, (to) => queueAddress(corpus, query.below, { offset: to })),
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
      queueTabs(corpus, false),
      list,
      files,
    ),
  );
  pulse.onChange(load, signal);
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
