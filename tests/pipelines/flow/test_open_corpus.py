"""The writer's sessions on a real corpus, with an indexer in this process."""

import asyncio
import threading

import pytest

from pipelines.flow.open_corpus import OpenCorpus
from pipelines.model.page import PageFacts
from pipelines.model.reading import Reading
from pipelines.storage.errors import StoreError
from pipelines.storage.storage import Storage
from pipelines.store.events import Attempted, Entry, read_entry
from pipelines.store.follower import Follower
from pipelines.store.journal import Journal
from tests.corpora import TEXT_ROUTE, add_document, content_of, open_writer
from tests.flow import InProcessIndexer, in_event_loop


@pytest.fixture
def doc_id(tmp_path):
    with open_writer(tmp_path) as writer:
        return add_document(writer, "a.pdf", 1)


def opened(folder):
    return OpenCorpus(Storage(folder), 0.85, True, lambda _: [InProcessIndexer(folder)])


def stored(folder, doc_id):
    return Follower(Storage(folder)).catalogue.documents[doc_id]


@in_event_loop
async def test_it_lets_go_of_the_lock_once_all_is_sealed_and_loads_again_only_after_anothers_write(tmp_path, doc_id):
    async def catalogue():
        async with corpus.session() as session:
            return await session.committer.catalogue()

    corpus, reading = opened(tmp_path), Reading(1, "text", TEXT_ROUTE, content_of("Coal."), PageFacts(1, 1))
    first = await catalogue()
    async with corpus.session() as session:
        await session.committer.commit([read_entry(doc_id, reading, replaces=0)])
    (await asyncio.to_thread(Storage(tmp_path).lock, 60)).release()
    assert stored(tmp_path, doc_id).sealed
    assert await catalogue() is first

    with await asyncio.to_thread(open_writer, tmp_path) as other:
        new = add_document(other, "b.pdf", 1)
    assert new in (await catalogue()).documents


@in_event_loop
async def test_slow_storage_blocks_no_other_task_and_shows_none_what_is_not_durable(tmp_path, doc_id, monkeypatch):
    append, writing, may_write = Journal.append, threading.Event(), threading.Event()
    monkeypatch.setattr(Journal, "append", lambda *arguments: (writing.set(), may_write.wait(60), append(*arguments)))
    async with opened(tmp_path).session() as session:
        commits = [asyncio.create_task(session.committer.commit([Entry(Attempted(doc_id, 1))]))]
        await asyncio.to_thread(writing.wait, 60)
        commits += [asyncio.create_task(session.committer.commit([Entry(Attempted(doc_id, n))])) for n in (1, 2, 1)]
        look = asyncio.create_task(session.committer.catalogue())
        assert not (await asyncio.wait([*commits, look], timeout=0.1))[0]
        may_write.set()
        assert await asyncio.gather(*commits) == [[True], [True], [False], [True]]
    assert stored(tmp_path, doc_id).pages[0].attempts == 3
    assert len(Journal(Storage(tmp_path)).segments()) == 2


@in_event_loop
async def test_a_failed_commit_fails_its_session_alone_and_leaves_no_trace(tmp_path, doc_id, monkeypatch):
    def full(*_):
        raise StoreError("the disk is full")

    corpus = opened(tmp_path)
    async with corpus.session() as failed:
        with monkeypatch.context() as patch, pytest.raises(StoreError, match="full"):
            patch.setattr(Journal, "append", full)
            await failed.committer.commit([Entry(Attempted(doc_id, 1))])
        async with corpus.session() as session:
            assert (await session.committer.catalogue()).documents[doc_id].pages[0].attempts == 0
        with pytest.raises(StoreError, match="full"):
            await failed.committer.catalogue()
