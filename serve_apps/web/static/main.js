// Finds out who is here, and shows the view that the address names.

import { address, current, go } from "./core/address.js";
import { call } from "./core/api.js";
import { fill, h, update } from "./core/dom.js";
import { acceptDrops } from "./core/dropping.js";
import { Pulse } from "./core/pulse.js";
import { listenForShortcuts } from "./core/shortcuts.js";
import { restoreTheme } from "./core/theme.js";
import { mayLeave } from "./core/unsaved.js";
import { Uploads } from "./core/uploads.js";
import { sentence } from "./core/words.js";
import { SAMPLE } from "./parts/cases.js";
import { bareMasthead, masthead } from "./parts/masthead.js";
import { action, empty, failure, loading, notice } from "./parts/notices.js";
import { askView } from "./views/ask.js";
import { documentView } from "./views/document.js";
import { documentsView } from "./views/documents.js";
import { jobsView } from "./views/jobs.js";
import { pageView } from "./views/page.js";
import { reviewView } from "./views/review.js";
import { sampleView } from "./views/sample.js";
import { signInForm } from "./views/signin.js";

const VIEWS = new Map([
  ["documents", documentsView],
  ["ask", askView],
  ["review", reviewView],
  ["jobs", jobsView],
]);

const main = document.getElementById("view");
const outage = document.getElementById("outage");
const tabs = new BroadcastChannel("pecia");
let service = null;
let visit = null; // What lasts while a person stays in one corpus.
let leaving = new AbortController();

async function start() {
  bareMasthead();
  fill(main, loading("Connecting…"));
  try {
    service = await call("v1/service");
    visit?.pulse.end(); // The key may be another, with other rights.
    visit = null;
    show();
  } catch (error) {
    fill(main, error.status === 401 ? h("div.card.gate", null, signInForm(start)) : failure(error, start));
    main.querySelector("input")?.focus();
  }
}

function show() {
  leaving.abort();
  leaving = new AbortController();
  fill(outage);
  const { corpus, parts, query } = current();
  if (!corpus && service.corpora.length) return location.replace(address(service.corpora[0].name));
  const access = service.corpora.find(({ name }) => name === corpus);
  if (!access) return showCorpora(corpus);
  if (visit?.pulse.corpus !== corpus) {
    visit?.pulse.end();
    const pulse = new Pulse(corpus);
    visit = {
      pulse,
      uploads: new Uploads(pulse, service.limits.upload_mb),
      mayWrite: access.may_write,
      maySeeRestricted: access.may_see_restricted,
      roots: access.roots,
      documentsQuery: {},
    };
  }
  const context = {
    ...visit,
    service,
    corpus,
    query,
    main,
    signal: leaving.signal,
    setTitle: (title) => (document.title = `${title} · ${corpus} · Pecia`),
    documentsLink: () => address(corpus, [], visit.documentsQuery),
    rememberDocuments: (filter) => (visit.documentsQuery = filter),
    rememberQuestion: (link) => (visit.lastQuestion = link),
  };
  const [section = "documents", docId, , page] = parts;
  masthead(context, query.review ? "review" : section, action(signOut));
  visit.pulse.watch(showOutage, context.signal);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
  if (section === "documents" && docId) (page ? pageView : documentView)(context, docId, page);
  else if (section === "review" && parts[1] === SAMPLE) sampleView(context);
  else if (VIEWS.has(section)) VIEWS.get(section)(context);
  else
    fill(
      main,
      empty(
        "alert",
        "Nothing is at this address",
        "It may have been cut short.",
        h("a.button", { href: address(corpus) }, "All documents"),
      ),
    );
}

function showCorpora(wanted) {
  visit?.pulse.end();
  visit = null;
  bareMasthead();
  const links = service.corpora.map(({ name }) => h("a.button", { href: address(name) }, name));
  const advice = links.length
    ? "These are the ones that you can open."
    : "Ask whoever runs the service for a key to one.";
  const other = service.needs_key && h("button", { onclick: action(signOut) }, "Use another key");
  fill(
    main,
    empty(
      "alert",
      wanted ? `No corpus named ${wanted} is open to you` : "No corpus is open to you",
      advice,
      h("div.row", null, links, other),
    ),
  );
}

function showOutage() {
  const { error } = visit.pulse;
  if (!error || error.status === 401) return update(outage);
  const ended = [
    "The run has ended, and no longer serves this page. What it read is kept, and ",
    h("code", null, "pecia serve"),
    " shows it again.",
  ];
  const trying = `${sentence(error.message)} This page keeps trying.`;
  update(
    outage,
    service.takes_jobs || error.status ? notice("bad", h("p", null, trying)) : notice("doubt", h("p", null, ended)),
  );
}

async function signOut() {
  if (!mayLeave()) return;
  await call("v1/session", { method: "DELETE" });
  tabs.postMessage("signed out");
  location.reload(); // So that nothing of what was shown stays in memory.
}

/** When a session ends, the view is closed. Only a correction that is being typed waits, hidden, behind the dialog. */
function askForKey() {
  if (!service || document.querySelector("dialog.gate")) return;
  const isEditing = Boolean(document.querySelector(".editor"));
  if (!isEditing) {
    leaving.abort();
    fill(main);
  }
  const resume = () => {
    dialog.remove();
    visit?.pulse.refresh();
    if (!isEditing) start();
  };
  const onclose = () => dialog.isConnected && dialog.showModal(); // Escape must not uncover the page.
  const dialog = h("dialog.gate", { "aria-label": "Sign in", onclose }, signInForm(resume));
  document.body.appendChild(dialog).showModal();
}

function takeDropped(files) {
  visit.uploads.add(files);
  if (current().parts.length && !document.querySelector(".dropzone, .editor")) go(address(visit.pulse.corpus));
}

addEventListener("hashchange", ({ oldURL }) => {
  if (!service || document.querySelector("dialog.gate")) return;
  if (!mayLeave()) return history.pushState(null, "", oldURL);
  for (const dialog of document.querySelectorAll("dialog:not(.gate)")) dialog.close();
  show();
});
addEventListener("keyneeded", askForKey);
tabs.onmessage = askForKey;
acceptDrops(() => visit?.mayWrite && service.takes_jobs && takeDropped);
listenForShortcuts();
restoreTheme();
start();
