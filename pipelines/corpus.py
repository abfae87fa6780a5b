"""A corpus opened for questions. It follows the journal, so it works the same during a job and after it."""

import os
import weakref
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import Self

from cluster.errors import UsageError
from cluster.settings import Settings, load_settings
from pipelines.answers.answering import Answerer
from pipelines.answers.following import followed
from pipelines.answers.quotes import Quote
from pipelines.answers.writer import AnswerWriter
from pipelines.job_records.records import latest_job
from pipelines.model.page import Box
from pipelines.search.filters import Filters
from pipelines.search.finder import Finder, Retrieval, SearchRequest
from pipelines.search.index.passages import Passage
from pipelines.search.locate import boxes_of, rounded
from pipelines.search.results import Answer, AnswerEvent, Citation, Hit, Hits, Status
from pipelines.status import corpus_status
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.contents import Contents

NEAREST_SHOWN = 3

Docs = str | Sequence[str] | None


class Corpus:
    """Safe to share between threads. `doc` is a document's name, path, identifier or id, or a list of those.

    With no `writer`, and no endpoint for answers in the settings, answers are quoted.
    `served` is for a process that calls `warm` every few seconds.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        writer: AnswerWriter | None = None,
        use_gpu: bool = False,
        served: bool = False,
    ) -> None:
        settings = settings or load_settings()
        self.catalogue_view = CatalogueView(Storage(os.fspath(folder)))  # This and the next are for Pecia's own use.
        self.contents = Contents(self.catalogue_view.storage)
        self._finder = Finder(self.catalogue_view, settings.search, use_gpu, served)
        if writer is None and settings.answers.endpoint and settings.answers.written is not False:
            from pipelines.answers.endpoint_writer import EndpointWriter

            writer = EndpointWriter(settings.answers)
        self._answerer = Answerer(self._finder.logits, writer)
        weakref.finalize(self, self._finder.close)

    def search(self, question: str, doc: Docs = None, top: int = 10, filters: Filters | None = None) -> Hits:
        """The passages that best match the question, best first."""
        ranked, coverage = self._finder.find(_request(question, doc, top, filters))
        return Hits([self._hit(one.passage, one.score) for one in ranked], coverage)

    def search_all(
        self, question: str, doc: Docs = None, top: int = 100, filters: Filters | None = None, after: str | None = None
    ) -> Hits:
        """Every page that holds all the words and phrases, by document and page, `top` at a time."""
        if after is not None and not (after.isascii() and after.isdecimal() and int(after[:20]) < 2**63 - 1):
            raise UsageError(f"`after` takes the `next` of an earlier result, not {after!r}")
        cursor = None if after is None else int(after[:20])
        (passages, total, last), coverage = self._finder.every_match(_request(question, doc, top, filters), cursor)
        return Hits([self._hit(one, 1.0) for one in passages], coverage, total, None if last is None else str(last))

    def ask(self, question: str, doc: Docs = None, top: int = 5, filters: Filters | None = None) -> Answer:
        """An answer from the `top` best passages."""
        (answer,) = deque(self.stream(question, doc, top, filters), maxlen=1)
        assert isinstance(answer, Answer)
        return answer

    def stream(
        self, question: str, doc: Docs = None, top: int = 5, filters: Filters | None = None, *, follow: bool = False
    ) -> Generator[AnswerEvent, None, None]:
        """An answer as it is written. With `follow`, a new one whenever pages change it, while the job reads them."""
        request = _request(question, doc, top, filters)
        if follow:
            return followed(self._finder, request, self._answer, lambda: _job_runs(self.catalogue_view.storage))
        return self._answer(question, self._finder.find(request))

    def status(self) -> Status:
        return corpus_status(self.catalogue_view)

    def warm(self, wait_s: float = 0) -> None:
        """Load the models and bring the indexes up to date, so that the next question need not.

        After a removal, a `served` corpus builds its indexes anew in the background. This waits `wait_s` for that.
        """
        self._finder.warm(wait_s)

    def close(self) -> None:
        """Save the indexes for the next process now, rather than when this one ends."""
        self._finder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, question: str, found: Retrieval) -> Generator[AnswerEvent, None, None]:
        verdict = yield from self._answerer.answer(question, found.ranked, self.catalogue_view.title)
        citations = [self._citation(quote) for quote in verdict.quotes]
        nearest = [self._hit(one.passage, one.score) for one in found.ranked[:NEAREST_SHOWN] if verdict.text is None]
        yield Answer(verdict.text, citations, found.coverage, verdict.kind, verdict.note, nearest)

    def _hit(self, passage: Passage, score: float) -> Hit:
        doc_id, chunk = passage
        boxes = tuple(map(rounded, chunk.boxes))
        title, low = self.catalogue_view.title(doc_id), self.catalogue_view.is_low(doc_id, chunk.page)
        return Hit(title, doc_id, chunk.page, chunk.text, boxes, round(score, 4), low)

    def _citation(self, quote: Quote) -> Citation:
        doc_id, chunk = quote.passage
        with self.catalogue_view.now() as catalogue:
            document = copy_of(catalogue.documents[doc_id])
        low = self.catalogue_view.is_low(doc_id, chunk.page)
        boxes: tuple[Box, ...] = ()
        doubts: tuple[str, ...] = ()
        with suppress(OutdatedError):  # If the page has moved on since the search, the passage's boxes must do.
            for reading in self.contents.readings(document, [] if document.removed else [chunk.page]):
                boxes = boxes_of(quote.text, reading.content.blocks)
                doubts = reading.content.doubts if low else ()
        boxes = boxes or tuple(map(rounded, chunk.boxes))
        return Citation(document.title, doc_id, chunk.page, quote.text, boxes, low, doubts)


def _request(question: str, doc: Docs, top: int, filters: Filters | None) -> SearchRequest:
    if doc is not None and not isinstance(doc, str) and not doc:
        raise UsageError("the list of documents is empty; leave it out to search them all")
    return SearchRequest(question, [doc] if isinstance(doc, str) else doc or (), top, filters or Filters())


def _job_runs(storage: Storage) -> bool:
    job = latest_job(storage)
    return job is not None and job.state == "running"
