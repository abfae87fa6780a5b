"""Vector search over a large made-up corpus: the merged index, against each document's own index in turn."""

import heapq
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np

from pipelines.model.reading import Chunk
from pipelines.search.filters import Where
from pipelines.search.index.passages import Place, StoredPage
from pipelines.search.index.vectors import NearestIndex
from pipelines.search.ranking import DEPTH
from pipelines.store.tables.faiss_index import VectorIndex, Vectors

TOP = 10
CHUNKS_PER_PAGE = 4
SUBJECTS = 50
TOPICS = 5000
TOPICS_PER_DOCUMENT = 5


@dataclass(frozen=True)
class Workload:
    """A vector is its subject, its topic within that subject and noise, in equal parts, so clusters overlap."""

    documents: int
    chunks_per_document: int
    dimension: int
    queries: int

    def corpus(self) -> Iterator[tuple[str, Vectors]]:
        random, topics = np.random.default_rng(1), self._topics()
        for number in range(self.documents):
            own = random.integers(TOPICS, size=TOPICS_PER_DOCUMENT)
            yield f"{number:064x}", _near(topics[random.choice(own, self.chunks_per_document)], random)

    def questions(self) -> Vectors:
        random = np.random.default_rng(2)
        return _near(self._topics()[random.integers(TOPICS, size=self.queries)], random)

    def _topics(self) -> Vectors:
        random = np.random.default_rng(0)
        subjects = random.standard_normal((SUBJECTS, self.dimension), np.float32)
        return subjects[np.arange(TOPICS) % SUBJECTS] + random.standard_normal((TOPICS, self.dimension), np.float32)


@dataclass(frozen=True)
class Trial:
    found: list[list[Place]]
    build_s: float
    query_ms: float  # The median.
    peak_memory_gb: float


def run(
    documents: int = 10_000,
    chunks_per_document: int = 100,
    dimension: int = 384,
    queries: int = 100,
) -> dict[str, Any]:
    workload = Workload(documents, chunks_per_document, dimension, queries)
    # Each in a new process, so that its peak memory is its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        merged = pool.submit(_merged, workload).result()
        exact = pool.submit(_one_by_one, workload).result()
    recall = mean(len({*got} & {*due}) / len(due) for got, due in zip(merged.found, exact.found, strict=True))
    return asdict(workload) | {
        "chunks": documents * chunks_per_document,
        "merged_build_s": round(merged.build_s, 1),
        "merged_query_ms": round(merged.query_ms, 2),
        "one_by_one_query_ms": round(exact.query_ms, 2),
        "speedup": round(exact.query_ms / merged.query_ms, 1),
        f"recall_at_{TOP}": round(recall, 3),
        "merged_peak_memory_gb": round(merged.peak_memory_gb, 2),
    }


def _merged(workload: Workload) -> Trial:
    started = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="pecia-benchmark-") as folder:
        index = NearestIndex(Path(folder))
        for doc_id, vectors in workload.corpus():
            for page, start in enumerate(range(0, len(vectors), CHUNKS_PER_PAGE), 1):
                rows = vectors[start : start + CHUNKS_PER_PAGE]
                index.add(doc_id, StoredPage(page, [Chunk(page, "", "", ())] * len(rows), rows), 1.0)
        index.merge(wait=True)
        return _timed(workload, started, lambda query: list(index.search(query, Where(), DEPTH))[:TOP])


def _one_by_one(workload: Workload) -> Trial:
    started = time.perf_counter()
    indexes = {}
    for doc_id, vectors in workload.corpus():
        indexes[doc_id] = VectorIndex(workload.dimension)
        indexes[doc_id].add([vectors.tobytes()])

    def search(query: Vectors) -> list[Place]:
        found = ((score, doc_id, id_) for doc_id, index in indexes.items() for id_, score in index.search(query, TOP))
        best = heapq.nlargest(TOP, found)
        return [Place(doc_id, id_ // CHUNKS_PER_PAGE + 1, id_ % CHUNKS_PER_PAGE) for _, doc_id, id_ in best]

    return _timed(workload, started, search)


def _timed(workload: Workload, started: float, search: Callable[[Vectors], list[Place]]) -> Trial:
    build_s, found, times_s = time.perf_counter() - started, [], []
    for query in workload.questions():
        started = time.perf_counter()
        found.append(search(query))
        times_s.append(time.perf_counter() - started)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Trial(found, build_s, 1000 * median(times_s), peak_bytes / 1e9)


def _near(centres: Vectors, random: np.random.Generator) -> Vectors:
    vectors = centres + random.standard_normal(centres.shape, np.float32)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)
