"""Finds passages in a corpus that a job may still be writing, and tells the job what was asked about."""

import os
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from cluster.errors import UsageError
from cluster.settings import EmbedderSettings, SearchSettings
from pipelines.job_records.priority_hints import ask_first
from pipelines.search.chunks import searchable_text
from pipelines.search.embedder import Embedder
from pipelines.search.filters import Filters, Where
from pipelines.search.index.corpus_index import CorpusIndex
from pipelines.search.index.keywords import Matches
from pipelines.search.index.passage_index import PassageIndex
from pipelines.search.query import parse_query
from pipelines.search.ranking import Ranked, reranked, retrieve
from pipelines.search.reranker import Reranker
from pipelines.search.scope import SearchScope, resolve, tally_within
from pipelines.storage.errors import OutdatedError
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.contents import Contents
from pipelines.store.coverage import Coverage, coverage_of

LONGEST_QUESTION = 4000  # Characters.
MOST_HITS = 1000
DOCUMENTS_KEPT = 8
MOST_THREADS = 8
STEERING_HITS = 5

Result = TypeVar("Result")


class SearchRequest(NamedTuple):
    question: str
    docs: Sequence[str]
    top: int
    filters: Filters


class Retrieval(NamedTuple):
    ranked: list[Ranked]
    coverage: Coverage


