import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cluster.errors import UsageError
from cluster.settings import EmbedderSettings
from jobs.maintenance.reindex import reindex
from pipelines.corpus import Corpus
from pipelines.search import embedder
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage
from pipelines.store.repair.verify import check_corpus
from tests.questions import NO_RERANKER, make_archive, places

SMALL = EmbedderSettings(model=str(Path(__file__).resolve().parent), revision=None, query_prefix="", passage_prefix="")


class Killed(BaseException):
    pass


class SmallNetwork:
    def run(self, texts):
        return np.array([np.random.default_rng(zlib.crc32(text.encode())).random(8, np.float32) for text in texts])


@pytest.fixture
def storage(tmp_path, monkeypatch):
    real = embedder.load_network
    monkeypatch.setattr(embedder, "load_network", lambda *a: SmallNetwork() if SMALL.model in a else real(*a))
    return Storage(make_archive(tmp_path))


def run(storage, settings=SMALL):
    return reindex(storage, settings, False, lambda done, due: None)


def check(storage, corpus):
    assert corpus_embedder(storage) == SMALL
    assert [len(vector) for vector in pd.read_parquet(f"{storage.location}/chunks").vector] == [8] * 7
    assert check_corpus(storage) == []
    for doc, pages in ((None, 7), ("log.pdf", 3)):
        result = corpus.search("xylophone", doc)  # Only vectors find anything.
        assert (len(result.hits), result.coverage.complete) == (pages, True)


def test_an_open_corpus_follows_the_change_and_a_second_run_does_nothing(storage):
    corpus = Corpus(storage.location, NO_RERANKER)
    corpus.warm()
    corpus.search("bell", "log.pdf")
    assert run(storage) == 7
    check(storage, corpus)
    assert run(storage) == 0


@pytest.mark.parametrize("writes", range(9))
def test_killed_at_any_write_it_leaves_a_searchable_corpus_and_can_go_on(storage, monkeypatch, writes):
    corpus, real, left = Corpus(storage.location, NO_RERANKER), Storage.writing, iter(range(writes))

    def writing(self, key):
        if next(left, None) is None:
            raise Killed
        return real(self, key)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Storage, "writing", writing)
        run(storage)
    for doc in (None, "log.pdf"):
        assert places(corpus.search("fog clockwork", doc))[0] == ("lights/log.pdf", 1)
    run(storage)
    check(storage, corpus)


def test_a_model_that_does_not_load_changes_nothing(storage):
    with pytest.raises(UsageError, match="does not exist"):
        run(storage, SMALL.model_copy(update={"model": f"{storage.location}/missing"}))
    assert Corpus(storage.location).status().coverage.complete
