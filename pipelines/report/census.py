"""Counts every page of a corpus, a document at a time, and names what is missing from it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from cluster.settings import Lane
from pipelines.model.page import HIDDEN_TEXT
from pipelines.report.accuracy import PageLengths
from pipelines.report.boxes import box_of, check_column
from pipelines.report.words import words_of
from pipelines.review.strips import State, state_of
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents
from pipelines.store.outlines import has_reading_before, outlines
from pipelines.store.skipped import skipped_files
from pipelines.store.state import DocumentState

CONFIDENCE_BINS = 20
OMISSIONS_KEPT = 25  # Of each kind.
WOULD_NOT_OPEN, NOT_OPENED_YET, MISSING = "File would not open", "File not opened yet", "File is missing"

Outcomes = Counter[State]


class Omission(NamedTuple):
    """A file, a page or a part of one that is not in the corpus's text."""

    kind: str
    document: str
    page: int | None
    code: str
    reason: str


class _PageFacts(NamedTuple):
    words: int = 0
    language: str | None = None
    error: str | None = None
    reread: bool = False


class Census:
    """Its counts are whole once `take` has been run to its end.

    `column` is the catalogue's that gives the boxes. Pages that were read again after `checked_since` are counted.
    """

    def __init__(
        self, view: CatalogueView, contents: Contents, column: str | None, checked_since: datetime | None
    ) -> None:
        self._view, self._contents, self._checked_since = view, contents, checked_since
        self.column = column
        self.documents = self.documents_removed = self.pages_reread = 0
        self.outcomes = Outcomes()
        self.lanes: dict[Lane | None, Outcomes] = defaultdict(Outcomes)
        self.languages: dict[str | None, Outcomes] = defaultdict(Outcomes)
        self.boxes: dict[str, Outcomes] = defaultdict(Outcomes)
        self.confidence: dict[Lane | None, list[int]] = defaultdict(lambda: [0] * CONFIDENCE_BINS)
        self.lengths = PageLengths()
        self.omitted = Counter[tuple[str, str]]()  # By kind and code.
        self.first_omissions: dict[str, list[Omission]] = defaultdict(list)  # By kind.

    @property
    def files_unread(self) -> int:
        return sum(n for (kind, _), n in self.omitted.items() if kind in (WOULD_NOT_OPEN, NOT_OPENED_YET, MISSING))

    def take(self) -> Iterator[Omission]:
        """There may be as many omissions as pages, so only the first are kept."""
        for omission in self._omissions():
            self.omitted[omission.kind, omission.code] += 1
            if len(self.first_omissions[omission.kind]) < OMISSIONS_KEPT:
                self.first_omissions[omission.kind].append(omission)
            yield omission

    def _omissions(self) -> Iterator[Omission]:
        with self._view.now() as catalogue:
            if self.column:
                check_column((state.source for state in catalogue.sources.values()), self.column)
            unopened = [catalogue.sources[key] for key in sorted(catalogue.unopened)]
            skipped = skipped_files(catalogue)
            self.documents_removed = sum(document.removed for document in catalogue.documents.values())
        for state in unopened:
            if state.error:
                code = state.error_code or "source_unavailable"
                yield Omission(WOULD_NOT_OPEN, state.source.name, None, code, state.error)
            else:
                yield Omission(NOT_OPENED_YET, state.source.name, None, "", "no job has reached it")
        for listed in self._view.current_documents():
            yield from self._document(listed.doc_id)
        for file in skipped:
            yield Omission(MISSING if file.missing else "File skipped", file.name, None, "", file.reason)

    def _document(self, doc_id: str) -> Iterator[Omission]:
        try:
            found = self._view.with_document(doc_id, lambda document: (document, self._facts(document)))
        except OutdatedError:  # The catalogue still knows what became of its pages.
            found = self._view.with_document(doc_id, lambda document: (document, {}))
            reason = "its files in the corpus are missing or damaged; `pecia verify` says more"
            yield Omission("Results damaged", self._view.title(doc_id), None, "", reason)
        if found:
            self._count(*found)
            yield from _omissions_in(*found)

    def _facts(self, document: DocumentState) -> dict[int, _PageFacts]:
        facts, since = {}, self._checked_since
        was_read_before = cache(partial(has_reading_before, self._contents, document))
        for one in outlines(self._contents, document):
            replaced = one.replaces is not None and not document.pages[one.page - 1].corrected
            # In a document that came later, a model's reading that follows OCR's is no rereading.
            reread = replaced and since is not None and one.read_at > since and was_read_before(since)
            facts[one.page] = _PageFacts(len(words_of(one.text)), one.language, one.error, reread)
        return facts

    def _count(self, document: DocumentState, facts: dict[int, _PageFacts]) -> None:
        self.documents += 1
        sources = document.sources.values()
        box = box_of(max(sources, key=lambda source: bool(source.fields)), self.column)
        for number, page in enumerate(document.pages, 1):
            state, known = state_of(page), facts.get(number, _PageFacts())
            lane = None if state == "waiting" else page.lane
            for outcomes in (self.outcomes, self.lanes[lane], self.languages[known.language], self.boxes[box]):
                outcomes[state] += 1
            if page.status == "read" and not page.corrected:
                self.confidence[lane][min(int(page.confidence * CONFIDENCE_BINS), CONFIDENCE_BINS - 1)] += 1
            self.lengths.add(known.words)
            self.pages_reread += known.reread


def _omissions_in(document: DocumentState, facts: dict[int, _PageFacts]) -> Iterator[Omission]:
    name, found = document.title, document.inspection
    if found.error:
        yield Omission(WOULD_NOT_OPEN, name, None, found.error_code or "", found.error)
    if found.other_attached:
        reason = f"attached files that are neither PDFs nor images: {found.other_attached}"
        yield Omission("Attachments not read", name, None, "", reason)
    for number, page in enumerate(document.pages, 1):
        if state_of(page) == "failed":
            error = facts.get(number, _PageFacts()).error
            yield Omission("Page failed", name, number, page.error_code or "", error or "")
        elif page.hidden_text:
            yield Omission("Hidden text left out", name, number, "", HIDDEN_TEXT)
