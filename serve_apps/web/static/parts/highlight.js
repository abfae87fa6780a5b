// Which part of a page a link points at. The address carries the boxes, so it still works after a correction.

import { pageAddress } from "../core/address.js";

const folded = (text) =>
  text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");

/** With `find`, the words of that search are picked out from within the boxes. */
export function evidenceAddress(corpus, { doc_id, page, boxes }, find) {
  return pageAddress(corpus, doc_id, page, { at: boxes.map((box) => box.join("-")).join("_"), find });
}

export function highlightedBoxes({ at = "", find }, blocks) {
  const boxes = at.split("_").map((box) => box.split("-").map(Number));
  const given = boxes.filter((box) => box.length === 4 && box.every(Number.isFinite));
  const sought = seeker(find ?? "");
  const words = blocks.flatMap((block) => block.words).filter(([text, box]) => sought(text) && liesIn(box, given));
  return words.length ? words.map(([, box]) => box) : given;
}

/** Tells whether a word is one of the question's, or starts with one. Short words count only if all are short. */
export function seeker(question) {
  const all = question.split(/\s+/).map(folded).filter(Boolean);
  const terms = all.some((term) => term.length > 3) ? all.filter((term) => term.length > 3 || /\d/.test(term)) : all;
  return (word) => terms.some((term) => (term.length > 3 ? folded(word).startsWith(term) : folded(word) === term));
}

export function liesIn([left, top, right, bottom], boxes) {
  const [x, y] = [(left + right) / 2, (top + bottom) / 2];
  return boxes.some((box) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3]);
}
