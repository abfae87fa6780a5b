"""Vector search over passages. Recent vectors are searched exactly, and the rest through clusters on disk."""

import heapq
import secrets
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from msgspec import Struct

from pipelines.search.filters import BLOCK_TYPES, Where
from pipelines.search.index.passages import Place, StoredPage
from pipelines.store.tables.faiss_index import ClusteredIndex, Mask, VectorIndex, Vectors, write_clustered

# Recent vectors join the clusters, in the background, when they are this many and this share of all.
LEAST_RECENT = 16_384
RECENT_SHARE = 1 / 32
# With this many, adding waits for that, which bounds the memory of indexing a large corpus.
MOST_RECENT = 131_072

# What is known of each vector, by id. Ids are never reused.
_ROW = np.dtype([("doc", "u4"), ("page", "u4"), ("position", "u2"), ("types", "u2"), ("confidence", "f4")])


class SavedVectors(Struct, frozen=True):
    doc_ids: list[str] = []
    rows: bytes = b""
    alive: bytes = b""
    clustered: str | None = None  # The name of its file.
    recent: bytes = b""


class NearestIndex:
    """With no folder, all vectors stay in memory and every search is exact."""

    def __init__(self, folder: Path | None = None, saved: SavedVectors | None = None) -> None:
        saved = saved or SavedVectors()
        self._folder = folder
        self._doc_ids = list(saved.doc_ids)
        self._numbers = {doc_id: number for number, doc_id in enumerate(self._doc_ids)}
        self._rows, self._alive = bytearray(saved.rows), bytearray(saved.alive)
        self._clustered = ClusteredIndex(folder / saved.clustered) if folder and saved.clustered else None
        self._recent = VectorIndex.from_bytes(saved.recent) if saved.recent else VectorIndex(1)
        self._saved_name = saved.clustered  # That file must stay until something newer is saved.
        self._merging: Future[tuple[Path, int]] | None = None

    def add(self, doc_id: str, page: StoredPage, confidence: float) -> None:
        if page.vectors is None or not page.chunks:
            return
        if not self._alive:
            self._recent = VectorIndex(page.vectors.shape[1])
        if page.vectors.shape[1] != self._recent.dimension:
            raise ValueError("the corpus has vectors of two embedders")
        if doc_id not in self._numbers:
            self._numbers[doc_id] = len(self._doc_ids)
            self._doc_ids.append(doc_id)
        number = self._numbers[doc_id]
        rows = [(number, page.number, n, _bits(chunk.types), confidence) for n, chunk in enumerate(page.chunks)]
        self._rows += np.array(rows, _ROW).tobytes()
        self._alive += b"\1" * len(rows)
        self._recent.add([page.vectors.tobytes()])
        if len(self._recent) >= MOST_RECENT:
            self.merge(wait=True)

    def remove(self, doc_id: str, pages: Collection[int]) -> None:
        if pages and doc_id in self._numbers:
            rows = np.frombuffer(self._rows, _ROW)
            ids = np.flatnonzero(rows["doc"] == self._numbers[doc_id])
            np.frombuffer(self._alive, np.bool_)[ids[np.isin(rows["page"][ids], list(pages))]] = False

    def search(self, vector: Vectors, where: Where, top: int) -> dict[Place, float]:
        """Cosines, nearest first."""
        if len(vector) != self._recent.dimension:
            return {}
        allowed, first = self._allowed(where), len(self._alive) - len(self._recent)
        recent = self._recent.search(vector, top, None if allowed is None else allowed[first:])
        found = [(first + id_, score) for id_, score in recent]
        found += self._clustered.search(vector, top, allowed) if self._clustered is not None else []
        best = heapq.nlargest(top, found, key=lambda pair: pair[1])
        rows = np.frombuffer(self._rows, _ROW)[[id_ for id_, _ in best]].tolist()
        return {
            Place(self._doc_ids[doc], page, position): score
            for (doc, page, position, *_), (_, score) in zip(rows, best, strict=True)
        }

    def merge(self, wait: bool = False) -> bool:
        """Moves recent vectors into the clusters if they are many. True if the clusters' file is now another."""
        due = len(self._recent) >= max(LEAST_RECENT, min(RECENT_SHARE * len(self._alive), MOST_RECENT))
        if due and self._folder and not self._merging:
            pool = ThreadPoolExecutor(1, "merge-vectors")
            file, alive = self._folder / f"{secrets.token_hex(8)}.faiss", np.frombuffer(bytes(self._alive), np.bool_)
            self._merging = pool.submit(_merged, file, self._clustered, self._recent.vectors(), alive)
            pool.shutdown(wait=False)
        return self.finish_merge() if wait or (self._merging and self._merging.done()) else False

    def finish_merge(self) -> bool:
        if not (merging := self._merging):
            return False
        self._merging = None
        file, count = merging.result()
        later = self._recent.vectors(count - (len(self._alive) - len(self._recent)))
        old, self._clustered = self._clustered, ClusteredIndex(file)
        self._recent = VectorIndex(self._recent.dimension)
        self._recent.add([later.tobytes()])
        if old is not None and old.file.name != self._saved_name:
            old.file.unlink(missing_ok=True)
        return True

    def saved(self) -> SavedVectors:
        name = self._saved_name = self._clustered.file.name if self._clustered is not None else None
        return SavedVectors(list(self._doc_ids), bytes(self._rows), bytes(self._alive), name, self._recent.to_bytes())

    def _allowed(self, where: Where) -> Mask | None:
        if where == Where() and 0 not in self._alive:
            return None
        rows, allowed = np.frombuffer(self._rows, _ROW), np.frombuffer(self._alive, np.bool_).copy()
        if where.doc_ids is not None:
            allowed &= np.isin(rows["doc"], [self._numbers[one] for one in where.doc_ids if one in self._numbers])
        if where.pages:
            allowed &= np.any([(rows["page"] >= one.start) & (rows["page"] < one.stop) for one in where.pages], axis=0)
        if where.types:
            allowed &= rows["types"] & _bits(where.types) != 0
        if where.min_confidence:
            allowed &= rows["confidence"] >= np.float32(where.min_confidence)
        return allowed


def _merged(file: Path, old: ClusteredIndex | None, recent: Vectors, alive: Mask) -> tuple[Path, int]:
    write_clustered(file, old, recent, alive)
    return file, len(alive)


def _bits(types: Collection[str]) -> int:
    return sum(1 << number for number, kind in enumerate(BLOCK_TYPES) if kind in types)
