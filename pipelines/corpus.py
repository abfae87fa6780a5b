"""A corpus opened for questions. It follows the journal, so it works the same during a job and after it."""

import os
import weakref
from collections import deque
from collections.abc import Generator, Sequence
from copy import copy
from functools import partial
from typing import Self

from cluster.errors import UsageError
from cluster.settings import Settings, load_settings
from pipelines.answers.answering import Answerer, Documents
from pipelines.answers.conversation import standalone
from pipelines.answers.following import followed
from pipelines.answers.writer import AnswerWriter
from pipelines.job_records.records import latest_job
from pipelines.search.filters import Filters
from pipelines.search.finder import Finder, Retrieval, SearchRequest
from pipelines.search.presenting import Presenter
from pipelines.search.results import Answer, AnswerEvent, Hit, Hits, Status, Turn
from pipelines.status import corpus_status
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.contents import Contents

NEAREST_SHOWN = 3
MOST_COUNTED_PAGES = 300  # Each is fetched to count its mentions.

Docs = str | Sequence[str] | None


class Corpus:
    """Safe to share between threads. `doc` is a document's name, path, identifier or id, or a list of those.

    With no `writer`, and no endpoint for answers in the settings, answers are quoted.
    `served` is for a process that calls `warm` every few seconds. Only with `restricted` are restricted
    documents seen.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        settings: Settings | None = None,
        *,
        writer: AnswerWriter | None = None,
        use_gpu: bool = False,
        served: bool = False,
        restricted: bool = False,
    ) -> None:
        settings = settings or load_settings()
        self._whole = CatalogueView(Storage(os.fspath(folder)))
        # This and the next are for Pecia's own use.
        self.catalogue_view = self._whole if restricted else self._whole.screened()
        self.contents = Contents(self.catalogue_view.storage)
        self._finder = Finder(self._whole, settings.search, use_gpu, served)
        if writer is None and settings.answers.endpoint and settings.answers.written is not False:
            from pipelines.answers.endpoint_writer import EndpointWriter

            writer = EndpointWriter(settings.answers)
        self._answerer = Answerer(self._finder.rerankers.logits, settings.answers.reader, writer)
        self._owner: Corpus | None = None  # Of a copy. The indexes are closed when that one is dropped.
        weakref.finalize(self, self._finder.close)

    def with_restricted(self) -> Self:
        """The same corpus, with its models and indexes, for one who may see restricted documents."""
        whole = copy(self)
        whole.catalogue_view, whole._owner = self._whole, self
        return whole

    def search(self, question: str, doc: Docs = None, top: int = 10, filters: Filters | None = None) -> Hits:
        """The passages that best match the question, best first."""
        found, shown = self._finder.find(self._request(question, doc, top, filters)), self._presenter()
        hits = [shown.hit(one.passage, one.score) for one in found.ranked[:top]]
        return Hits(hits, found.coverage, records=shown.records(found.records))

    def search_all(
        self, question: str, doc: Docs = None, top: int = 100, filters: Filters | None = None, after: str | None = None
    ) -> Hits:
        """Every page that matches, with each mention on it, by document and page, `top` at a time."""
        if after is not None and not (after.isascii() and after.isdecimal() and int(after[:20]) < 2**63 - 1):
            raise UsageError(f"`after` takes the `next` of an earlier result, not {after!r}")
        request, shown = self._request(question, doc, top, filters), self._presenter()
        matches, records, coverage = self._finder.every_match(request, None if after is None else int(after[:20]))
        hits = list(shown.mentioned(matches, whole_pages=not request.filters.types))
        mentions = self._count_mentions(request, hits, matches.total) if after is None else None
        following = None if matches.last is None else str(matches.last)
        return Hits(hits, coverage, matches.total, following, mentions, shown.records(records))

    def ask(
        self,
        question: str,
        doc: Docs = None,
        top: int = 5,
        filters: Filters | None = None,
        *,
        history: Sequence[Turn] = (),
    ) -> Answer:
        """An answer from the `top` best passages. `history` is the conversation so far, oldest first."""
        (answer,) = deque(self.stream(question, doc, top, filters, history=history), maxlen=1)
        assert isinstance(answer, Answer)
        return answer

    def stream(
        self,
        question: str,
        doc: Docs = None,
        top: int = 5,
        filters: Filters | None = None,
        *,
        follow: bool = False,
        history: Sequence[Turn] = (),
    ) -> Generator[AnswerEvent, None, None]:
        """An answer as it is written. With `follow`, a new one whenever pages change it, while the job reads them."""
        request = self._request(standalone(question, history), doc, top, filters)
        answer = partial(self._answer, request, question)
        if follow:
            return followed(self._finder, request, answer, lambda: _job_runs(self.catalogue_view.storage))
        return answer(self._finder.find(request))

    def status(self) -> Status:
        return corpus_status(self.catalogue_view)

    def warm(self, wait_s: float = 0) -> None:
        """Load the models and bring the indexes up to date, so that the next question need not.

        After a removal, a `served` corpus builds its indexes anew in the background. This waits `wait_s` for that.
        """
        self._answerer.warm()
        self._finder.warm(wait_s)

    def close(self) -> None:
        """Save the indexes for the next process now, rather than when this one ends."""
        self._finder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _answer(self, request: SearchRequest, asked: str, found: Retrieval) -> Generator[AnswerEvent, None, None]:
        documents = Documents(self.catalogue_view.title, partial(self._finder.lacking, request))
        verdict = yield from self._answerer.answer(request.question, found.strands, documents)
        shown = self._presenter()
        citations = [shown.citation(*quote) for quote in verdict.quotes]
        nearest = [shown.hit(one.passage, one.score) for one in found.ranked[:NEAREST_SHOWN] if verdict.text is None]
        understood = None if request.question == asked else request.question
        yield Answer(
            verdict.text, citations, found.coverage, verdict.kind, verdict.note, nearest, verdict.lead, understood
        )

    def _count_mentions(self, request: SearchRequest, hits: list[Hit], total: int) -> int | None:
        if total > len(hits):
            if total > MOST_COUNTED_PAGES:
                return None
            matches, _, _ = self._finder.every_match(request._replace(top=total), None)
            hits = list(self._presenter().mentioned(matches, whole_pages=not request.filters.types))
        return sum(len(hit.mentions) for hit in hits)

    def _request(self, question: str, doc: Docs, top: int, filters: Filters | None) -> SearchRequest:
        if doc is not None and not isinstance(doc, str) and not doc:
            raise UsageError("the list of documents is empty; leave it out to search them all")
        docs = [doc] if isinstance(doc, str) else doc or ()
        return SearchRequest(question, docs, top, filters or Filters(), restricted=self.catalogue_view is self._whole)

    def _presenter(self) -> Presenter:
        return Presenter(self.catalogue_view, self.contents)


def _job_runs(storage: Storage) -> bool:
    job = latest_job(storage)
    return job is not None and job.state == "running"
