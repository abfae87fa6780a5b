"""FAISS, behind one module. Vectors have unit length, so their inner product is their cosine."""

from collections.abc import Iterable
from typing import Self

import faiss
import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


class VectorIndex:
    """Exact search. A vector's id is its position."""

    def __init__(self, dimension: int) -> None:
        self._index: faiss.Index = faiss.IndexFlatIP(dimension)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError for a damaged file."""
        index = cls(1)
        try:
            index._index = faiss.deserialize_index(np.frombuffer(data, np.uint8))
        except RuntimeError as error:
            raise ValueError("not a FAISS index") from error
        return index

    def to_bytes(self) -> bytes:
        return bytes(faiss.serialize_index(self._index))

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def add(self, vectors: Iterable[bytes]) -> None:
        self._index.add(np.frombuffer(b"".join(vectors), np.float32).reshape(-1, self._index.d))

    def search(self, query: Vectors, top: int) -> list[tuple[int, float]]:
        scores, ids = self._index.search(query.reshape(1, -1), top)
        return [(int(id_), float(score)) for id_, score in zip(ids[0], scores[0], strict=True) if id_ >= 0]
