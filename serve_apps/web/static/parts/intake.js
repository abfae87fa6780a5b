// Adding documents: files from this computer, or a source that the service can reach.

import { call, corpusUrl } from "../core/api.js";
import { h, update } from "../core/dom.js";
import { bytes, number, sentence } from "../core/words.js";
import { field, openDialog, select } from "./controls.js";
import { folderPicker } from "./folders.js";
import { icon } from "./icons.js";
import { notice, toast } from "./notices.js";

const KINDS = ".pdf,.tif,.tiff,.jpg,.jpeg,.jp2,.png";
const REFUSALS_SHOWN = 5;
const QUALITIES = [
  ["", "As configured"],
  ["fast", "Fast"],
  ["balanced", "Balanced"],
  ["best", "Best"],
];

export function intake(context) {
  const { service, mayWrite, roots, uploads, signal } = context;
  if (!mayWrite) return h("p.card.muted", null, "Your key can read this corpus, but not add to it or correct it.");
  if (!service.takes_jobs)
    return h(
      "p.card.muted",
      null,
      "This page belongs to one run. To add files from here, start ",
      h("code", null, "pecia serve"),
      ".",
    );
  const onchange = ({ target }) => {
    uploads.add([...target.files]);
    target.value = "";
  };
  const picker = h("input", { type: "file", multiple: true, accept: KINDS, hidden: true, onchange });
  const state = h("div.stack");
  const show = () => update(state, sending(uploads), refusals(uploads));
  uploads.addEventListener("change", show, { signal });
  show();
  return h(
    "div.stack",
    null,
    h(
      "div.dropzone",
      null,
      icon("upload"),
      h("b", null, "Drop PDFs or scans here"),
      h(
        "div.row",
        null,
        h("button.primary", { onclick: () => picker.click() }, "Choose files"),
        h("button", { onclick: () => (roots.length ? pickSource(context) : explainRoots()) }, "Pick a source"),
      ),
      picker,
    ),
    state,
  );
}

function sending(uploads) {
  if (!uploads.progress) return null;
  const { name, files, sent, bytes: total, sentBytes } = uploads.progress;
  return h(
    "div.card.stack",
    { "data-key": "sending" },
    h(
      "div.row",
      null,
      h("b.grow", null, `Sending ${number(Math.min(sent + 1, files))} of ${number(files)}`),
      h("button", { onclick: () => uploads.stop() }, "Cancel"),
    ),
    h("div.meter", null, h("span.done", { style: { width: `${(100 * sentBytes) / (total || 1)}%` } })),
    h("small.muted", null, h("bdi", null, name), ` · ${bytes(sentBytes)} of ${bytes(total)}`),
  );
}

function refusals(uploads) {
  const { refused } = uploads;
  const line = ({ name, message }) =>
    h("p", null, h("b", null, h("bdi", null, name)), " is not being read. ", sentence(message));
  const rest =
    refused.length > REFUSALS_SHOWN && h("p", null, `Nor are ${number(refused.length - REFUSALS_SHOWN)} more.`);
  const dismiss = h("button", { onclick: () => uploads.dismiss() }, "Dismiss");
  const retry = uploads.canRetry && h("button", { onclick: () => uploads.retry() }, "Try again");
  return (
    refused.length > 0 &&
    h(
      "div",
      { role: "alert" },
      notice("bad", refused.slice(0, REFUSALS_SHOWN).map(line), rest, h("div.row", null, retry, dismiss)),
    )
  );
}

function pickSource({ corpus, roots, pulse }) {
  const source = h("input", { name: "source", required: true, value: roots[0] });
  const content = [
    field("Folder, file or glob", source, `On the server, under ${roots.join(" or ")}`),
    folderPicker(corpus, roots, source),
    h(
      "div.fields",
      null,
      field("Quality", select({ name: "quality" }, QUALITIES)),
      field("Languages", h("input", { name: "languages", placeholder: "Such as ar, ru" })),
      field("PDF password", h("input", { name: "password", type: "password", autocomplete: "off" })),
    ),
    h(
      "label.row",
      null,
      h("input", { type: "checkbox", name: "group", value: "folder" }),
      "Each folder of images is one volume",
    ),
  ];
  openDialog(
    "Read a source",
    content,
    "Start reading",
    async ({ source: path, quality, languages, password, group }) => {
      const options = {
        quality: quality || null,
        languages: languages.match(/\w+/g) ?? [],
        passwords: password ? [password] : [],
        group,
      };
      await call(corpusUrl(corpus, ["jobs"]), { body: { sources: [path.trim()], ...options } });
      toast("The job has been handed in.");
      pulse.refresh();
    },
  );
}

function explainRoots() {
  const advice =
    "No folder on the server is open to this corpus. Send files from this computer, or ask whoever runs the service to open one.";
  openDialog("Read a source", h("p", null, advice));
}
