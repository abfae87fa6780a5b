// Small controls that several views share.

import { fill, h } from "../core/dom.js";
import { number } from "../core/words.js";
import { icon } from "./icons.js";
import { failure } from "./notices.js";

export function iconButton(picture, label, onclick, disabled = false) {
  return h(
    "button.quiet.square",
    { type: "button", title: label, "aria-label": label, onclick, disabled },
    icon(picture),
  );
}

export function select(attributes, options, chosen) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, options.map(option));
}

export const field = (label, control, hint) => h("label.field", null, label, control, hint && h("small", null, hint));

/** Each format is its value, its name and a line about it. The first is chosen. */
export function formatChoices(formats) {
  const choice = ([value, name, about], position) =>
    h(
      "label.choice",
      null,
      h("input", { type: "radio", name: "format", value, checked: !position }),
      h("b", null, name),
      h("small", null, about),
    );
  return h("div.choices", { role: "radiogroup", "aria-label": "Format" }, formats.map(choice));
}

/** Pairs of a term and its value. Those with no value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    null,
    known.map(([term, value]) => [h("dt", null, term), h("dd", { dir: "auto" }, value)]),
  );
}

export function pager(offset, size, total, addressAt) {
  if (!offset && total <= size) return null;
  const step = (label, to, possible) =>
    h("a.button", { href: possible && addressAt(to), "aria-disabled": `${!possible}` }, label);
  const range = offset < total ? `${number(offset + 1)}–${number(Math.min(offset + size, total))}` : "None";
  return h(
    "nav.pager",
    { "aria-label": "More of this list" },
    step("Previous", Math.max(Math.min(offset, total) - size, 0), offset > 0),
    h("span.muted", null, `${range} of ${number(total)}`),
    step("Next", offset + size, offset + size < total),
  );
}

/** `onSubmit` gets the form's values, and a signal of its closing. It closes on success, and else shows the cause. */
export function openDialog(title, content, submitLabel, onSubmit) {
  const trouble = h("div");
  const closing = new AbortController();
  const submit = submitLabel && h("button.primary", null, submitLabel);
  const onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaBusy) return;
    submit.ariaBusy = "true";
    fill(trouble);
    await onSubmit(Object.fromEntries(new FormData(event.target)), closing.signal).then(
      () => dialog.close(),
      (error) => fill(trouble, failure(error)),
    );
    submit.ariaBusy = null;
  };
  const close = h("button", { type: "button", onclick: () => dialog.close() }, submit ? "Cancel" : "Close");
  const form = h(
    "form.stack",
    { onsubmit },
    h("h2", null, title),
    content,
    trouble,
    h("div.row.end", null, close, submit),
  );
  const onclose = () => {
    closing.abort();
    dialog.remove();
  };
  const dialog = h("dialog", { "aria-label": title, onclose }, form);
  document.body.appendChild(dialog).showModal();
}
