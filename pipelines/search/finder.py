"""Finds passages in a corpus that a job may still be writing, and tells the job what was asked about."""

import math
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
from pipelines.search.ranking import Ranked, reranked
from pipelines.search.reranker import Rerankers, is_english
from pipelines.search.retrieval import Strand, interleaved, retrieve_strands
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
MOST_RECORDS = 20
LEAST_RERANKED = 4  # For each subject.
MULTILINGUAL_SHARE = 0.7  # Of the usual passages, as that reranker costs twice as much.

Result = TypeVar("Result")


class SearchRequest(NamedTuple):
    question: str
    docs: Sequence[str]
    top: int
    filters: Filters
    restricted: bool = False  # Whether restricted documents are searched too.


class Retrieval(NamedTuple):
    strands: list[Strand]  # One, unless the question has several subjects.
    coverage: Coverage
    top: int
    records: Sequence[str] = ()  # The documents whose description has the whole query.

    @property
    def ranked(self) -> list[Ranked]:
        return interleaved(self.strands)[: max(self.top, len(self.strands))]


class Finder:
    """Safe to share between threads. Models are loaded when first needed, and run outside every lock."""

    def __init__(
        self, catalogue_view: CatalogueView, settings: SearchSettings, use_gpu: bool, served: bool = False
    ) -> None:
        self._catalogue_view, self._settings, self._use_gpu = catalogue_view, settings, use_gpu
        self._screened = catalogue_view.screened()
        self._index = CorpusIndex(catalogue_view, in_background=served)
        self._warm_embedder: EmbedderSettings | None = None
        contents = Contents(catalogue_view.storage)
        threads = min(os.cpu_count() or 1, MOST_THREADS)
        self.rerankers = Rerankers(settings, use_gpu, threads)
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
        vector = Embedder(embedder, self._use_gpu).question(query.text) if scope.coverage.pages_embedded else None
        depth = max(request.top, self._settings.rerank_depth)

        def work(index: PassageIndex) -> tuple[list[Strand], list[str]]:
            current = vector if self._catalogue_view.embedder == embedder else None
            records = index.keywords.described_by(query, where, MOST_RECORDS)
            return retrieve_strands(index, query, current, where, depth, named), records

        (strands, records), coverage = self._searched(scope, work, (list[Strand](), list[str]()))
        if self._was_overtaken(request, scope):
            return self._find(request)
        if ranked := interleaved(strands):
            self._steer(scope, named, ranked[:STEERING_HITS])
        depth = max(
            self._settings.rerank_depth // max(1, len(strands)), min(LEAST_RERANKED, self._settings.rerank_depth)
        )
        return Retrieval(
            [self._reranked(strand, depth, request.top) for strand in strands], coverage, request.top, records
        )

    def _reranked(self, strand: Strand, depth: int, top: int) -> Strand:
        chunks = [one.passage.chunk for one in strand.ranked[:depth]]
        if not (is_english(strand.question) and all(chunk.language in (None, "en") for chunk in chunks)):
            chunks = chunks[: math.ceil(MULTILINGUAL_SHARE * depth)]
        logits = self.rerankers.logits(strand.question, [(searchable_text(chunk), chunk.language) for chunk in chunks])
        return strand._replace(ranked=(reranked(strand.ranked, logits) if logits else strand.ranked)[:top])

    def every_match(self, request: SearchRequest, after: int | None) -> tuple[Matches, list[str], Coverage]:
        """With the documents whose description has the whole query."""
        scope, _ = self._scope(request)
        query, where = parse_query(request.question), scope.where
        if query.excluded and not query.wanted:
            raise UsageError("the query only excludes; give at least one word to find")
        self._steer(scope)

        def work(index: PassageIndex) -> tuple[Matches, list[str]]:
            records = index.keywords.described_by(query, where, MOST_RECORDS) if after is None else []
            return index.keywords.every_match(query, where, request.top, after), records

        (matches, records), coverage = self._searched(scope, work, (Matches([], 0, None), list[str]()))
        return self.every_match(request, after) if self._was_overtaken(request, scope) else (matches, records, coverage)

    def lacking(self, request: SearchRequest, words: Sequence[str], doc_id: str, pages: Sequence[int]) -> set[str]:
        """Of these words, those that a document in the request's scope does not have."""
        scope, _ = self._scope(request)
        return self._searched(scope, lambda index: index.keywords.lacking(words, doc_id, pages), set[str]())[0]

    def coverage(self, request: SearchRequest) -> Coverage:
        return self._scope(request)[0].coverage

    def warm(self, wait_s: float) -> None:
        if (embedder := self._catalogue_view.embedder) != self._warm_embedder:
            self.rerankers.logits("warm", [("up", None)])
            Embedder(embedder, self._use_gpu).question("warm")
            self._warm_embedder = embedder
        self._index.use(lambda _: None)
        self._index.await_rebuild(wait_s)

    def close(self) -> None:
        self._index.close()

    def _scope(self, request: SearchRequest) -> tuple[SearchScope, EmbedderSettings]:
        _check(request)
        view = self._catalogue_view if request.restricted else self._screened
        with view.now() as catalogue:
            return resolve(catalogue, request.docs, request.filters), view.embedder

    def _was_overtaken(self, request: SearchRequest, scope: SearchScope) -> bool:
        """The corpus's first restricted document came after the scope was set, and so may have been searched."""
        return scope.where.doc_ids is None and not request.restricted and self._catalogue_view.has_restricted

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
