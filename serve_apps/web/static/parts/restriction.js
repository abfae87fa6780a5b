// Closing a document, and opening it again.

import { address, go } from "../core/address.js";
import { call, corpusUrl } from "../core/api.js";
import { h } from "../core/dom.js";
import { field, openDialog } from "./controls.js";
import { action, toast } from "./notices.js";

const FOR_GOOD = "9999-12-31";

const closed = (until) => (until === FOR_GOOD ? "Restricted" : `Restricted until ${until}`);

export const restrictionBadge = (until) => until && h("span.badge.low", null, closed(until));

export function restrictButton({ corpus, pulse, maySeeRestricted }, found, reload) {
  async function change(body) {
    const { documents } = await call(corpusUrl(corpus, ["restrict"]), { body: { docs: [found.doc_id], ...body } });
    const [{ until }] = documents;
    toast(until ? `${closed(until)}${body.lift ? ", by the catalogue" : ""}: ${found.name}.` : `Open: ${found.name}.`);
    pulse.refresh();
    if (maySeeRestricted) await reload();
    else go(address(corpus));
  }

  if (found.restricted_until) return h("button", { onclick: action(() => change({ lift: true })) }, "Lift restriction");
  const content = [
    h("b", { dir: "auto" }, found.name),
    h(
      "p",
      null,
      "It will be in no search, answer, count, image or export, except for keys that may see restricted documents.",
    ),
    !maySeeRestricted && h("p", null, "You will no longer see it here. Whoever runs the service can open it again."),
    field("Last closed day", h("input", { name: "until", type: "date" }), "Leave it empty to close it for good."),
  ];
  const onclick = () =>
    openDialog("Restrict this document?", content, "Restrict", ({ until }) => change({ until: until || null }));
  return h("button", { onclick }, "Restrict");
}
