import resource
import shutil
import signal
import tempfile
import threading
from contextlib import contextmanager
from pathlib import Path

import faiss
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.model.page import Content
from pipelines.model.reading import Reading
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.transitions import LanePolicy
from pipelines.storage.storage import DamagedError, Storage, StoreError
from pipelines.store.contents import Contents
from pipelines.store.coverage import corpus_coverage
from pipelines.store.events import Entry, Removed, read_entry
from pipelines.store.follower import Follower
from pipelines.store.repair.verify import check_corpus
from tests.corpora import TEXT_ROUTE, add_document, content_of, open_writer, read_page, seal_without_model

NAMES, PAGES = ("a.pdf", "b.pdf", "c.pdf"), 2


def finish(writer, folder, names=NAMES):
    """What a job does. Returns the pages that it had to read."""
    read = set()
    for name in names:
        doc_id = add_document(writer, name, PAGES)
        document = writer.catalogue.documents[doc_id]
        for page in (number for number, state in enumerate(document.pages, 1) if state.status is None):
            read_page(writer, doc_id, page, f"{name} {page}")
            read.add((name, page))
        if not document.sealed:
            seal_without_model(writer, folder, doc_id)
    return read


def correct(writer, doc_id, page, text):
    old = writer.catalogue.documents[doc_id].pages[page - 1].reading
    correction = Reading(page, "text", TEXT_ROUTE, content_of(text), corrected_by="archivist", corrects=old)
    writer.commit([read_entry(doc_id, correction, replaces=old)])


def kill(writer):
    writer._lock.release()


def truncate(file):
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])


def texts(folder):
    return sorted(pd.read_parquet(folder / "pages").text)


def repair(folder):
    with open_writer(folder) as writer:
        return check_corpus(Storage(folder), commit=writer.commit)


def ids(writer):
    return {document.title: doc_id for doc_id, document in writer.catalogue.documents.items()}


