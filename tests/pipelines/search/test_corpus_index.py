import shutil
import signal
import subprocess
import sys
import threading

import pytest

from pipelines.corpus import Corpus
from pipelines.search.index import cache_slots, passage_index, vectors
from pipelines.search.index.rebuild import Rebuild
from pipelines.storage.errors import OutdatedError
from pipelines.storage.storage import Storage
from pipelines.store.events import Entry, Removed
from pipelines.store.follower import Follower
from tests.corpora import open_writer, read_page
from tests.questions import NO_RERANKER, add_read, finish, make_archive, places

FEVER = ("lights/log.pdf", 3)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return make_archive(tmp_path_factory.mktemp("archive"))


@pytest.fixture
def folder(original, tmp_path, monkeypatch):
    """A corpus whose cache is filled, with its vectors in clusters."""
    monkeypatch.setattr(vectors, "LEAST_RECENT", 4)
    folder = shutil.copytree(original, tmp_path / "corpus")
    with Corpus(folder, NO_RERANKER) as corpus:
        corpus.warm()
    return folder


@pytest.fixture
def fetched(monkeypatch):
    """The pages that are taken from the store from now on."""
    pages, fetch = [], passage_index.stored_pages

    def counting(contents, document, numbers):
        pages.extend((document.title, number) for number in numbers)
        return fetch(contents, document, numbers)

    monkeypatch.setattr(passage_index, "stored_pages", counting)
    return pages


def check(corpus):
    assert places(corpus.search("doctor illness"))[0] == FEVER
    assert corpus.search_all("bell").total == 3


def slots_of(folder):
    return [path for path in (folder / "cache" / "search").iterdir() if path.is_dir()]


def test_a_restart_indexes_only_what_is_new(folder, fetched):
    with open_writer(folder) as writer:
        add_read(writer, "new.pdf", ["Gulls nested."])
    with Corpus(folder, NO_RERANKER) as corpus:
        check(corpus)
        assert places(corpus.search("gulls"))[0] == ("new.pdf", 1)
    assert fetched == [("new.pdf", 1)]
    assert len(slots_of(folder)) == 1


def test_a_copy_of_the_corpus_keeps_its_indexes(folder, fetched, tmp_path):
    check(Corpus(shutil.copytree(folder, tmp_path / "copy", copy_function=shutil.copyfile), NO_RERANKER))
    assert fetched == []


@pytest.mark.parametrize("pattern", ["state.msgpack", "*.faiss", "meta.json", "*.idx", "*.store"])
@pytest.mark.parametrize("harm", ["delete", "truncate", "overwrite"])
def test_damaged_indexes_are_rebuilt(folder, fetched, pattern, harm):
    for file in slots_of(folder)[0].rglob(pattern):
        data = file.read_bytes()
        third = len(data) // 3
        file.write_bytes(data[:third] + (b"" if harm == "truncate" else b"\xaa" * third + data[2 * third :]))
        if harm == "delete":
            file.unlink()
    with Corpus(folder, NO_RERANKER) as corpus:
        check(corpus)
    assert len(fetched) == 7


def test_the_cache_may_be_deleted_under_a_running_process(folder):
    with Corpus(folder, NO_RERANKER) as corpus, open_writer(folder) as writer:
        check(corpus)
        shutil.rmtree(folder / "cache")
        add_read(writer, "new.pdf", ["Gulls nested."])
        assert places(corpus.search("gulls"))[0] == ("new.pdf", 1)
        check(corpus)
    assert len(slots_of(folder)) == 1


def test_several_openers_each_keep_up_without_harming_the_others(folder, fetched):
    corpora = [Corpus(folder, NO_RERANKER) for _ in range(3)]
    for corpus in corpora:
        check(corpus)
    assert (len(slots_of(folder)), fetched) == (3, [])
    with open_writer(folder) as writer:
        for number, leaving in enumerate(list(corpora), 1):
            finish(writer, folder, add_read(writer, f"{number}.pdf", ["Gulls nested."]))
            assert {corpus.search_all("gulls").total for corpus in corpora} == {number}
            leaving.close()
            corpora.remove(leaving)
    assert len(slots_of(folder)) == 1


