// Passwords of encrypted PDFs. They are kept in this tab's memory only.

import { fill, h } from "../core/dom.js";
import { field } from "./controls.js";
import { failure } from "./notices.js";

export const passwords = new Map(); // By document.

/** The password is remembered unless `use` fails. */
export function passwordForm(docId, label, use) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const trouble = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    const { value } = event.currentTarget.querySelector("input");
    use(value).then(
      () => passwords.set(docId, value),
      (error) => fill(trouble, failure(error)),
    );
  };
  return h("form.stack", { onsubmit }, field("The file's password", input), trouble, h("button.primary", null, label));
}
