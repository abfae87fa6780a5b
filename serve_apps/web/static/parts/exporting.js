// The dialog that downloads a document or a corpus.

import { corpusUrl, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { BLOCK_TYPES } from "../core/words.js";
import { field, openDialog, select } from "./controls.js";
import { icon } from "./icons.js";

const FORMATS = [
  ["pdf", "Searchable PDF", "The originals, with text under the words"],
  ["md", "Markdown", "With figures cut out as images"],
  ["html", "HTML", "One page to read in a browser"],
  ["txt", "Plain text", "Only the words"],
  ["xlsx", "Excel", "The tables, with merged cells"],
  ["csv", "CSV", "A file for each table"],
  ["alto", "ALTO", "Word boxes, a file for each page"],
  ["hocr", "hOCR", "Word boxes in HTML"],
  ["json", "JSON", "Blocks, words and provenance"],
  ["overlays", "Layout overlays", "Pages with their blocks outlined"],
  ["parquet", "Parquet", "A few large tables"],
  ["manifest", "Manifest", "Each source's checksum and outcome"],
];

export function exportButton(corpus, docId, page) {
  return h("button", { onclick: () => openExport(corpus, docId, page) }, icon("download"), "Export");
}

function openExport(corpus, doc, page) {
  const choice = ([value, name, about], position) =>
    h(
      "label.choice",
      null,
      h("input", { type: "radio", name: "format", value, checked: !position }),
      h("b", null, name),
      h("small", null, about),
    );
  const content = [
    h("div.choices", { role: "radiogroup", "aria-label": "Format" }, FORMATS.map(choice)),
    h(
      "div.fields",
      null,
      field("Pages", h("input", { name: "pages", value: page, placeholder: "All, or 1-5,9" })),
      field("Blocks", select({ name: "type" }, [["", "All"], ...Object.entries(BLOCK_TYPES)])),
      field("Changed since", h("input", { name: "since", type: "date" })),
      !doc && field("Folder", h("input", { name: "folder", placeholder: "All, or Box 01" })),
      !doc && field("Catalogue field", h("input", { name: "field", placeholder: "Such as series=Letters" })),
    ),
    h(
      "label.row",
      null,
      h("input", { type: "checkbox", name: "running_heads", value: "false" }),
      "Leave out running heads",
    ),
  ];
  const title = doc ? `Export this ${page ? "page" : "document"}` : "Export the whole corpus";
  openDialog(title, content, "Download", (values) => download(corpusUrl(corpus, ["export"], { ...values, doc })));
}

/** The browser must stream the file to disk itself, but would hide a refusal's cause. So that is asked for first. */
async function download(url) {
  await (await request(url)).body.cancel();
  h("a", { href: url, download: true }).click();
}
