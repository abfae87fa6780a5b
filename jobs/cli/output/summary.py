"""Results in words, for people. With --json, programs get the same facts."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console

from jobs.cli.output.terminal import counted, duration, printable
from pipelines.answers.wording import extent
from pipelines.model.source import SkippedFile
from pipelines.search.results import Status
from pipelines.store.coverage import LaneStatus, coverage_of, lane_statuses
from pipelines.store.failures import Failure
from pipelines.store.job_summary import FAILURES_LISTED, JobSummary

FINISHED_WITH_FAILURES = 3
SKIPPED_LISTED = 10  # Beside those that are missing.


def print_summary(console: Console, summary: JobSummary, elapsed_s: float) -> int:
    """Returns the job's exit status."""
    tally, coverage = summary.pages, coverage_of(summary.pages)
    read = Counter({page: n for page, n in tally.items() if page.status == "read"})
    parts = [f"{lane.done:,} {name}" for name, lane in lane_statuses(read, {}).items() if lane.done]
    blank = coverage.pages_searched - read.total()
    parts += [f"{n:,} {word}" for n, word in ((blank, "blank"), (coverage.pages_failed, "failed")) if n]
    pages = counted(coverage.pages_total, "page") + (f" ({', '.join(parts)})" if parts else "")
    console.print(f"Done in {duration(elapsed_s)}: {counted(summary.documents, 'document')}, {pages}.")
    if removed := summary.documents_removed:
        console.print(f"Left out: {counted(removed, 'document')} that `pecia remove` took from the corpus.")
    if kept := summary.pages_kept_after_failure:
        console.print(
            f"The vision model failed on {counted(kept, 'page')}, where the earlier reading stands. "
            "The `error` column of history/ says why. Add --upgrade to try again."
        )
    if hiding := summary.pages_with_hidden_text:
        console.print(f"Left out: hidden text on {counted(hiding, 'page')}. The `doubts` column of pages/ says which.")
    if others := summary.other_attached_files:
        console.print(f"Left out: {counted(others, 'attached file')} of other kinds than PDFs and page images.")
    if coverage.pages_low_confidence:
        low = counted(coverage.pages_low_confidence, "page")
        console.print(f"Low confidence: {low}. The `doubts` column of pages/ says why.")
    print_skipped(console, summary.skipped, summary.skipped_count)
    _print_failures(console, summary.failures)
    if summary.has_restricted_failures:
        console.print("Some restricted files or pages failed, or are missing. `pecia status --restricted` names them.")
    return FINISHED_WITH_FAILURES if summary.has_failures else 0


def print_status(console: Console, status: Status) -> None:
    coverage = status.coverage
    console.print(f"{counted(status.documents, 'document')}, {status.documents_sealed:,} sealed.")
    console.print(f"Searchable: {extent(coverage)}; {coverage.pages_embedded:,} embedded.")
    if coverage.pages_low_confidence:
        console.print(f"Low confidence: {counted(coverage.pages_low_confidence, 'page')}.")
    for name, lane in status.lanes.items():
        print_lane(console, name, lane)
    if job := status.job:
        detail = job.error or (job.api_url if job.state == "running" else None)
        console.print(f"Latest job: {job.id}, {job.state.replace('_', ' ')}" + (f" ({detail})" if detail else ""))
        for notice in job.progress.notices if job.progress else ():
            console.print(printable(notice))
    print_skipped(console, status.skipped_files, status.skipped)
    _print_failures(console, status.failures)


def print_lane(console: Console, name: str, lane: LaneStatus) -> None:
    parts = [f"{lane.done:,} done", f"{lane.waiting:,} waiting"]
    if lane.passed_on:
        parts.insert(1, f"{lane.passed_on:,} passed on")
    if lane.replicas:
        parts.append(counted(lane.replicas, "replica"))
    if lane.read or lane.waiting:
        console.print(f"  {name:<9}{', '.join(parts)}")


def print_skipped(
    console: Console, first: Sequence[SkippedFile], count: int, whole: str = "`pecia export --format manifest`"
) -> None:
    shown = first[: sum(file.missing for file in first) + SKIPPED_LISTED]
    if shown:
        console.print(f"Skipped {counted(count, 'file')}:")
    for file in shown:
        console.print(f"  {printable(file.name)}: {printable(file.reason)}")
    if count > len(shown):
        console.print(f"  ... and {count - len(shown):,} more, which {whole} lists.")


def _print_failures(console: Console, shown: Sequence[Failure]) -> None:
    if shown:
        console.print("Failed:")
    for failure in shown[:FAILURES_LISTED]:
        page = f", page {failure.page}" if failure.page else ""
        console.print(f"  {printable(failure.document)}{page}: {printable(failure.error)}")
    if len(shown) > FAILURES_LISTED:
        console.print("  ... and more. The `error` columns of documents/ and pages/ have them all.")
