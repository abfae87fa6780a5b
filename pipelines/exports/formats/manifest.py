"""The checksum and outcome of every source, and of every image in a volume."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from cluster.errors import PeciaError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats.csv import csv_lines
from pipelines.exports.rows import exported_document
from pipelines.model.source import Source
from pipelines.search.catalogue_records import dublin_core
from pipelines.store.catalogue import Catalogue
from pipelines.store.skipped import skipped_files
from pipelines.store.state import PageState, SourceState
from pipelines.store.tables.rows import Row

NAME = "pecia-manifest.csv"  # Not manifest.csv, which may be the list that the job was given.
COLUMNS = (
    *("name", "path", "identifier", "kind", "size", "sha256", "doc_id", "outcome", "error_code", "error", "pages"),
    *("pages_read", "pages_blank", "pages_failed", "pages_unread", "pages_low_confidence", "pages_corrected"),
    "title",
)


def write(
    documents: Iterable[ExportDocument], unopened: Sequence[SourceState], others: Sequence[Row], context: ExportContext
) -> Outputs:
    problems = []

    def opened() -> Iterator[Row]:
        for document in documents:
            try:
                yield from _rows(document)
            except PeciaError as error:
                problems.append(Problem(document.title, f"its images are not all listed: {error}"))

    rows = ([str(row.get(name, "")) for name in COLUMNS] for row in chain(opened(), map(_unopened, unopened), others))
    yield Output(NAME, context.text_file(csv_lines(chain([COLUMNS], rows))))
    yield from problems


def left_out(catalogue: Catalogue) -> list[Row]:
    """The rows of what was removed or skipped."""
    removed = (document for document in catalogue.documents.values() if document.removed)
    rows = [
        _source(source) | {"doc_id": one.doc_id, "outcome": "removed"}
        for one in removed
        for source in one.sources.values()
    ]
    for file in skipped_files(catalogue):
        rows.append(
            {
                "name": file.name,
                "path": file.path,
                "outcome": "missing" if file.missing else "skipped",
                "error": file.reason,
            }
        )
    return rows


def _rows(document: ExportDocument) -> Iterator[Row]:
    state, row = document.state, exported_document(document.state)
    outcome = {"outcome": row["status"], "error_code": row["error_code"] or "", "error": row["error"] or ""}
    volume = len(state.inspection.file_pages) > 1
    for source in state.sources.values():
        # A volume's id is made from its images' checksums, and is that of no file.
        kind = {"kind": "volume"} if volume else {"kind": "file", "sha256": document.doc_id}
        yield _source(source) | kind | {"doc_id": document.doc_id} | outcome | _counts(state.pages)
        if volume:
            yield from _images(document, source)


def _images(document: ExportDocument, volume: Source) -> Iterator[Row]:
    pages = document.pages()
    for count in document.state.inspection.file_pages:
        row: Row = {"kind": "image", "doc_id": document.doc_id}
        states = []
        for page in islice(pages, count):
            states.append(page.state)
            if name := document.image_name(page):
                row |= {"name": f"{volume.name}/{name}", "path": f"{volume.key}/{name}"}
            if page.facts and page.facts.image:
                row["sha256"] = page.facts.image.checksum or ""
            if page.reading and page.reading.error:
                row |= {"error_code": page.reading.error_code, "error": page.reading.error}
        failed = sum(state.status == "failed" for state in states)
        outcome = "failed" if failed == count else "partial" if failed else "done"
        yield row | {"outcome": outcome if all(state.settled for state in states) else "unfinished"} | _counts(states)


def _unopened(state: SourceState) -> Row:
    unreadable = {"outcome": "unreadable", "error_code": state.error_code or "source_unavailable", "error": state.error}
    return _source(state.source) | (unreadable if state.error else {"outcome": "unopened"})


def _source(source: Source) -> Row:
    listed = {"identifier": source.identifier or "", "title": dublin_core(source.fields).get("title", "")}
    return {"name": source.name, "path": source.key, "size": source.size} | listed


def _counts(pages: Sequence[PageState]) -> Row:
    statuses = Counter(page.status or "unread" for page in pages)
    return {
        "pages": len(pages),
        **{f"pages_{status}": statuses[status] for status in ("read", "blank", "failed", "unread")},
        "pages_low_confidence": sum(page.low for page in pages),
        "pages_corrected": sum(page.corrected for page in pages),
    }
