// A reading set as text, with its tables and formulas.

import { h } from "../core/dom.js";
import { BLOCK_TYPES } from "../core/words.js";
import { liesIn } from "./highlight.js";

const MATHML = "http://www.w3.org/1998/Math/MathML";
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;
const UNSURE_BELOW = 0.7;
const WORD_REACH = 80; // Characters past the last word, within which the next is looked for in the text.

/** `unsure` marks the words that the lane doubted. */
export function blockContent(block, highlights, unsure) {
  const text = setter(block, highlights, unsure);
  switch (block.type) {
    case "heading":
      return h(`h${Math.min((block.level ?? 1) + 1, 6)}`, { dir: "auto" }, text(block.text));
    case "table":
      return table(block.rows, (cell) => text(cell.text));
    case "list":
      return h(
        "ul",
        { dir: "auto" },
        block.text.split("\n").map((item) => h("li", null, text(item))),
      );
    case "code":
      return h("pre", null, text(block.text));
    case "formula":
      return block.formulas.length ? h("div.scrolls", null, text(block.text)) : h("pre", null, block.text);
    default:
      return [
        block.text
          ? h("p", { dir: "auto" }, text(block.text))
          : h("p.aside", null, `${BLOCK_TYPES[block.type]} with no text`),
        block.description && h("p.aside", { dir: "auto" }, "As described by a model: ", block.description),
      ];
  }
}

export function table(rows, content) {
  const cell = (one, x, y) =>
    h(one.header ? "th" : "td", { rowspan: one.rowspan, colspan: one.colspan, dir: "auto" }, content(one, x, y));
  const body = rows.map((row, y) =>
    h(
      "tr",
      null,
      row.map((one, x) => cell(one, x, y)),
    ),
  );
  return h("div.scrolls", null, h("table", { dir: direction(rows) }, h("tbody", null, body)));
}

/** By most of its letters. Cells are stored in reading order, so the first of an Arabic row is the rightmost. */
function direction(rows) {
  const letters = rows.flatMap((row) => row.flatMap((cell) => cell.text.match(/\p{L}/gu) ?? []));
  return 2 * letters.filter((letter) => RIGHT_TO_LEFT.test(letter)).length > letters.length ? "rtl" : "ltr";
}

/** Returns a function that sets the parts of the block's text, which it must be given in order. */
function setter(block, highlights, unsure) {
  const spans = [...formulaSpans(block), ...wordSpans(block, highlights, unsure)].sort((a, b) => a.start - b.start);
  let position = 0;
  return (part) => {
    const start = block.text.indexOf(part, position);
    if (start < 0) return part;
    const [end, nodes] = [start + part.length, []];
    position = start;
    for (const span of spans) {
      if (span.start < position || span.end > end) continue;
      nodes.push(block.text.slice(position, span.start), span.set(block.text.slice(span.start, span.end)));
      position = span.end;
    }
    nodes.push(block.text.slice(position, end));
    position = end;
    return nodes;
  };
}

function* formulaSpans({ text, formulas }) {
  for (const { latex, math } of formulas) {
    for (let start = text.indexOf(latex); latex && start >= 0; start = text.indexOf(latex, start + latex.length)) {
      yield { start, end: start + latex.length, set: () => mathElement(math) };
    }
  }
}

function* wordSpans({ text, words }, highlights, unsure) {
  let [position, lastMarked] = [0, false];
  for (const [printed, box, confidence] of words) {
    const word = printed.replace(/(?<=.)[-‐¬]$/, ""); // The text mends what is broken over two lines.
    const start = text.indexOf(word, position);
    if (start < 0 || start > position + WORD_REACH) continue;
    const [marked, gapFrom] = [liesIn(box, highlights), position];
    const joined = marked && lastMarked && /^ +$/.test(text.slice(gapFrom, start));
    [position, lastMarked] = [start + word.length, marked];
    if (marked) yield { start: joined ? gapFrom : start, end: position, set: (part) => h("mark", null, part) };
    else if (unsure && confidence < UNSURE_BELOW) {
      yield {
        start,
        end: position,
        set: (part) => h("span.unsure", { title: "The lane was unsure of this word" }, part),
      };
    }
  }
}

function mathElement({ tag, attributes = {}, text = "", children = [] }) {
  const element = document.createElementNS(MATHML, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(text, ...children.map(mathElement));
  return element;
}
