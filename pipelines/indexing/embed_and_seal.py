"""An indexer's work on one corpus, in whatever process it runs."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from pipelines.indexing.tasks import IndexOutcome, IndexTask
from pipelines.model.reading import Passages
from pipelines.search.chunks import searchable_text
from pipelines.search.embedder import Embedder
from pipelines.search.index.passages import chunks_by_page
from pipelines.storage.errors import OutdatedError
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, embedded_entry
from pipelines.store.sealing import seal
from pipelines.store.state import DocumentState, PageState


class Indexer:
    def __init__(self, storage: Storage, use_gpu: bool = False) -> None:
        self._contents, self._use_gpu = Contents(storage), use_gpu

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(corpus_embedder(self._contents.storage), self._use_gpu)

    def index(self, tasks: Sequence[IndexTask]) -> list[IndexOutcome]:
        outcomes: list[IndexOutcome] = []
        for task in tasks:
            try:
                outcomes.append([self.seal(task.to_seal)] if task.to_seal else self.embed(task.doc_id, task.pages))
            except OutdatedError as error:  # It concerns this document alone.
                outcomes.append(error)
        return outcomes

    def embed(self, doc_id: str, pages: Mapping[int, PageState]) -> list[Entry]:
        chunks = chunks_by_page(self._contents, doc_id, pages)
        vectors = iter(self.embedder.passages([searchable_text(chunk) for page in chunks.values() for chunk in page]))
        entries = []
        for page, theirs in chunks.items():
            passages = Passages(theirs, tuple(next(vectors).tobytes() for _ in theirs))
            entries.append(embedded_entry(doc_id, page, pages[page].reading, passages))
        return entries

    def seal(self, document: DocumentState) -> Entry:
        # A removed document's files are only deleted, which needs no model.
        return seal(self._contents, document, 0 if document.removed else self.embedder.dimension)
