// The bar at the top: the corpus, its views, and a question from anywhere.

import { address, go } from "../core/address.js";
import { fill, h, update } from "../core/dom.js";
import { isUnfinished } from "../core/pulse.js";
import { switchTheme } from "../core/theme.js";
import { number } from "../core/words.js";
import { iconButton, select } from "./controls.js";
import { icon } from "./icons.js";

const bar = document.getElementById("masthead");
const brand = (href) => h("a.brand", { href }, h("img", { src: "static/mark.svg", alt: "" }), "Pecia");
const theme = () => iconButton("theme", "Switch between light and dark", switchTheme);

export function bareMasthead() {
  fill(bar, brand("#/"), h("span.grow"), theme());
}

export function masthead({ corpus, service, pulse, signal, main, documentsLink }, section, signOut) {
  const nav = h("nav.sections", { "aria-label": "Views" });
  const names = service.corpora.map(({ name }) => [name, name]);
  const onchange = ({ target }) => go(address(target.value, section === "documents" ? [] : [section]));
  const question = h("input", {
    type: "search",
    required: true,
    maxlength: 4000,
    dir: "auto",
    placeholder: "Ask this corpus",
    "aria-label": "Ask this corpus",
    title: "Key: /",
  });
  const onsubmit = (event) => {
    event.preventDefault();
    go(address(corpus, ["ask"], { q: question.value }));
  };
  fill(
    bar,
    h("button.skip", { onclick: () => main.focus() }, "Skip to the content"),
    brand(address(corpus)),
    names.length > 1
      ? select({ class: "corpus", "aria-label": "Corpus", onchange }, names, corpus)
      : h("span.corpus", null, corpus),
    nav,
    section === "ask" ? h("span.grow") : h("form.grow.quick", { role: "search", onsubmit }, icon("search"), question),
    h(
      "div.row.tight.account",
      null,
      service.needs_key && h("button.quiet", { onclick: signOut, title: `Signed in as ${service.caller}` }, "Sign out"),
      theme(),
    ),
  );

  pulse.watch(() => {
    const coverage = pulse.status?.coverage;
    const link = (name, label, tally, meaning) =>
      h(
        "a",
        {
          href: name === "documents" ? documentsLink() : address(corpus, [name]),
          "aria-current": name === section && "page",
        },
        label,
        tally > 0 && h(`span.badge.${name === "jobs" ? "running" : "low"}`, { title: meaning }, number(tally)),
      );
    update(
      nav,
      link("documents", "Documents"),
      link("ask", "Ask"),
      link("review", "Review", coverage && coverage.pages_low_confidence + coverage.pages_failed, "Pages to review"),
      link("jobs", "Jobs", pulse.jobs?.filter(isUnfinished).length, "Unfinished jobs"),
    );
  }, signal);
}
