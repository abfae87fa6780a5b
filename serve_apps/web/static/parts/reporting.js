// The dialog that downloads the quality report.

import { corpusUrl, save } from "../core/api.js";
import { h } from "../core/dom.js";
import { field, formatChoices, openDialog } from "./controls.js";
import { icon } from "./icons.js";

const FORMATS = [
  ["html", "The page", "One HTML file, to read or print"],
  ["zip", "With its figures", "The page and CSV files, as a zip"],
];

export function reportButton(corpus) {
  return h("button", { onclick: () => openReport(corpus) }, icon("chart"), "Report");
}

function openReport(corpus) {
  const content = [
    h(
      "p.muted",
      null,
      "What became of every page, and the hours that it took. It gives the words' accuracy once a random sample has been checked in Review.",
    ),
    formatChoices(FORMATS),
    field(
      "Count pages by",
      h("input", { name: "by", placeholder: "Box, or else folder" }),
      "Any column of the catalogue, such as series.",
    ),
  ];
  openDialog("Quality report", content, "Download", ({ format, by }) =>
    save(corpusUrl(corpus, ["report"], { format, by: by.trim() }), `${corpus}-report.${format}`),
  );
}
