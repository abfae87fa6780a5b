// The dialog that downloads a document or a corpus.

import { corpusUrl, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { BLOCK_TYPES } from "../core/words.js";
import { field, formatChoices, openDialog, select } from "./controls.js";
import { icon } from "./icons.js";

const FORMATS = [
  ["pdf", "Searchable PDF", "The originals, with text under the words"],
  ["pdfa", "PDF/A", "Searchable, for long keeping"],
  ["bag", "Deposit", "BagIt bags of METS, ALTO, text and PDF/A"],
  ["iiif", "IIIF", "Manifests and images for a web server"],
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
const NAMINGS = [
  ["", "Path"],
  ["identifier", "Identifier"],
];

export function exportButton(corpus, docId, page) {
  return h("button", { onclick: () => openExport(corpus, docId, page) }, icon("download"), "Export");
}

function openExport(corpus, doc, page) {
  const baseUrl = h("input", { name: "base_url", type: "url", required: true, placeholder: "https://library.example/iiif" });
  const published = field("Where the files will be published", baseUrl);
  const showFor = (format) => {
    published.hidden = baseUrl.disabled = format !== "iiif";
  };
  showFor(null);
  const content = [
    h("div", { onchange: (event) => showFor(event.target.value) }, formatChoices(FORMATS)),
    published,
    h(
      "div.fields",
      null,
      field("Pages", h("input", { name: "pages", value: page, placeholder: "All, or 1-5,9" })),
      field("Blocks", select({ name: "type" }, [["", "All"], ...Object.entries(BLOCK_TYPES)])),
      field("Changed since", h("input", { name: "since", type: "date" })),
      field("Name files by", select({ name: "name_by" }, NAMINGS)),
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
