"""The work that follows a commit: embedding pages, and sealing a document once all of it is there."""

from collections.abc import Mapping

from pipelines.model.reading import Passages
from pipelines.search.chunks import chunks_of, searchable_text
from pipelines.search.embedder import Embedder
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, embedded_entry
from pipelines.store.sealing import seal
from pipelines.store.state import DocumentState, PageState


class Indexing:
    def __init__(self, storage: Storage, use_gpu: bool = False) -> None:
        self._contents = Contents(storage)
        self._embedder = Embedder(corpus_embedder(storage), use_gpu)

    def embed(self, doc_id: str, pages: Mapping[int, PageState]) -> list[Entry]:
        readings = self._contents.readings_at(doc_id, pages)
        chunks = [chunks_of(reading) for reading in readings]
        vectors = iter(self._embedder.passages([searchable_text(chunk) for page in chunks for chunk in page]))
        passages = [Passages(page, tuple(next(vectors).tobytes() for _ in page)) for page in chunks]
        return [
            embedded_entry(doc_id, reading.page, reading.id, one)
            for reading, one in zip(readings, passages, strict=True)
        ]

    def seal(self, document: DocumentState) -> Entry:
        return seal(self._contents, document, self._embedder.dimension)
