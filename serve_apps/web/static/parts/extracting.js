// The dialog that takes fields, or like tables, from every document.

import { corpusUrl, events, save } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { count, number } from "../core/words.js";
import { field, formatChoices, iconButton, openDialog, select } from "./controls.js";
import { icon } from "./icons.js";

const TYPES = [
  ["text", "Text"],
  ["number", "Number"],
  ["integer", "Whole number"],
  ["date", "Date"],
  ["boolean", "Yes or no"],
];
const KINDS = [
  ["fields", "Fields: a row for each document"],
  ["tables", "Tables: like ones from all documents"],
];
const FORMATS = [
  ["xlsx", "Excel", "With numbers and dates as such"],
  ["csv", "CSV", "For any program"],
  ["parquet", "Parquet", "With typed columns"],
];

let lastWanted = [{}]; // So that a stopped extraction can be started again without typing it anew.

export function extractButton(corpus) {
  return h("button", { onclick: () => openExtract(corpus) }, icon("table"), "Extract");
}

function openExtract(corpus) {
  const rows = h("div.stack", null, lastWanted.map(fieldRow));
  const add = () => rows.appendChild(fieldRow({})).querySelector("input").focus();
  const forFields = h(
    "div.stack",
    null,
    rows,
    h("div.row", null, h("button", { type: "button", onclick: add }, icon("add"), "Add a field")),
  );
  const forTables = field("Words that the tables have", h("input", { name: "tables", placeholder: "Balance sheet" }));
  forTables.hidden = true;
  const onchange = (event) => {
    forFields.hidden = event.target.value === "tables";
    forTables.hidden = !forFields.hidden;
  };
  const status = h("p.muted", { role: "status" });
  const content = [
    field("Take", select({ name: "kind", onchange }, KINDS)),
    forFields,
    forTables,
    field("Folder", h("input", { name: "folder", placeholder: "All, or Box 01" })),
    formatChoices(FORMATS),
    status,
  ];
  openDialog("Extract from every document", content, "Extract", ({ kind, tables, folder, format }, signal) => {
    const wanted = [...rows.children].map(wantedIn).filter((one) => one.name || one.description);
    if (wanted.length) lastWanted = wanted;
    const order = { ...(kind === "tables" ? { tables } : { wanted }), folder: folder.trim() || null, format };
    return extract(corpus, order, `${corpus}-${kind}.${format}`, status, signal).finally(() => fill(status));
  });
}

function fieldRow({ name, type, description }) {
  const row = h(
    "div.wanted",
    null,
    h("input", { "aria-label": "Name", placeholder: "Name", value: name }),
    select({ "aria-label": "Type" }, TYPES, type),
    h("input", { "aria-label": "Description", placeholder: "As the documents label it", value: description }),
    iconButton("close", "Remove this field", () => row.remove()),
  );
  return row;
}

function wantedIn(row) {
  const [name, type, description] = [...row.children].map((control) => control.value.trim());
  return { name, type, description };
}

async function extract(corpus, order, name, status, signal) {
  const url = corpusUrl(corpus, ["extract"]);
  fill(status, "Starting…");
  for await (const [, { done, documents }] of events(url, { ...order, stream: true }, signal)) {
    fill(status, `${number(done)} of ${count(documents, "document")}. If you cancel, those are kept for the next try.`);
  }
  await save(url, name, { body: order, signal });
}
