"""The report as one HTML page, which has no script and loads nothing."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pipelines.exports.context import SOFTWARE, VERSION
from pipelines.exports.escaping import POLICY
from pipelines.report import charts, statement
from pipelines.report.boxes import USUAL_COLUMN
from pipelines.report.census import Census
from pipelines.report.findings import Findings
from pipelines.report.hours import Hours
from pipelines.report.interval import CONFIDENCE
from pipelines.report.labels import LANES, OUTCOMES, Breakdown, by_lane, by_name, by_size, language_name, percent
from pipelines.report.markup import Markup, table, tag
from pipelines.review.strips import State

ROWS_SHOWN = 200
STYLE = Path(__file__).with_name("report.css")
NOT_KNOWN = "Not known"
MEANINGS: dict[State, str] = {
    "read": "Read by the machine, which is confident of it.",
    "corrected": "Accepted or corrected by a person.",
    "low": "Read, and flagged for a person to check.",
    "blank": "Found to have no text.",
    "failed": "Could not be read.",
    "provisional": "Has text, and a better lane is still to read it.",
    "waiting": "Has no text yet.",
}


def page_of(findings: Findings) -> Iterator[str]:
    census, column = findings.census, findings.census.column or USUAL_COLUMN
    yield f'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8" />\n{POLICY}\n'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1" />\n'
    yield tag("title", f"Quality report: {findings.corpus}")
    yield f"\n<style>\n{STYLE.read_text('utf-8')}</style>\n</head>\n<body>\n"
    sections = (
        _header(findings),
        _accuracy(findings),
        _outcomes(census),
        _breakdown(census, "lane", by_lane(census.lanes), LANES.__getitem__, "lanes.csv"),
        _breakdown(census, "language", by_size(census.languages), language_name, "languages.csv"),
        _breakdown(census, column, by_name(census.boxes), str, "boxes.csv"),
        _confidence(findings),
        _omissions(census),
        _hours(findings.hours),
    )
    yield from (f"{section}\n" for section in sections if section)
    yield "</body>\n</html>\n"


def _header(findings: Findings) -> Markup:
    census, estimate, hours = findings.census, findings.estimate, findings.hours
    pages, failed = census.outcomes.total(), census.outcomes["failed"]
    scope = "Restricted documents are included." if findings.restricted else "Any restricted documents are left out."
    accuracy = percent(estimate.accuracy) if estimate else NOT_KNOWN
    interval = f"{CONFIDENCE:.0%} interval: {statement.interval_of(estimate)}" if estimate else "Needs a checked sample"
    cpu_hours = "CPU hours, at least" if hours.jobs_recorded and hours.jobs_unrecorded else "CPU hours"
    return tag(
        "header",
        tag("p.label", "Quality report"),
        tag("h1", tag("bdi", findings.corpus)),
        tag("p.muted", f"Made by {SOFTWARE} {VERSION} on {findings.at:%Y-%m-%d at %H:%M} UTC. {scope}"),
        tag(
            "div.tiles",
            _tile("Word accuracy", accuracy, interval),
            _tile("Pages", f"{pages:,}", f"Documents: {census.documents:,}"),
            _tile("Failed pages", f"{failed:,}", f"Files not read: {census.files_unread:,}"),
            _tile(cpu_hours, _hours_text(hours.cpu), f"GPU hours: {_hours_text(hours.gpu).lower()}"),
        ),
    )


def _tile(label: str, figure: str, note: str) -> Markup:
    return tag("div", tag("p.label", label), tag("p.figure", figure), tag("p.muted", note))


def _section(title: str, *content: Markup | None) -> Markup:
    return tag("section", tag("h2", title), *content)


def _accuracy(findings: Findings) -> Markup:
    return _section(
        "Word accuracy",
        tag("p.lead", statement.headline(findings)),
        *(tag("p.caution", text) for text in statement.cautions(findings)),
        *(tag("p", text) for text in statement.basis(findings)),
        tag("p.muted", statement.METHOD) if findings.estimate else None,
    )


def _outcomes(census: Census) -> Markup:
    title, outcomes = "Pages by outcome", census.outcomes
    if not outcomes.total():
        return _section(title, tag("p", "The corpus has no pages yet."))
    rows: list[list[str | int]] = [
        [charts.swatch(state, label), MEANINGS[state], outcomes[state]] for state, label in OUTCOMES.items()
    ]
    words = tag("p.muted", f"Words on these pages: {census.lengths.words:,}.")
    return _section(title, charts.outcome_bar(outcomes), table(["Outcome", "Meaning", "Pages"], rows), words)


def _breakdown(census: Census, by: str, groups: Breakdown, name_of: Callable[[Any], str], file: str) -> Markup | None:
    if not groups:
        return None
    states = [state for state in OUTCOMES if census.outcomes[state]]
    headings = [by[0].upper() + by[1:], "Pages", *(OUTCOMES[state] for state in states), ""]
    rows: list[list[str | int]] = [
        [name_of(name), outcomes.total(), *(outcomes[state] for state in states), charts.outcome_bar(outcomes)]
        for name, outcomes in groups[:ROWS_SHOWN]
    ]
    return _section(f"Pages by {by}", tag("div.breakdown", table(headings, rows)), _rest(len(rows), len(groups), file))


def _rest(shown: int, total: int, file: str) -> Markup | None:
    return tag("p.muted", f"These are {shown:,} of {total:,}. {file} has all.") if total > shown else None


def _confidence(findings: Findings) -> Markup | None:
    census, counted, figures = findings.census, findings.sample.counted, []
    if census.confidence:
        caption = tag("figcaption", "Pages that the machine read, and no person has checked.")
        figures.append(tag("figure", charts.confidence_histogram(census.confidence), caption))
    if findings.estimate:
        caption = tag("figcaption", "Pages of the random sample. Low on the right, the machine was sure and wrong.")
        figures.append(tag("figure", charts.accuracy_scatter(counted), caption))
    if not figures:
        return None
    return _section(
        "Confidence",
        tag("p", "Confidence is the machine's own opinion of a page, and no measure of its accuracy."),
        tag("div.figures", *figures),
        tag(
            "p.legend", *(charts.swatch(lane, label) for lane, label in LANES.items() if lane and lane in census.lanes)
        ),
    )


def _omissions(census: Census) -> Markup:
    title, removed = "What failed or was left out", None
    if census.documents_removed:
        removed = tag("p", f"Documents removed on request: {census.documents_removed:,}.")
    listed = [one for kind in census.first_omissions.values() for one in kind]
    if not listed:
        return _section(title, removed or tag("p", "Nothing."))
    kinds = [(kind, code, count) for (kind, code), count in census.omitted.most_common()]
    return _section(
        title,
        table(["What", "Code", "Number"], kinds),
        table(["Document", "Page", "What", "Why"], [(x.document, x.page or "", x.kind, x.reason) for x in listed]),
        _rest(len(listed), census.omitted.total(), "left-out.csv"),
        removed,
    )


def _hours(hours: Hours) -> Markup:
    title = "GPU and CPU hours"
    if not hours.jobs_recorded:
        return _section(title, tag("p", f"{NOT_KNOWN}: no job of this corpus has recorded them."))
    unrecorded = f"The hours are too low. Jobs that recorded none, as in earlier releases: {hours.jobs_unrecorded:,}."
    return _section(
        title,
        tag(
            "div.tiles",
            _tile("GPU hours", _hours_text(hours.gpu), "GPUs × hours"),
            _tile("CPU hours", _hours_text(hours.cpu), "Cores × hours"),
            _tile("Job hours", _hours_text(hours.running), f"Jobs: {hours.jobs_recorded:,}"),
        ),
        tag("p.caution", unrecorded) if hours.jobs_unrecorded else None,
        tag(
            "p.muted",
            "These count every core and GPU of the cluster while a job ran, busy or not, as a bill would. They cover "
            "all the corpus's jobs, but not the time between jobs, nor the models of an outside endpoint.",
        ),
    )


def _hours_text(hours: float | None) -> str:
    if hours is None:
        return NOT_KNOWN
    if hours < 0.01:
        return "Under 0.01" if hours else "0"
    return f"{hours:,.2f}" if hours < 100 else f"{hours:,.0f}"