class Finder:
    """Safe to share between threads. Models are loaded when first needed, and run outside every lock."""

    def __init__(
        self, catalogue_view: CatalogueView, settings: SearchSettings, use_gpu: bool, served: bool = False
    ) -> None:
        self._catalogue_view, self._settings, self._use_gpu = catalogue_view, settings, use_gpu
        self._index = CorpusIndex(catalogue_view, in_background=served)
        self._warm_embedder: EmbedderSettings | None = None
        contents = Contents(catalogue_view.storage)
        threads = min(os.cpu_count() or 1, MOST_THREADS)
        self._reranker = lru_cache(maxsize=1)(lambda model: Reranker(model, use_gpu, threads))
        # A document has indexes of its own, so that a word's rarity is its rarity in that document.
        self._own = lru_cache(DOCUMENTS_KEPT)(lambda _doc_id, _embedder: (threading.Lock(), PassageIndex(contents)))

    def find(self, request: SearchRequest) -> Retrieval:
        with self._index.traffic.question():
            return self._find(request)

    def _find(self, request: SearchRequest) -> Retrieval:
        scope, embedder = self._scope(request)
        query, where = parse_query(request.question), scope.where
        named = self._named_pages(query.pages, where)
        self._steer(scope, named)  # At once, since models and indexes may take a while to load.
        vector = Embedder(embedder, self._use_gpu).question(request.question) if scope.coverage.pages_embedded else None
        depth = max(request.top, self._settings.rerank_depth)

        def work(index: PassageIndex) -> list[Ranked]:
            return retrieve(
                index, query, vector if self._catalogue_view.embedder == embedder else None, where, depth, named
            )

        ranked, coverage = self._searched(scope, work, list[Ranked]())
        if ranked:
            self._steer(scope, named, ranked[:STEERING_HITS])
        read = [searchable_text(one.passage.chunk) for one in ranked[: self._settings.rerank_depth]]
        if logits := self.logits(request.question, read):
            ranked = reranked(ranked, logits)
        return Retrieval(ranked[: request.top], coverage)

    def every_match(self, request: SearchRequest, after: int | None) -> tuple[Matches, Coverage]:
        scope, _ = self._scope(request)
        query = parse_query(request.question)
        self._steer(scope)
        nothing = Matches([], 0, None)
        return self._searched(
            scope, lambda index: index.keywords.every_match(query, scope.where, request.top, after), nothing
        )

    def coverage(self, request: SearchRequest) -> Coverage:
        return self._scope(request)[0].coverage

    def logits(self, question: str, texts: Sequence[str]) -> list[float] | None:
        """None if the settings name no reranker."""
        if not (self._settings.reranker and texts):
            return None
        return self._reranker(self._settings.reranker).logits(question, texts)

    def warm(self, wait_s: float) -> None:
        if (embedder := self._catalogue_view.embedder) != self._warm_embedder:
            self.logits("warm", ["up"])
            Embedder(embedder, self._use_gpu).question("warm")
            self._warm_embedder = embedder
        self._index.use(lambda _: None)
        self._index.await_rebuild(wait_s)

    def close(self) -> None:
        self._index.close()

    def _scope(self, request: SearchRequest) -> tuple[SearchScope, EmbedderSettings]:
        _check(request)
        with self._catalogue_view.now() as catalogue:
            return resolve(catalogue, request.docs, request.filters), self._catalogue_view.embedder

    def _searched(
        self, scope: SearchScope, work: Callable[[PassageIndex], Result], nothing: Result
    ) -> tuple[Result, Coverage]:
        """The indexes catch up after the scope was counted, so coverage never claims more than was searched."""
        if not scope.coverage.pages_searched:
            return nothing, scope.coverage
        if doc_id := _only(scope.where):
            return self._in_document(doc_id, work), scope.coverage
        return self._index.use(work), self._without_lost(scope)

    def _in_document(self, doc_id: str, work: Callable[[PassageIndex], Result]) -> Result:
        lock, index = self._own(doc_id, self._catalogue_view.embedder)
        with lock:
            while True:
                with self._catalogue_view.now() as catalogue:
                    segment, document = self._catalogue_view.segment, copy_of(catalogue.documents[doc_id])
                try:
                    index.update(document)
                except OutdatedError:
                    if self._catalogue_view.moved_since(segment):
                        continue
                    raise
                index.keywords.commit()
                return work(index)

    def _without_lost(self, scope: SearchScope) -> Coverage:
        """The pages of a document whose files are damaged count as failed."""
        where, coverage = scope.where, scope.coverage
        lost = self._index.lost if where.doc_ids is None else self._index.lost & where.doc_ids
        if not lost:
            return coverage
        with self._catalogue_view.now() as catalogue:
            gone = coverage_of(tally_within(catalogue, lost, where))
        return replace(
            coverage,
            pages_searched=coverage.pages_searched - gone.pages_searched,
            pages_embedded=coverage.pages_embedded - gone.pages_embedded,
            pages_failed=coverage.pages_failed + gone.pages_searched,
        )

    def _named_pages(self, pages: Sequence[int], where: Where) -> list[int]:
        """A page's number means something only within one document."""
        if not (pages and (doc_id := _only(where))):
            return []
        with self._catalogue_view.now() as catalogue:
            return [page if page > 0 else len(catalogue.documents[doc_id].pages) for page in pages]

    def _steer(self, scope: SearchScope, named_pages: Sequence[int] = (), ranked: Sequence[Ranked] = ()) -> None:
        if not scope.unread:
            return
        hits: dict[str | None, list[int]] = {}
        for one in ranked:
            hits.setdefault(one.passage.doc_id, []).append(one.passage.chunk.page)
        starts = [pages.start for pages in scope.where.pages]
        unread = sorted(scope.unread.items(), key=lambda source: source[1] not in hits)
        pages = {key: [*dict.fromkeys([*named_pages, *hits.get(doc_id, starts)])] for key, doc_id in unread}
        ask_first(self._catalogue_view.storage, pages)


def _only(where: Where) -> str | None:
    return next(iter(where.doc_ids)) if where.doc_ids and len(where.doc_ids) == 1 else None


def _check(request: SearchRequest) -> None:
    question = request.question
    if not isinstance(question, str):
        raise UsageError(f"the question must be text, not {question!r}")
    if not question.strip():
        raise UsageError("the question is empty")
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"the question has {len(question):,} characters, and the limit is {LONGEST_QUESTION:,}")
    if question != question.encode(errors="replace").decode():
        raise UsageError("the question is not valid Unicode text")
    if not isinstance(request.top, int) or not 1 <= request.top <= MOST_HITS:
        raise UsageError(f"top must be from 1 to {MOST_HITS}, not {request.top!r}")
