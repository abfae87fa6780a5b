"""Keyword and vector search over some documents, kept in step with their state."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, field

from pipelines.reading import Chunk
from pipelines.search.chunks import chunks_of
from pipelines.search.keywords import KeywordIndex, Passage
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState
from pipelines.store.vectors import VectorIndex, Vectors

# Reciprocal rank fusion: the larger this is, the less a first place in one list outweighs agreement between both.
FUSION_DAMPING = 20
LEAST_CANDIDATES = 50


@dataclass
class _Indexed:
    readings: dict[int, int] = field(default_factory=dict)  # By page, as is the next.
    embedded: dict[int, int] = field(default_factory=dict)
    chunks: list[Chunk] = field(default_factory=list)  # In the order of the vectors.
    vectors: VectorIndex | None = None


class PassageIndex:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        self._keywords = KeywordIndex()
        self._documents: dict[str, _Indexed] = defaultdict(_Indexed)

    def update(self, document: DocumentState) -> None:
        indexed = self._documents[document.doc_id]
        pages = list(enumerate(document.pages, 1))
        embedded = {number: page.reading for number, page in pages if page.embedded}
        if not indexed.embedded.items() <= embedded.items():  # FAISS ids are positions, so a replaced page starts over.
            indexed.embedded, indexed.chunks, indexed.vectors = {}, [], None
        chunks = self._add_vectors(document, indexed, [page for page in embedded if page not in indexed.embedded])

        read = {number: page.reading for number, page in pages if page.status == "read"}
        fresh = [page for page, reading in read.items() if indexed.readings.get(page) != reading]
        for reading in self._contents.readings(document, [page for page in fresh if page not in chunks]):
            chunks[reading.page] = chunks_of(reading)
        for page in (*fresh, *indexed.readings.keys() - read.keys()):
            self._keywords.set_page(document.doc_id, page, chunks.get(page, ()))
        indexed.readings = read

    def drop(self, doc_id: str) -> None:
        for page in self._documents.pop(doc_id, _Indexed()).readings:
            self._keywords.set_page(doc_id, page, ())

    def search(self, question: str, vector: Vectors | None, top: int) -> list[tuple[Passage, float]]:
        """Scores run from 0 to 1, which is first place by keyword and by vector alike."""
        depth = max(top, LEAST_CANDIDATES)
        scores: dict[Passage, float] = defaultdict(float)
        for ranking in (self._keywords.search(question, depth), [] if vector is None else self._nearest(vector, depth)):
            for rank, passage in enumerate(dict.fromkeys(ranking)):
                scores[passage] += FUSION_DAMPING / (FUSION_DAMPING + rank) / 2
        return heapq.nlargest(top, scores.items(), key=lambda scored: scored[1])

    def _add_vectors(
        self, document: DocumentState, indexed: _Indexed, pages: list[int]
    ) -> dict[int, tuple[Chunk, ...]]:
        passages = dict(zip(pages, self._contents.passages(document, pages), strict=True))
        for page, (chunks, vectors) in ((page, (one.chunks, one.vectors)) for page, one in passages.items()):
            if vectors:
                indexed.vectors = indexed.vectors or VectorIndex(len(vectors[0]) // 4)
                indexed.vectors.add(vectors)
            indexed.chunks += chunks
            indexed.embedded[page] = document.pages[page - 1].reading
        return {page: one.chunks for page, one in passages.items()}

    def _nearest(self, vector: Vectors, top: int) -> list[Passage]:
        scored = (
            (score, Passage(doc_id, indexed.chunks[position]))
            for doc_id, indexed in self._documents.items()
            for position, score in (indexed.vectors.search(vector, top) if indexed.vectors else ())
        )
        return [passage for _, passage in heapq.nlargest(top, scored, key=lambda pair: pair[0])]
