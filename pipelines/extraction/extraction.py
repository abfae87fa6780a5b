"""An extraction: the documents that were chosen, those of them that are still due, and then their results."""

import hashlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from importlib.metadata import version
from typing import NamedTuple

import msgspec
from msgspec import Struct
from natsort import natsorted

from cluster.errors import NotFoundError, PeciaError
from pipelines.extraction.request import ExtractionRequest
from pipelines.extraction.worker import Item, Method, Outcome, Task
from pipelines.search.filters import Where
from pipelines.search.scope import chosen
from pipelines.storage.extraction_cache import CachedResult, ExtractionCache
from pipelines.store.catalogue_view import CatalogueView, copy_of
from pipelines.store.state import DocumentState, PageState

REVISION = 3  # Raised when a change alters what is found, so that cached results are not used.
WAVE = 1000  # Documents that are handed out together. Memory follows this, and not the corpus.
BATCH_DOCUMENTS, BATCH_PAGES = 20, 100
READ_TOGETHER = 100
MOST_MODEL_FAULTS = 10  # In a row.
TRIES = 3

# Runs `extract_batch` on each batch, and gives the outcomes of each as they come.
Runner = Callable[[Task, Sequence[Sequence[Item]]], Generator[Sequence[Outcome], None, None]]


class ExtractionProgress(Struct, frozen=True):
    documents: int
    done: int  # With those of an earlier run, and the failed.
    failed: int


class Extracted(NamedTuple):
    name: str
    document: DocumentState | None  # None for a source that is not open.
    pages_read: int = 0
    results: Sequence[bytes] = ()  # One for each field, unless there is an error.
    error: str | None = None


class _Stored(Struct, array_like=True):
    pages_read: int
    result: bytes


class Extraction:
    """Making one checks the choice. Results are cached by document and field, so a second run does only the rest."""

    def __init__(self, catalogue_view: CatalogueView, request: ExtractionRequest, method: Method) -> None:
        self.request, self._view = request, catalogue_view
        self._cache, self._where = ExtractionCache(catalogue_view.storage.local_cache), Where.checked(request.filters)
        with catalogue_view.now() as catalogue:
            doc_ids, self._unopened = chosen(catalogue, request.docs, request.filters)
            self._doc_ids = natsorted(doc_ids, lambda doc_id: catalogue.documents[doc_id].title)
            self._task = Task(catalogue_view.storage.location, catalogue_view.embedder, self._where, method)
        if not (self._doc_ids or self._unopened):
            raise NotFoundError("nothing to extract: no document matches")
        how = (REVISION, version("pecia"), "" if request.is_for_tables else method.name, request.filters.pages)
        self._questions = {field: _digest((field, how)) for field in request.fields}
        self._errors: dict[str, str] = {}
        self._forget_removed()

    @property
    def is_done(self) -> bool:
        return not any(map(self._due, _in_runs(self._doc_ids, WAVE)))

    def run(self, runner: Runner) -> Generator[ExtractionProgress, None, None]:
        """Closing it stops the work. What was done by then is kept."""
        done = faults = 0
        for wave in _in_runs(self._doc_ids, WAVE):
            due = self._due(wave)
            done += len(wave) - len(due)
            yield ExtractionProgress(len(self._doc_ids), done, len(self._errors))
            with ExitStack() as ending:
                ending.callback(self._forget_removed)
                batches = ending.enter_context(closing(self._outcomes(due, runner)))
                for outcomes in batches:
                    done += len(outcomes)
                    for outcome in outcomes:
                        faults = faults + 1 if outcome.is_models_fault else 0
                        if faults == MOST_MODEL_FAULTS:
                            raise PeciaError(f"stopped after {faults} documents in a row, since {outcome.error}")
                    yield ExtractionProgress(len(self._doc_ids), done, len(self._errors))

    def __iter__(self) -> Iterator[Extracted]:
        """By name. A document that was removed or restricted meanwhile is left out."""
        for doc_ids in _in_runs(self._doc_ids, READ_TOGETHER):
            cached = self._cache.results(doc_ids, self._questions.values())
            for document in self._documents(doc_ids):
                found = [cached.get((document.doc_id, question)) for question in self._questions.values()]
                stored = [msgspec.msgpack.decode(one.data, type=_Stored) for one in found if one]
                error = document.inspection.error or self._errors.get(document.doc_id)
                if error or len(stored) < len(found):
                    yield Extracted(document.title, document, error=error or "it has not been extracted from")
                else:
                    pages_read = min(one.pages_read for one in stored)
                    yield Extracted(document.title, document, pages_read, [one.result for one in stored])
        for state in self._unopened:
            yield Extracted(state.source.name, None, error=state.error or "it has not been opened yet")

    def pages_of(self, document: DocumentState) -> list[PageState]:
        return [page for number, page in enumerate(document.pages, 1) if self._where.has_page(number)]

    def _outcomes(self, due: list[Item], runner: Runner) -> Generator[Sequence[Outcome], None, None]:
        """Each batch's, once they are cached. Documents that a running job has moved are tried again."""
        for tries_left in reversed(range(TRIES)):
            if not due:
                return
            items, moved = {item.document.doc_id: item for item in due}, []
            with closing(runner(self._task, list(_batches(due)))) as batches:
                for outcomes in batches:
                    moved += [one.doc_id for one in outcomes if one.is_outdated and tries_left]
                    final = [one for one in outcomes if not (one.is_outdated and tries_left)]
                    self._errors |= {one.doc_id: one.error for one in final if one.error}
                    self._cache.add(result for one in final for result in self._cached(items[one.doc_id], one))
                    yield final
            due = self._due(moved)

    def _cached(self, item: Item, outcome: Outcome) -> Iterator[CachedResult]:
        pages = self.pages_of(item.document)
        pages_read, readings = sum(page.status in ("read", "blank") for page in pages), _version(item.document)
        for field, result in zip(item.fields, outcome.results, strict=False):
            data = msgspec.msgpack.encode(_Stored(pages_read, result))
            yield CachedResult(outcome.doc_id, self._questions[field], readings, data)

    def _due(self, doc_ids: Sequence[str]) -> list[Item]:
        cached, due = self._cache.results(doc_ids, self._questions.values()), []
        for document in self._documents(doc_ids):
            readings = _version(document)
            found = {field: cached.get((document.doc_id, question)) for field, question in self._questions.items()}
            fields = [field for field, one in found.items() if not one or one.version != readings]
            if fields and not document.inspection.error:
                due.append(Item(document, fields))
        return due

    def _forget_removed(self) -> None:
        """A removal does this too, but only on its own machine, and perhaps before a result has come in."""
        with self._view.now() as catalogue:
            removed = [doc_id for doc_id, document in catalogue.documents.items() if document.removed]
        self._cache.forget(removed)

    def _documents(self, doc_ids: Sequence[str]) -> list[DocumentState]:
        with self._view.now() as catalogue:
            documents = (catalogue.documents.get(doc_id) for doc_id in doc_ids)
            return [copy_of(document) for document in documents if document and not document.removed]


def _in_runs(doc_ids: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (doc_ids[start : start + size] for start in range(0, len(doc_ids), size))


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    for item in items:
        batch.append(item)
        if len(batch) == BATCH_DOCUMENTS or sum(len(one.document.pages) for one in batch) >= BATCH_PAGES:
            yield batch
            batch = []
    if batch:
        yield batch


def _version(document: DocumentState) -> str:
    return _digest([(page.reading, page.embedded, page.due) for page in document.pages])


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:32]
