// One document: every page by lane and state, and what is known of the file.

import { address, documentAddress, go, offsetIn, pageAddress } from "../core/address.js";
import { call, corpusUrl } from "../core/api.js";
import { fill, h, update } from "../core/dom.js";
import { bytes, count, sentence } from "../core/words.js";
import { facts, field, openDialog, pager } from "../parts/controls.js";
import { exportButton } from "../parts/exporting.js";
import { imageUrl } from "../parts/facsimile.js";
import { icon } from "../parts/icons.js";
import { action, failure, loading, notice, toast } from "../parts/notices.js";
import { passwordForm } from "../parts/passwords.js";
import { restrictButton, restrictionBadge } from "../parts/restriction.js";
import { describe, legend, mark, marksOf, stateBadges } from "../parts/strip.js";

const SHOWN = 500;
const COVER_PX = 600;
const METADATA = { title: "Title", author: "Author", subject: "Subject", keywords: "Keywords", producer: "Made with" };

export function documentView(context, docId) {
  const { corpus, query, signal, pulse, main } = context;
  const offset = offsetIn(query);

  const unlocking = passwordForm(docId, "Read it", async (password) => {
    const body = { documents: [docId], passwords: [password], name: "A file with its password" };
    await call(corpusUrl(corpus, ["jobs"]), { body });
    toast("The job has been handed in. If the password is right, the pages appear here.");
    pulse.refresh();
  });

  async function load() {
    try {
      const found = await call(corpusUrl(corpus, ["documents", docId], { offset, limit: SHOWN }), { signal });
      context.setTitle(found.name);
      update(main, heading(found), h("div.split", null, pages(found), about(found)));
    } catch (error) {
      if (!signal.aborted)
        update(main, failure(error, load), h("p", null, h("a", { href: address(corpus) }, "All documents")));
    }
  }

  function heading(found) {
    const { name, page_count, size, states, error } = found;
    return h(
      "div.heading",
      null,
      h(
        "div.grow",
        null,
        h("a.back", { href: context.documentsLink() }, icon("left"), "Documents"),
        h("h1", { dir: "auto" }, name),
        h(
          "p.row",
          null,
          h("span.muted", null, `${count(page_count, "page")} · ${bytes(size)}`),
          stateBadges(states),
          restrictionBadge(found.restricted_until),
        ),
      ),
      !error && h("a.button", { href: address(corpus, ["ask"], { doc: docId }) }, icon("search"), "Ask this document"),
      !error && exportButton(corpus, docId),
      !error && !found.restricted_until && h("button", { onclick: action(showManifest) }, "IIIF"),
      context.mayWrite && restrictButton(context, found, load),
      context.mayWrite && h("button", { onclick: () => remove(name) }, "Remove"),
    );
  }

  function pages({ strip, page_count, error, error_code: code }) {
    if (error)
      return h(
        "div.stack",
        null,
        notice("bad", h("p", null, h("b", null, "This file would not open. "), sentence(error))),
        code === "password" && context.mayWrite && context.service.takes_jobs && h("div.card", null, unlocking),
      );
    const tile = (look, position) => {
      const page = offset + position + 1;
      const label = describe(page, look);
      const attributes = {
        href: pageAddress(corpus, docId, page),
        title: label,
        "aria-label": label,
        tabindex: position ? -1 : 0,
      };
      return h(
        "a.tile",
        { ...attributes, "data-state": look.state, "data-lane": look.lane },
        h("span.strip", null, mark(look.lane, look.state)),
        `${page}`,
      );
    };
    return h(
      "section.stack",
      null,
      h(
        "nav.card.tiles",
        { "aria-label": "Pages; the arrow keys move among them", onkeydown: roam },
        marksOf(strip).map(tile),
      ),
      pager(offset, SHOWN, page_count, (to) => documentAddress(corpus, docId, { offset: to })),
      legend(),
    );
  }

  function about({ names, identifier, fields, metadata, page_count }) {
    const onerror = ({ target }) => (target.hidden = true); // The page's own view says why.
    const cover = h("img", { src: imageUrl(corpus, docId, 1, COVER_PX), alt: "First page", onerror });
    const pairs = [
      ["Identifier", identifier],
      ["Also named", names.slice(1).join(", ")],
      ...Object.entries(fields),
      ...Object.entries(METADATA).map(([key, label]) => [label, metadata[key]]),
      ["SHA-256", h("code", null, docId)],
    ];
    return h(
      "aside.card.stack",
      null,
      page_count > 0 && h("a.cover", { href: pageAddress(corpus, docId, 1) }, cover),
      facts(pairs),
    );
  }

  /** The manifest names its own address, which behind a proxy may not be the one that this page reaches it by. */
  async function showManifest() {
    const { id } = await call(corpusUrl(corpus, ["iiif", docId, "manifest.json"]), { signal });
    const input = h("input", { value: id, readonly: true, onfocus: ({ target }) => target.select() });
    const hint = "Paste it into a viewer such as Mirador. Whoever runs the service must allow that viewer's site.";
    openDialog("Open it in a IIIF viewer", field("Manifest", input, hint));
  }

  function remove(name) {
    const warning =
      "Its text, its corrections, its earlier versions and any uploaded copy are deleted. Reading the same file again does not bring it back.";
    openDialog("Remove this document?", [h("b", { dir: "auto" }, name), h("p", null, warning)], "Remove", async () => {
      await call(corpusUrl(corpus, ["documents", docId]), { method: "DELETE" });
      toast(`Removed ${name}.`);
      pulse.refresh();
      go(address(corpus));
    });
  }

  fill(main, loading("Opening the document…"));
  pulse.onChange(load, signal);
}

/** The pages are one stop for the Tab key, however many they are. */
function roam(event) {
  const tiles = [...event.currentTarget.children];
  const across = tiles.filter((tile) => tile.offsetTop === tiles[0].offsetTop).length;
  const position = tiles.indexOf(event.target);
  const steps = {
    ArrowLeft: -1,
    ArrowRight: 1,
    ArrowUp: -across,
    ArrowDown: across,
    Home: -position,
    End: tiles.length - 1 - position,
  };
  const next = tiles[position + steps[event.key]];
  if (!next || event.altKey) return;
  event.preventDefault();
  next.focus();
}