@pytest.fixture
def sealed(tmp_path):
    with open_writer(tmp_path) as writer:
        finish(writer, tmp_path)
        return ids(writer)


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["read", "read", "read", "finish", "correct", "snapshot"]),
        st.sampled_from(NAMES),
        st.integers(1, PAGES),
    ),
    min_size=1,
    max_size=10,
)
HARMS = st.lists(st.tuples(st.sampled_from([truncate, Path.unlink]), st.integers(0, 99)), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(STEPS, HARMS)
def test_whatever_is_destroyed_in_the_journal_only_that_is_read_again(steps, harms):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        writer = open_writer(folder)
        for step, name, page in steps:
            doc_id = add_document(writer, name, PAGES)
            state = writer.catalogue.documents[doc_id].pages[page - 1]
            if step == "read" and not state.corrected:
                read_page(writer, doc_id, page, f"{name} {page}")
            elif step == "correct":
                correct(writer, doc_id, page, f"{name} {page}")
            elif step == "finish":
                finish(writer, folder, [name])
            elif step == "snapshot":
                writer.checkpoint()
        kill(writer)
        files = sorted((folder / "journal").iterdir())
        harmed = {files[number % len(files)]: harm for harm, number in harms}
        for file, harm in harmed.items():
            harm(file)
        destroyed = {int(file.stem) for file in harmed if file.suffix == ".parquet"}
        safe = {
            (document.title, number): page
            for document in writer.catalogue.documents.values()
            for number, page in enumerate(document.pages, 1)
            if page.status and page.segment not in destroyed
        }

        with open_writer(folder) as writer:
            assert not finish(writer, folder) & safe.keys()
            for (name, number), page in safe.items():
                assert writer.catalogue.documents[ids(writer)[name]].pages[number - 1].reading == page.reading
        assert texts(folder) == [f"{name} {page}" for name in NAMES for page in range(1, PAGES + 1)]
        assert check_corpus(Storage(folder)) == []
        assert corpus_coverage(Follower(Storage(folder)).catalogue).complete


def test_a_truncated_segment_is_named_and_kept(tmp_path):
    writer = open_writer(tmp_path)
    read_page(writer, add_document(writer, "a.pdf", PAGES), 1, "cut")
    kill(writer)
    truncate(tmp_path / "journal" / "000000000002.parquet")
    with pytest.raises(DamagedError, match=r"2\.parquet is damaged; `pecia run`"):
        Follower(Storage(tmp_path))
    assert [one.file for one in check_corpus(Storage(tmp_path))] == ["journal/000000000002.parquet"]
    with open_writer(tmp_path) as writer:
        assert ["kept in quarantine/" in line for line in writer.recovered] == [True]
    assert Storage(tmp_path).names("quarantine") == ["journal-000000000002.parquet"]


def test_a_deleted_journal_is_noticed_and_costs_no_reading_correction_removal_or_hash(tmp_path, sealed):
    with open_writer(tmp_path) as writer:
        correct(writer, sealed["a.pdf"], 1, "corrected")
        writer.commit([Entry(Removed(sealed["b.pdf"]))])
        finish(writer, tmp_path)
    follower = Follower(Storage(tmp_path))
    shutil.rmtree(tmp_path / "journal")
    for look in (follower.refresh, lambda: Follower(Storage(tmp_path))):
        with pytest.raises(DamagedError, match="pecia verify --repair"):
            look()
    with open_writer(tmp_path) as writer:
        assert writer.recovered
        assert not PendingWork(LanePolicy(("text",))).needs_work(writer.catalogue, "/archive/a.pdf")
        assert writer.catalogue.sources["/archive/a.pdf"].source.stamp == "stamp"
        assert writer.catalogue.documents[sealed["a.pdf"]].sealed
        assert writer.catalogue.documents[sealed["a.pdf"]].pages[0].corrected
        assert finish(writer, tmp_path) == set()
    follower.refresh()
    assert follower.catalogue.whole.doc_ids == {sealed["a.pdf"], sealed["c.pdf"]}
    assert texts(tmp_path) == ["a.pdf 2", "c.pdf 1", "c.pdf 2", "corrected"]
    assert check_corpus(Storage(tmp_path)) == []


def test_rows_with_no_footer_are_enough_to_recover_from(tmp_path, sealed):
    for file in (tmp_path / "documents").iterdir():
        pq.write_table(pq.read_table(file).replace_schema_metadata(), file)
    truncate(tmp_path / "journal" / "snapshot.msgpack")
    with open_writer(tmp_path) as writer:
        assert ids(writer) == sealed
        assert finish(writer, tmp_path) == set()


def test_repair_rebuilds_what_follows_from_pages(tmp_path, sealed):
    with open_writer(tmp_path) as writer:
        blank = add_document(writer, "blank.pdf", 1)
        writer.commit([read_entry(blank, Reading(1, "text", TEXT_ROUTE, Content()), replaces=0)])
        seal_without_model(writer, tmp_path, blank)
    a, b, c = sealed.values()
    files = {f"indexes/{a}.faiss", f"documents/{b}.parquet", f"chunks/{c}.parquet", f"chunks/{blank}.parquet"}
    for file in files:
        truncate(tmp_path / file)
    assert {one.file for one in check_corpus(Storage(tmp_path)) if not one.repaired} == files
    assert {one.file for one in repair(tmp_path) if one.repaired} == files
    with open_writer(tmp_path) as writer:
        assert finish(writer, tmp_path) == set()
    assert check_corpus(Storage(tmp_path)) == []
    assert faiss.read_index(str(tmp_path / f"indexes/{a}.faiss")).ntotal == PAGES


@pytest.mark.parametrize("resealed", [True, False])
def test_lost_pages_wait_to_be_read_and_their_corrections_stay(tmp_path, sealed, resealed):
    with open_writer(tmp_path) as writer:
        correct(writer, sealed["a.pdf"], 1, "corrected")
        if resealed:
            finish(writer, tmp_path)
    truncate(tmp_path / "pages" / f"{sealed['a.pdf']}.parquet")
    assert [one.repaired for one in repair(tmp_path)] == [True]
    assert check_corpus(Storage(tmp_path)) == []
    with open_writer(tmp_path) as writer:
        assert PendingWork(LanePolicy(("text",))).needs_work(writer.catalogue, "/archive/a.pdf")
        assert finish(writer, tmp_path) == {("a.pdf", 2)}
    assert texts(tmp_path) == ["a.pdf 2", "b.pdf 1", "b.pdf 2", "c.pdf 1", "c.pdf 2", "corrected"]


def test_a_job_that_is_sealing_is_not_taken_for_damage(tmp_path, sealed):
    def rework():
        for round_ in range(12):
            read_page(writer, sealed["c.pdf"], 1, f"round {round_}")
            finish(writer, tmp_path)
            writer.checkpoint()

    with open_writer(tmp_path) as writer:
        job = threading.Thread(target=rework)
        job.start()
        found = []
        while job.is_alive():
            found += check_corpus(Storage(tmp_path))
    assert found == []


@contextmanager
def files_no_larger_than(size):
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.mark.parametrize("room", [100, 4000])  # The first stops a commit, and the second a seal.
def test_a_disk_with_no_room_stops_the_writer_and_loses_nothing(tmp_path, room):
    writer = open_writer(tmp_path)
    read_page(writer, add_document(writer, "a.pdf", PAGES), 1, "a.pdf 1")
    with pytest.raises(StoreError, match="cannot write"), files_no_larger_than(room), writer:
        finish(writer, tmp_path)
    with open_writer(tmp_path) as writer:
        assert not writer.recovered
        assert ("a.pdf", 1) not in finish(writer, tmp_path)
    assert len(texts(tmp_path)) == len(NAMES) * PAGES
    assert check_corpus(Storage(tmp_path)) == []


def test_a_removed_documents_text_leaves_the_segments_that_others_need(tmp_path):
    with open_writer(tmp_path) as writer:
        gone, kept = add_document(writer, "gone.pdf", 1), add_document(writer, "kept.pdf", 2)
        readings = {doc_id: Reading(1, "text", TEXT_ROUTE, content_of(f"text of {doc_id}")) for doc_id in (gone, kept)}
        writer.commit([read_entry(doc_id, reading, replaces=0) for doc_id, reading in readings.items()])
        correct(writer, gone, 1, f"text of {gone}, corrected")
        seal_without_model(writer, tmp_path, gone)
        writer.commit([Entry(Removed(gone))])
        seal_without_model(writer, tmp_path, gone)
        stored = repr([pq.read_table(file).to_pylist() for file in tmp_path.rglob("*.parquet")])
        assert f"text of {gone}" not in stored
        assert [file.parent.name for file in tmp_path.rglob(f"{gone}*")] == ["tombstones"]
        assert Contents(Storage(tmp_path)).readings(writer.catalogue.documents[kept], [1]) == [readings[kept]]
        add_document(writer, "gone.pdf", 1)
        assert writer.catalogue.whole.doc_ids == {kept}
        assert not PendingWork(LanePolicy(("text",))).needs_work(writer.catalogue, "/archive/gone.pdf")
