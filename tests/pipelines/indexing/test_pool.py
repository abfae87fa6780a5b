"""The pool and its queue, with a real indexer in this process in place of its actor."""

import asyncio
import os
import pickle

from pipelines.indexing.pool import IndexerPool
from pipelines.indexing.queue import IndexQueue
from pipelines.storage.storage import Storage
from pipelines.store.committer import GroupCommitter
from pipelines.store.repair.verify import check_corpus
from tests.corpora import add_document, open_writer, read_page
from tests.flow import InProcessIndexer


def work_off(writer, queue, *workers):
    async def until_idle():
        committer = GroupCommitter(writer)
        running = asyncio.create_task(IndexerPool(committer, queue, lambda: True).run(workers))
        async with asyncio.timeout(60):
            while not queue.idle:
                await committer.changed.wait()
        running.cancel()

    asyncio.run(until_idle())


def test_a_damaged_document_stops_only_itself_and_only_until_it_is_repaired(tmp_path):
    with open_writer(tmp_path) as writer:
        queue, worker, documents = IndexQueue(writer.catalogue), InProcessIndexer(tmp_path), writer.catalogue.documents
        damaged = add_document(writer, "a.pdf", 2)
        for page in (1, 2):
            read_page(writer, damaged, page, f"page {page}")
        work_off(writer, queue, worker)
        os.truncate(tmp_path / f"chunks/{damaged}.parquet", 100)
        read_page(writer, damaged, 1, "corrected")
        other = add_document(writer, "b.pdf", 1)
        read_page(writer, other, 1, "unrelated")
        work_off(writer, queue, worker)
        assert (documents[damaged].sealed, documents[other].sealed) == (False, True)
        assert queue.damage_in({other}) is None
        assert "pecia verify --repair" in str(queue.damage_in({damaged, other}))

        check_corpus(Storage(tmp_path), commit=writer.commit)
        work_off(writer, queue, worker)
        assert (documents[damaged].sealed, queue.damage_in({damaged})) == (True, None)


def test_embedding_a_page_sends_no_more_for_a_long_document_than_for_a_short_one(tmp_path):
    with open_writer(tmp_path) as writer:
        worker = InProcessIndexer(tmp_path)
        for pages in (2, 5000):
            read_page(writer, add_document(writer, f"{pages}.pdf", pages), 1, "the first page")
            work_off(writer, IndexQueue(writer.catalogue), worker)
    short, long = map(len, worker.sent)
    assert long < short + 20


def test_a_second_indexer_is_not_started_for_a_trickle_and_shares_a_backlog(tmp_path):
    first, second = InProcessIndexer(tmp_path), InProcessIndexer(tmp_path)
    with open_writer(tmp_path) as writer:
        for pages, is_shared in ((3, False), (20, True)):
            doc_id = add_document(writer, f"{pages}.pdf", pages)
            for page in range(1, pages + 1):
                read_page(writer, doc_id, page, f"page {page}")
            work_off(writer, IndexQueue(writer.catalogue), first, second)
            assert (writer.catalogue.documents[doc_id].sealed, bool(second.sent)) == (True, is_shared)
    assert sum(len(task.pages) for sent in first.sent + second.sent for task in pickle.loads(sent)) == 23
