// A corpus's jobs, unfinished ones first.

import { fill, h, update } from "../core/dom.js";
import { MOST_JOBS, isUnfinished } from "../core/pulse.js";
import { LANES } from "../core/words.js";
import { icon } from "../parts/icons.js";
import { intake } from "../parts/intake.js";
import { jobCard } from "../parts/job.js";
import { empty, loading } from "../parts/notices.js";

export function jobsView(context) {
  const { service, pulse, signal, main } = context;
  const list = h("section.stack");

  function show() {
    if (!pulse.jobs) return update(list, loading("Fetching the jobs…"));
    const jobs = pulse.jobs.toSorted((a, b) => isUnfinished(b) - isUnfinished(a));
    update(
      list,
      jobs.map((job) => jobCard(context, job)),
      !jobs.length &&
        empty("upload", "No jobs yet", "A job reads files into this corpus. Add some, and its progress shows here."),
      jobs.length >= MOST_JOBS &&
        h("p.muted", null, "These are the newest. ", h("code", null, "pecia jobs list"), " has them all."),
    );
  }

  const dashboard =
    /^https?:\/\//.test(service.dashboard_url) &&
    h("a.button", { href: service.dashboard_url, target: "_blank", rel: "noreferrer" }, "Ray dashboard", icon("out"));
  const lanes = h("p.muted", null, `Lanes here: ${service.lanes.map((lane) => LANES[lane]).join(", ")}`);
  context.setTitle("Jobs");
  fill(
    main,
    h("div.heading", null, h("div.grow", null, h("h1", null, "Jobs"), lanes), dashboard),
    h("div.split", null, list, h("aside", { "aria-label": "New work" }, intake(context))),
  );
  pulse.watch(show, signal);
}
