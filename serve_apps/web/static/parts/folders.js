// Walks through the folders that the service may read, and puts the one that is chosen into a field.

import { call, corpusUrl } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { icon } from "./icons.js";
import { failure } from "./notices.js";

export function folderPicker(corpus, roots, input) {
  const list = h("div.folders", { role: "group", "aria-label": "Folders" });
  let round = 0;

  async function open(under) {
    const mine = ++round;
    if (under) input.value = under;
    const entry = (picture, label, to) =>
      h("button.quiet", { type: "button", onclick: () => open(to) }, icon(picture), h("bdi", null, label));
    const content = await call(corpusUrl(corpus, ["folders"], { under })).then(
      ({ folders, parent }) => [
        under && (parent || roots.length > 1) && entry("up", "Up", parent),
        folders.map((path) => entry("right", under ? path.split("/").at(-1) : path, path)),
        !folders.length && h("small.muted", null, "It holds no further folders."),
      ],
      (error) => failure(error, () => open(null)),
    );
    if (mine === round) fill(list, content);
  }

  open(roots.length > 1 ? null : roots[0]);
  return list;
}