def test_what_a_killed_process_indexed_after_its_last_save_is_not_doubled(folder):
    script = """
import os, signal, sys
from pathlib import Path
from pipelines.corpus import Corpus
from pipelines.store.events import Entry, Removed
from tests.corpora import open_writer
from tests.questions import add_read
corpus = Corpus(sys.argv[1])
corpus.search_all("gulls")
with open_writer(Path(sys.argv[1])) as writer:
    add_read(writer, "new.pdf", ["Gulls nested.", "Gulls left."])
corpus.search_all("gulls")
os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", script, folder]).returncode == -signal.SIGKILL
    with open_writer(folder) as writer:
        read_page(writer, list(writer.catalogue.documents)[-1], 2, "Terns left.", lane="ocr")
    with Corpus(folder, NO_RERANKER) as corpus:
        assert places(corpus.search_all("gulls")) == [("new.pdf", 1)]
    assert len(slots_of(folder)) == 1


def test_a_read_only_corpus_is_searched_from_its_cache_and_left_as_it_was(folder, fetched, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError("read-only file system")

    with open_writer(folder) as writer:
        add_read(writer, "new.pdf", ["Gulls nested."])
    before = {path: path.stat().st_mtime_ns for path in folder.rglob("*")}
    monkeypatch.setattr(cache_slots.FileLock, "acquire", refuse)  # Permissions would not stop root.
    monkeypatch.setattr(cache_slots.os, "link", refuse)
    with Corpus(folder, NO_RERANKER) as corpus:
        check(corpus)
    assert fetched == [("new.pdf", 1)]
    assert {path: path.stat().st_mtime_ns for path in folder.rglob("*")} == before


def test_a_document_whose_files_are_lost_counts_as_failed_and_spares_the_rest(folder):
    shutil.rmtree(folder / "cache")
    with Corpus(folder, NO_RERANKER) as corpus:
        file = folder / "chunks" / f"{corpus.search('roof', 'minutes.pdf').hits[0].doc_id}.parquet"
    data = file.read_bytes()
    file.unlink()
    with Corpus(folder, NO_RERANKER) as corpus:
        result = corpus.search("doctor illness")
        assert (places(result)[0], result.coverage.pages_searched, result.coverage.pages_failed) == (FEVER, 5, 2)
        with pytest.raises(OutdatedError, match="pecia verify"):
            corpus.search("roof", "minutes.pdf")
        file.write_bytes(data)
        assert corpus.search("roof").coverage.pages_failed == 0


@pytest.mark.parametrize("while_open", [True, False])
def test_a_removed_documents_words_leave_the_indexes_files(folder, while_open):
    def holds_word():
        return any(b"governors" in file.read_bytes() for file in (folder / "cache").rglob("*") if file.is_file())

    assert holds_word()
    with Corpus(folder, NO_RERANKER) as corpus:
        if while_open:
            corpus.warm()
        with open_writer(folder) as writer:
            writer.commit([Entry(Removed(writer.catalogue.sources["/archive/school/minutes.pdf"].doc_id))])
        assert not holds_word()
        assert corpus.search_all("bell").total == 2
    assert not holds_word()


def test_a_served_corpus_answers_without_a_removed_document_while_it_rebuilds_its_indexes(folder, monkeypatch):
    def holds_word():
        return any(b"governors" in file.read_bytes() for file in (folder / "cache").rglob("*") if file.is_file())

    def remove(name):
        writer.commit([Entry(Removed(writer.catalogue.sources[f"/archive/{name}"].doc_id))])

    build, may_end = Rebuild._build, threading.Event()
    monkeypatch.setattr(Rebuild, "_build", lambda rebuild: (build(rebuild), may_end.wait(60)))
    with Corpus(folder, NO_RERANKER, served=True) as corpus, open_writer(folder) as writer:
        corpus.warm()
        remove("school/minutes.pdf")
        assert corpus.search_all("governors").total == 0
        assert "school/minutes.pdf" not in dict(places(corpus.search("school roof")))
        add_read(writer, "new.pdf", ["A bell for the chapel."])
        remove("lights/repairs.pdf")
        expected = [("lights/log.pdf", 1), ("new.pdf", 1)]
        assert sorted(places(corpus.search_all("bell"))) == expected
        may_end.set()
        for _ in range(3):  # The second removal takes a rebuild of its own.
            corpus.warm(wait_s=60)
        assert sorted(places(corpus.search_all("bell"))) == expected
        assert not holds_word()
        assert len(slots_of(folder)) == 1


def test_a_follower_sees_a_removal_without_loading_the_catalogue_again(folder):
    follower = Follower(Storage(folder))
    catalogue, doc_id = follower.catalogue, follower.catalogue.sources["/archive/school/minutes.pdf"].doc_id
    with open_writer(folder) as writer:
        writer.commit([Entry(Removed(doc_id))])
        follower.refresh()
    assert (follower.catalogue, catalogue.documents[doc_id].removed) == (catalogue, True)


def test_truncated_index_files_do_not_break_questions(original, tmp_path):
    for file in (shutil.copytree(original, tmp_path / "corpus") / "indexes").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    with Corpus(tmp_path / "corpus", NO_RERANKER) as corpus:
        check(corpus)
