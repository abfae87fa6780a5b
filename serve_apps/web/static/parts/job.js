// A job's progress, and the buttons that steer it.

import { address } from "../core/address.js";
import { call, request } from "../core/api.js";
import { h } from "../core/dom.js";
import { isUnfinished } from "../core/pulse.js";
import { LANES, count, duration, number, sentence, when } from "../core/words.js";
import { openDialog } from "./controls.js";
import { caveats, meter, pagesRead } from "./coverage.js";
import { icon } from "./icons.js";
import { action, notice, toast } from "./notices.js";
import { mark } from "./strip.js";

const STATES = {
  queued: ["Queued", "waiting"],
  running: ["Running", "running"],
  paused: ["Paused", "waiting"],
  done: ["Done", "read"],
  done_with_failures: ["Done, with failures", "low"],
  cancelled: ["Stopped", "waiting"],
  interrupted: ["Interrupted", "low"],
  failed: ["Failed", "failed"],
};
const LOG_CHARACTERS = 50_000;

export function jobCard(context, job) {
  const name = job.name || job.sources.map((source) => source.split("/").findLast(Boolean)).join(", ") || job.id;
  const [label, tone] = STATES[job.state];
  const coverage = job.progress?.coverage;
  const timeLeft =
    job.state === "running" && job.time_left_s >= 1 && `about ${duration(Math.ceil(job.time_left_s))} left`;
  const waitingFor = isUnfinished(job) && (job.note ?? job.progress?.waiting_for);
  return h(
    "article.card.stack.job",
    { "data-key": job.id, "aria-label": `Job ${name}` },
    h(
      "div.row.top",
      null,
      h(
        "div.grow.lines",
        null,
        h("b", null, h("bdi", null, name)),
        h("small.muted", null, [when(job.started_at), job.submitted_by].filter(Boolean).join(" · ")),
      ),
      h(`span.badge.${tone}`, null, label),
    ),
    h(
      "div.lines",
      null,
      coverage && meter(coverage, "Pages read"),
      coverage
        ? h("p.row", null, h("span.grow", null, `${pagesRead(coverage)} read`), h("span.muted", null, timeLeft))
        : job.state === "running" && h("p.muted", null, "Starting…"),
      coverage && h("small.muted", null, caveats(coverage)),
      waitingFor && h("small.muted", null, sentence(waitingFor)),
      ...(job.progress?.notices ?? []).map((text) => h("small.muted", null, sentence(text))),
      failedFiles(job),
      job.error && notice("bad", h("p", null, sentence(job.error))),
      isUnfinished(job) && job.progress && lanes(job),
    ),
    h("div.row", { "data-key": "buttons" }, buttons(context, job, name)),
  );
}

function failedFiles({ files_failed: total, failed_files: names }) {
  const rest = total - names.length;
  return (
    total > 0 &&
    notice(
      "doubt",
      h("p", null, `${count(total, "file")} could not be read${names.length ? ":" : "."}`),
      names.map((name) => h("p", null, h("bdi", null, name))),
      names.length > 0 && rest > 0 && h("p", null, `And ${number(rest)} more.`),
    )
  );
}

function lanes({ lanes: used, replicas, progress }) {
  const shown = Object.entries(progress.lanes).filter(
    ([lane, { waiting, done }]) => used.includes(lane) || waiting || done,
  );
  const row = ([lane, { waiting, done }]) =>
    h(
      "tr",
      null,
      h("th", { scope: "row" }, h("span.strip", null, mark(lane, "read")), LANES[lane]),
      // The text layer is read by the survey, which has no replicas.
      [number(waiting), number(done), lane === "text" ? "–" : number(replicas[lane] ?? 0)].map((value) =>
        h("td", null, value),
      ),
    );
  const head = h(
    "tr",
    null,
    ["Lane", "Waiting", "Done", "Replicas"].map((title) => h("th", { scope: "col" }, title)),
  );
  return h("table.lanes", null, h("thead", null, head), h("tbody", null, shown.map(row)));
}

function buttons({ corpus, service, mayWrite, pulse }, job, name) {
  const url = (last) => `v1/jobs/${encodeURIComponent(job.id)}/${last}`;
  const steer = (verb, outcome, ...label) => {
    const onclick = action(async () => {
      await call(url(verb), { method: "POST" });
      if (outcome) toast(outcome);
      await pulse.refresh();
    });
    return mayWrite && h("button", { onclick, "data-key": verb }, label);
  };
  const showLog = action(async () => {
    const text = (await (await request(url("logs"))).text()).slice(-LOG_CHARACTERS);
    openDialog(
      `Log of ${name}`,
      text ? h("pre.log", { tabindex: 0 }, text) : h("p.muted", null, "The job has printed nothing yet."),
    );
  });
  const managed = service.takes_jobs && job.order;
  return [
    isUnfinished(job) && steer("cancel", "Stopping. What has been read stays searchable.", icon("stop"), "Stop"),
    managed &&
      isUnfinished(job) &&
      (job.state === "paused" ? steer("resume", null, "Resume") : steer("pause", null, "Pause")),
    managed &&
      !isUnfinished(job) &&
      job.state !== "done" &&
      steer("retry", null, job.state === "cancelled" ? "Read the rest" : "Retry"),
    job.state === "done_with_failures" && h("a.button", { href: address(corpus, ["review"]) }, "Review"),
    managed && h("button", { onclick: showLog, "data-key": "log" }, "Log"),
  ];
}
