"""FAISS, behind one module. Vectors have unit length, so their inner product is their cosine."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import faiss
import numpy as np
from faiss.contrib.inspect_tools import get_invlist
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]  # By id: whether a vector may be found.
Neighbours = list[tuple[int, float]]  # Id and cosine, nearest first.

# A clustered index compares a query with this share of its vectors, and with no fewer than this many.
SCANNED_SHARE = 1 / 32
LEAST_SCANNED = 32_768
TRAINING_VECTORS_PER_CLUSTER = 40


class VectorIndex:
    """Exact search. A vector's id is its position."""

    def __init__(self, dimension: int) -> None:
        self._index: Any = faiss.IndexFlatIP(dimension)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Raises ValueError for a damaged file."""
        index = cls(1)
        try:
            index._index = faiss.deserialize_index(np.frombuffer(data, np.uint8))
        except (RuntimeError, MemoryError) as error:
            raise ValueError("not a FAISS index") from error
        return index

    def to_bytes(self) -> bytes:
        return bytes(faiss.serialize_index(self._index))

    def __len__(self) -> int:
        return int(self._index.ntotal)

    @property
    def dimension(self) -> int:
        return int(self._index.d)

    def add(self, vectors: Iterable[bytes]) -> None:
        self._index.add(np.frombuffer(b"".join(vectors), np.float32).reshape(-1, self.dimension))

    def vectors(self, start: int = 0) -> Vectors:
        """A copy of those from `start` on."""
        return np.asarray(self._index.reconstruct_n(start, len(self) - start), np.float32)

    def search(self, query: Vectors, top: int, allowed: Mask | None = None) -> Neighbours:
        return _search(self._index, query, top, faiss.SearchParameters(), allowed)


class ClusteredIndex:
    """Approximate search in a file that never changes. It is mapped, so it opens at once and processes share it."""

    def __init__(self, file: Path) -> None:
        """Raises ValueError for a damaged file."""
        self.file = file
        try:
            self._index: Any = faiss.read_index(str(file), faiss.IO_FLAG_MMAP | faiss.IO_FLAG_READ_ONLY)
        except (RuntimeError, MemoryError) as error:
            raise ValueError(f"{file} is not a FAISS index") from error

    def __len__(self) -> int:
        return int(self._index.ntotal)

    def search(self, query: Vectors, top: int, allowed: Mask | None = None) -> Neighbours:
        # A filter is cheap to test, so a narrow one probes more clusters and still meets as many vectors.
        eligible = len(self) if allowed is None else np.count_nonzero(allowed)
        share = min(1.0, max(SCANNED_SHARE * len(self), LEAST_SCANNED) / max(eligible, 1))
        parameters = faiss.SearchParametersIVF()
        parameters.nprobe = math.ceil(share * self._index.nlist)
        return _search(self._index, query, top, parameters, allowed)

    def _clusters(self) -> Iterator[tuple[Ids, NDArray[np.float16]]]:
        for cluster in range(self._index.nlist):
            ids, codes = get_invlist(self._index.invlists, cluster)
            yield ids, codes.view(np.float16)


def write_clustered(file: Path, old: ClusteredIndex | None, fresh: Vectors, alive: Mask) -> None:
    """The vectors of `old` and `fresh` that are alive. `alive` covers every id so far, and the last are `fresh`'s."""
    total, dimension = int(np.count_nonzero(alive)), fresh.shape[1]
    # Clusters are found anew each time the vectors have grown fourfold.
    kept = old is not None and old._index.nlist >= math.sqrt(total)
    if old is not None and kept:
        quantizer = faiss.clone_index(old._index.quantizer)
    else:
        quantizer = faiss.IndexFlatIP(dimension)
        quantizer.add(_centroids(old, fresh, max(1, min(2 * math.isqrt(total), total // TRAINING_VECTORS_PER_CLUSTER))))
    # Half precision loses nothing that a ranking shows, and needs no training of its own.
    index: Any = faiss.IndexIVFScalarQuantizer(
        quantizer, dimension, quantizer.ntotal, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT, False
    )
    index.is_trained = True
    # The few before the many, or else each cluster would double its memory to take them.
    first = len(alive) - len(fresh)
    index.add_with_ids(fresh[alive[first:]], first + np.flatnonzero(alive[first:]))
    for cluster, (ids, halves) in enumerate(old._clusters() if old is not None else ()):
        ids, halves = ids[alive[ids]], halves[alive[ids]]
        if kept:
            index.invlists.add_entries(cluster, len(ids), faiss.swig_ptr(ids), faiss.swig_ptr(halves.view(np.uint8)))
            index.ntotal += len(ids)
        else:
            index.add_with_ids(halves.astype(np.float32), ids)
    try:
        faiss.write_index(index, str(file))
    except RuntimeError as error:
        raise OSError(f"cannot write {file}") from error


def _centroids(old: ClusteredIndex | None, fresh: Vectors, count: int) -> Vectors:
    random = np.random.default_rng(0)
    share = count * TRAINING_VECTORS_PER_CLUSTER / (len(fresh) + (len(old) if old is not None else 0))
    sample = [fresh[random.permutation(len(fresh))[: math.ceil(share * len(fresh))]]]
    for _, halves in old._clusters() if old is not None else ():
        sample.append(halves[random.random(len(halves)) < share].astype(np.float32))
    # Not faiss.Kmeans: beside PyMuPDF, SWIG hands it that library's wrapper of a vector, and it fails.
    means: Any = faiss.Clustering(fresh.shape[1], count)
    means.niter, means.spherical, means.min_points_per_centroid = 10, True, 1
    centroids = faiss.IndexFlatIP(fresh.shape[1])
    means.train(np.concatenate(sample), centroids)
    return np.asarray(centroids.reconstruct_n(0, count), np.float32)


def _search(index: Any, query: Vectors, top: int, parameters: Any, allowed: Mask | None = None) -> Neighbours:
    if allowed is not None:
        # FAISS holds only pointers to these two, so they need names until the search is over.
        bits = np.packbits(allowed, bitorder="little")
        parameters.sel = selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))  # noqa: F841
    scores, ids = index.search(query.reshape(1, -1), top, params=parameters)
    return [(id_, score) for id_, score in zip(ids[0].tolist(), scores[0].tolist(), strict=True) if id_ >= 0]
