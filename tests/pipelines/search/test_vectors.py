import numpy as np
import pytest

from jobs.benchmarks.vectors import Workload
from pipelines.model.reading import Chunk
from pipelines.search.filters import Where
from pipelines.search.index import vectors
from pipelines.search.index.passages import StoredPage
from pipelines.search.index.vectors import NearestIndex
from pipelines.store.tables import faiss_index

WORKLOAD = Workload(documents=150, chunks_per_document=40, dimension=32, queries=30)
DOC = f"{7:064x}"


def fill(index):
    for doc_id, rows in WORKLOAD.corpus():
        for page, part in enumerate(np.split(rows, 10), 1):
            index.add(doc_id, StoredPage(page, [Chunk(page, "", "", ())] * len(part), part), 1.0)
        index.remove(doc_id, [3])
        index.merge()
    index.finish_merge()
    return index


@pytest.fixture(scope="module")
def exact():
    return fill(NearestIndex())


@pytest.fixture
def clustered(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "LEAST_RECENT", 300)
    monkeypatch.setattr(vectors, "MOST_RECENT", 900)
    monkeypatch.setattr(faiss_index, "LEAST_SCANNED", 2000)
    return fill(NearestIndex(tmp_path))


def recall(index, exact, where):
    pairs = [(index.search(query, where, 10), exact.search(query, where, 10)) for query in WORKLOAD.questions()]
    return np.mean([len(got.keys() & due.keys()) / len(due) for got, due in pairs])


def test_clusters_that_grow_in_the_background_find_what_exact_search_does(clustered, exact, tmp_path):
    assert recall(clustered, exact, Where()) >= 0.95
    assert [file.name for file in tmp_path.iterdir()] == [clustered.saved().clustered]
    assert recall(NearestIndex(tmp_path, clustered.saved()), clustered, Where()) == 1


def test_a_narrow_filter_loses_nothing_and_removed_pages_stay_away(clustered, exact):
    where = Where(frozenset([DOC]), (range(2, 6),))
    assert recall(clustered, exact, where) >= 0.99
    clustered.remove(DOC, [4])
    assert {place[:2] for place in clustered.search(WORKLOAD.questions()[0], where, 50)} == {(DOC, 2), (DOC, 5)}
