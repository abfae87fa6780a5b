// Hits, citations and matching catalogue records, as rows of a list.

import { documentAddress } from "../core/address.js";
import { h } from "../core/dom.js";
import { count, sentence } from "../core/words.js";
import { evidenceAddress, seeker } from "./highlight.js";
import { icon } from "./icons.js";

const WORDS_BEFORE_MATCH = 16; // A long passage is cut short, and must still show why it is listed.
const CONTEXT = 60; // Characters on either side of a mention.

export function passage(corpus, found, sought) {
  const mentions = found.mentions ?? [];
  const inexact = mentions.filter((mention) => !mention.exact).length;
  const source = h(
    "span.row.tight.source",
    null,
    icon("page"),
    h("b", null, h("bdi", null, found.document), `, page ${found.page}`),
    described(found),
    mentions.length > 1 && h("span.badge", null, count(mentions.length, "mention")),
    inexact > 0 && h("span.badge.low", null, `${inexact} inexact`),
    found.low_confidence && h("span.badge.low", null, "Low confidence"),
  );
  // Mentions come with their own boxes, so the page need not look for their words.
  const href = evidenceAddress(corpus, found, mentions.length ? null : sought);
  const words = mentions.length ? aroundMentions(found) : withSought(found.quote ?? found.text, sought);
  return h(
    "li",
    null,
    h(
      "a.passage",
      { href },
      source,
      h(mentions.length ? "span.quote.mentions" : "span.quote", { dir: "auto" }, words),
      found.doubts?.map((doubt) => h("span.muted", null, sentence(doubt))),
    ),
  );
}

export function record(corpus, found) {
  const fields = Object.entries(found.fields).map(([name, value]) => `${name}: ${value}`);
  return h(
    "li",
    null,
    h(
      "a.passage",
      { href: documentAddress(corpus, found.doc_id) },
      h("span.row.tight.source", null, icon("page"), h("b", null, h("bdi", null, found.document)), described(found)),
      h("span.muted", { dir: "auto" }, fields.join(" · ") || "Its name matches."),
    ),
  );
}

function described({ identifier, title }) {
  const text = [identifier, title].filter(Boolean).join(", ");
  return text && h("bdi.muted", null, text);
}

function withSought(text, sought) {
  const isSought = seeker(sought ?? "");
  const parts = text.split(/(?<=\s)(?=\S)/);
  const start = Math.max(parts.findIndex(isSought) - WORDS_BEFORE_MATCH, 0);
  const marked = (part) =>
    isSought(part) ? [h("mark", null, part.trimEnd()), part.slice(part.trimEnd().length)] : part;
  return [start > 0 && "… ", parts.slice(start).map(marked)];
}

/** The service counts characters as code points. What lies far from any mention is left out. */
function aroundMentions({ text, mentions }) {
  const characters = [...text];
  const between = (start, end, keepStart, keepEnd) => {
    const part = characters.slice(start, end);
    if (part.length <= 2 * CONTEXT) return part.join("");
    return `${keepStart ? part.slice(0, CONTEXT).join("") : ""} … ${keepEnd ? part.slice(-CONTEXT).join("") : ""}`;
  };
  let at = 0;
  const parts = mentions.map((mention) => {
    const before = between(at, mention.start, at > 0, true);
    at = mention.start + [...mention.text].length;
    return [before, h("mark", { title: mention.exact ? null : "Inexact: OCR may have misread it" }, mention.text)];
  });
  return [parts, between(at, characters.length, true, false)];
}
