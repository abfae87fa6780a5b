// Trades a key for a cookie. The page keeps no copy of the key.

import { call } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { field } from "../parts/controls.js";
import { failure } from "../parts/notices.js";

export function signInForm(onSignedIn) {
  const key = h("input", { type: "password", required: true, autocomplete: "current-password", pattern: "[ -~]+" });
  const trouble = h("div");
  const onsubmit = (event) => {
    event.preventDefault();
    call("v1/session", { method: "POST", key: key.value.trim() }).then(onSignedIn, (error) =>
      fill(trouble, failure(error)),
    );
  };
  return h(
    "form.stack.signin",
    { onsubmit },
    h("h1", null, "Sign in"),
    h("p.muted", null, "This service needs a key. Whoever runs it can give you one."),
    field("Key", key),
    trouble,
    h("button.primary", null, "Sign in"),
  );
}
