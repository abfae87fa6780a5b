"""A service's jobs in words, for people."""

import time
from collections.abc import Sequence

from msgspec.structs import replace
from rich.console import Console
from rich.table import Table

from cluster.errors import PeciaError
from jobs.cli.output.progress import LINE_EVERY_S
from jobs.cli.output.summary import FINISHED_WITH_FAILURES, print_lane
from jobs.cli.output.terminal import FILE_COLUMNS, duration, printable
from jobs.client.client import Client
from pipelines.answers.wording import extent
from pipelines.job_records.records import JobRecord

SOURCES_SHOWN = 5


def print_jobs(console: Console, jobs: Sequence[JobRecord]) -> None:
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in ("id", "corpus", "name", "state", "pages"):
        table.add_column(column, no_wrap=column in ("id", "pages"), overflow="fold")
    for job in jobs:
        table.add_row(job.id, printable(job.corpus), printable(job.name), _state(job), _pages(job))
    if not console.is_terminal:
        console.width = FILE_COLUMNS
    console.print(table if jobs else "There are no jobs.")


def print_job(console: Console, job: JobRecord) -> None:
    order, progress = job.order, job.progress
    more = len(job.sources) - SOURCES_SHOWN
    facts = {
        "Job": f"{job.id} “{job.name}” in {job.corpus}",
        "State": _state(job),
        "Error": job.error,
        "Sources": ", ".join(job.sources[:SOURCES_SHOWN]) + (f" and {more:,} more" if more > 0 else ""),
        "Started": f"{job.started_at.astimezone():%Y-%m-%d %H:%M}" + (f" by {job.submitted_by}" if order else ""),
        "Priority": order and order.priority,
        "Hours": order and order.hours,
        "Read": progress and extent(progress.coverage),
        "Time left": job.time_left_s and f"about {duration(job.time_left_s)}",
        "Dashboard": job.state == "running" and job.dashboard_url,
    }
    for label, fact in facts.items():
        if fact:
            console.print(f"{label + ':':<11}{printable(str(fact))}")
    for name, lane in progress.lanes.items() if progress else ():
        print_lane(console, name, lane if job.state == "running" else replace(lane, replicas=0))
    for notice in progress.notices if progress else ():
        console.print(printable(notice))
    if job.state == "done_with_failures":
        console.print("`pecia status` lists what failed.")


def await_job(client: Client, job: JobRecord, console: Console) -> JobRecord:
    """Prints a line when its state changes, and now and then while it reads."""
    state, pages, printed_at = "", "", 0.0
    for now in client.follow(job):
        job = now
        if _state(job) != state or (_pages(job) != pages and time.monotonic() - printed_at >= LINE_EVERY_S):
            state, pages, printed_at = _state(job), _pages(job), time.monotonic()
            left = f"about {duration(job.time_left_s)} left" if job.time_left_s else ""
            console.print(", ".join(filter(None, (state, pages and f"{pages} pages", left))))
    return job


def exit_status(job: JobRecord) -> int:
    return {"done": 0, "done_with_failures": FINISHED_WITH_FAILURES}.get(job.state, PeciaError.exit_status)


def _state(job: JobRecord) -> str:
    return job.state.replace("_", " ") + (f" ({printable(job.note)})" if job.note else "")


def _pages(job: JobRecord) -> str:
    return f"{job.progress.coverage.pages_searched:,} of {job.progress.coverage.pages_total:,}" if job.progress else ""
