"""The pool, with a real indexer in this process in place of its actor."""

import asyncio
import os
import pickle

from pipelines.flow.indexer_actors import _outcome
from pipelines.indexing.embed_and_seal import Indexing
from pipelines.indexing.pool import IndexerPool
from pipelines.storage.storage import Storage
from pipelines.store.repair.verify import check_corpus
from tests.corpora import add_document, open_writer, read_page


class InProcess:
    def __init__(self, folder):
        self._indexing, self.sent = Indexing(Storage(folder)), []

    async def index(self, work):
        self.sent.append(pickle.dumps(work))
        return [_outcome(self._indexing, task) for task in pickle.loads(self.sent[-1])]

    def close(self):
        pass


def pool_of(writer, worker):
    async def commit(entries):
        return writer.commit(entries)

    return IndexerPool(writer.catalogue, commit, lambda: True, [worker])


def work_off(pool):
    async def until_idle():
        running = asyncio.create_task(pool.run())
        while not pool.idle:
            await asyncio.wait([running], timeout=0.05)
            assert not running.done(), running.exception()
        running.cancel()

    asyncio.run(until_idle())


def test_a_damaged_document_stops_only_itself_and_only_until_it_is_repaired(tmp_path):
    with open_writer(tmp_path) as writer:
        pool, documents = pool_of(writer, InProcess(tmp_path)), writer.catalogue.documents
        damaged = add_document(writer, "a.pdf", 2)
        for page in (1, 2):
            read_page(writer, damaged, page, f"page {page}")
        work_off(pool)
        os.truncate(tmp_path / f"chunks/{damaged}.parquet", 100)
        read_page(writer, damaged, 1, "corrected")
        other = add_document(writer, "b.pdf", 1)
        read_page(writer, other, 1, "unrelated")
        work_off(pool)
        assert (documents[damaged].sealed, documents[other].sealed) == (False, True)
        assert pool.damage_in({other}) is None
        assert "pecia verify --repair" in str(pool.damage_in({damaged, other}))

        check_corpus(Storage(tmp_path), commit=writer.commit)
        work_off(pool)
        assert (documents[damaged].sealed, pool.damage_in({damaged})) == (True, None)


def test_embedding_a_page_sends_no_more_for_a_long_document_than_for_a_short_one(tmp_path):
    with open_writer(tmp_path) as writer:
        worker = InProcess(tmp_path)
        for pages in (2, 5000):
            read_page(writer, add_document(writer, f"{pages}.pdf", pages), 1, "the first page")
            work_off(pool_of(writer, worker))
    short, long = map(len, worker.sent)
    assert long < short + 20
