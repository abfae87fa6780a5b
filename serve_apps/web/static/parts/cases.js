// What the two lists of the Review view share: the flagged pages, and those of the random sample.

import { address, pageAddress } from "../core/address.js";
import { corpusUrl } from "../core/api.js";
import { h } from "../core/dom.js";
import { LANES, percent, sentence } from "../core/words.js";
import { imageUrl } from "./facsimile.js";

export const SHOWN = 20;
export const SAMPLE = "sample";
const THUMBNAIL_PX = 200;

/** A queue is named by its threshold of confidence, or is SAMPLE. */
export function queueAddress(corpus, queue, query = {}) {
  return queue === SAMPLE
    ? address(corpus, ["review", SAMPLE], query)
    : address(corpus, ["review"], { below: queue, ...query });
}

export function queueUrl(corpus, queue, query = {}) {
  return queue === SAMPLE
    ? corpusUrl(corpus, ["review", SAMPLE], query)
    : corpusUrl(corpus, ["review"], { below: queue, ...query });
}

export function queueTabs(corpus, isSample) {
  const tab = (label, queue, isCurrent) =>
    h("a.button", { href: queueAddress(corpus, queue), "aria-current": isCurrent && "page" }, label);
  return h(
    "nav.segments",
    { "aria-label": "Pages to review" },
    tab("Flagged pages", null, !isSample),
    tab("Random sample", SAMPLE, isSample),
  );
}

/** `offset` is the place of the first of these pages in its queue. */
export function caseList(corpus, pages, queue, offset) {
  const link = (one, position) => pageAddress(corpus, one.doc_id, one.page, { review: queue, rank: offset + position });
  const rows = pages.map((one, position) => row(corpus, one, link(one, position), queue !== SAMPLE));
  return rows.length > 0 && h("ol.card.rows", null, rows);
}

function row(corpus, page, href, isFlagged) {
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
  const badge = isFlagged ? "span.badge.low" : "span.badge";
  const score = h(
    "span.lines.score",
    null,
    page.failed ? h("span.badge.failed", null, "Failed") : h(badge, null, percent(page.confidence)),
    h("small.muted", null, page.due ? `Waiting for ${LANES[page.due]}` : LANES[page.lane]),
  );
  return h(
    "li",
    { "data-key": `${page.doc_id}/${page.page}` },
    h("a.case", { href }, h("span.thumbnail", null, thumbnail), about, score),
  );
}
