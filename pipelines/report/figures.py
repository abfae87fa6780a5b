"""The report's figures as tables, each with its heading row."""

from collections.abc import Iterator, Sequence

from pipelines.exports.context import VERSION
from pipelines.report.accuracy import Sample
from pipelines.report.boxes import USUAL_COLUMN
from pipelines.report.census import CONFIDENCE_BINS, Census
from pipelines.report.findings import Findings
from pipelines.report.labels import LANES, OUTCOMES, Breakdown, by_lane, by_name, by_size

Rows = Iterator[Sequence[object]]


def figures_of(findings: Findings) -> dict[str, Rows]:
    census = findings.census
    return {
        "summary": _summary(findings),
        "lanes": _breakdown("lane", by_lane(census.lanes)),
        "languages": _breakdown("language", by_size(census.languages)),
        "boxes": _breakdown(census.column or USUAL_COLUMN, by_name(census.boxes)),
        "confidence": _confidence(census),
        "sample": _sample(findings.sample),
    }


def _summary(findings: Findings) -> Rows:
    census, sample, estimate, hours = findings.census, findings.sample, findings.estimate, findings.hours
    yield "figure", "value"
    yield from {
        "corpus": findings.corpus,
        "made_at": findings.at,
        "pecia_version": VERSION,
        "restricted_included": findings.restricted,
        "documents": census.documents,
        "documents_removed": census.documents_removed,
        "pages": census.outcomes.total(),
        **{f"pages_{state}": census.outcomes[state] for state in OUTCOMES},
        "words": census.lengths.words,
        "word_accuracy": estimate.accuracy if estimate else None,
        "word_accuracy_low": estimate.low if estimate else None,
        "word_accuracy_high": estimate.high if estimate else None,
        "sample_seed": sample.draws[-1].seed if sample.draws else None,
        "sample_draws": len(sample.draws),
        "sample_population": sample.population,
        "sample_pages": len(sample.pages),
        "sample_pages_counted": len(sample.counted),
        "sample_pages_skipped": sample.skipped,
        "pages_reread_since_checking": census.pages_reread,
        "job_hours": hours.running,
        "cpu_hours": hours.cpu,
        "gpu_hours": hours.gpu,
        "jobs_with_hours": hours.jobs_recorded,
        "jobs_without_hours": hours.jobs_unrecorded,
    }.items()


def _breakdown(heading: str, groups: Breakdown) -> Rows:
    yield heading, "pages", *OUTCOMES
    for name, outcomes in groups:
        yield name, outcomes.total(), *(outcomes[state] for state in OUTCOMES)


def _confidence(census: Census) -> Rows:
    lanes = [lane for lane in LANES if lane in census.confidence]
    yield "from", "to", *lanes
    for n in range(CONFIDENCE_BINS):
        yield n / CONFIDENCE_BINS, (n + 1) / CONFIDENCE_BINS, *(census.confidence[lane][n] for lane in lanes)


def _sample(sample: Sample) -> Rows:
    counted = len(sample.counted)
    about = "position", "document", "doc_id", "page", "lane", "confidence"
    yield *about, "words_right", "words_wrong", "checked_by", "checked_at", "counted"
    for position, one in enumerate(sample.pages, 1):
        check = *(one.counts or (None, None)), one.by, one.at
        yield position, one.document, one.doc_id, one.page, one.lane, one.confidence, *check, position <= counted
