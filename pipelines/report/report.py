"""Writes a corpus's report: one page, and its figures as CSV."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from pipelines.exports.formats.csv import csv_lines
from pipelines.report.accuracy import accuracy_of, checked_sample
from pipelines.report.census import Census, Omission
from pipelines.report.figures import figures_of
from pipelines.report.findings import Findings
from pipelines.report.hours import hours_of
from pipelines.report.page import page_of
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents

PAGE = "report.html"


def write_report(view: CatalogueView, folder: Path, column: str | None = None) -> Findings:
    """`column` is the catalogue's by which pages are counted, in place of their box."""
    contents = Contents(view.storage)
    sample = checked_sample(view, contents)
    census = Census(view, contents, column, sample.checked_since)
    _write_csv(folder / "left-out.csv", chain([Omission._fields], census.take()))
    estimate = accuracy_of(sample, census.lengths)
    findings = Findings(
        view.storage.name, datetime.now(UTC), not view.is_screened, census, sample, estimate, hours_of(view.storage)
    )
    for name, rows in figures_of(findings).items():
        _write_csv(folder / f"{name}.csv", rows)
    _write(folder / PAGE, page_of(findings))
    return findings


def _write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    _write(path, csv_lines([_cell(value) for value in row] for row in rows))


def _cell(value: object) -> str:
    """What is not known is left empty."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.6f}"
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    return "" if value is None else str(value)


def _write(path: Path, parts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(parts)
