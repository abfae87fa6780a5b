// How much of a corpus, a job or a question's pages has been read.

import { h } from "../core/dom.js";
import { count, number } from "../core/words.js";

export function meter({ pages_searched: read, pages_failed: failed, pages_total: total }, label) {
  const part = (kind, pages) => h(`span.${kind}`, { style: { width: `${(100 * pages) / (total || 1)}%` } });
  const values = { "aria-valuemin": 0, "aria-valuemax": total, "aria-valuenow": read + failed };
  return h(
    "div.meter",
    { role: "progressbar", "aria-label": label, ...values },
    part("done", read),
    part("lost", failed),
  );
}

export const pagesRead = (coverage) => `${number(coverage.pages_searched)} of ${count(coverage.pages_total, "page")}`;

/** What a reader should know before trusting that count. */
export function caveats(coverage) {
  const unopened = coverage.documents_unopened - coverage.documents_failed;
  const parts = [
    [coverage.pages_provisional, `${number(coverage.pages_provisional)} provisional`],
    [coverage.pages_low_confidence, `${number(coverage.pages_low_confidence)} of low confidence`],
    [coverage.pages_failed, `${number(coverage.pages_failed)} failed`],
    [unopened, `${count(unopened, "file")} not opened yet`],
    [coverage.documents_failed, `${count(coverage.documents_failed, "file")} would not open`],
  ];
  return parts.flatMap(([amount, words]) => (amount ? [words] : [])).join(" · ");
}
