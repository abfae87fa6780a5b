import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from cluster.errors import PeciaError
from pipelines.job_records.priority_hints import MOST_KEPT, ask_first, take_asked
from pipelines.model.page import Content
from pipelines.model.reading import Reading
from pipelines.storage.storage import Storage, StoreError
from pipelines.store.contents import Contents
from pipelines.store.coverage import corpus_coverage
from pipelines.store.events import read_entry, trial_entry
from pipelines.store.follower import Follower
from pipelines.store.journal import Journal
from pipelines.store.repair.verify import check_corpus
from pipelines.store.tables.schemas import TABLES
from pipelines.store.writer import Writer
from tests.corpora import TEXT_ROUTE, add_document, content_of, open_writer, read_page, seal_without_model


def texts(folder, doc_id):
    document = Follower(Storage(folder)).catalogue.documents[doc_id]
    pages = [number for number, page in enumerate(document.pages, 1) if page.status == "read"]
    return {one.page: one.content.blocks[0].text for one in Contents(Storage(folder)).readings(document, pages)}


def sealed_corpus(folder, pages=2):
    with open_writer(folder) as writer:
        doc_id = add_document(writer, "a.pdf", pages)
        for page in range(1, pages + 1):
            read_page(writer, doc_id, page, f"page {page}")
        seal_without_model(writer, folder, doc_id)
    return doc_id


def test_every_table_of_an_empty_corpus_can_be_read(tmp_path):
    open_writer(tmp_path).close()
    assert all(list(pd.read_parquet(tmp_path / name).columns) == schema.names for name, schema in TABLES.items())


def test_a_follower_sees_a_page_as_soon_as_it_is_committed(tmp_path):
    with open_writer(tmp_path) as writer:
        follower, doc_id = Follower(Storage(tmp_path)), add_document(writer, "a.pdf", 3)
        read_page(writer, doc_id, 2, "soon", due="dense")
        follower.refresh()
        coverage = corpus_coverage(follower.catalogue)
        assert (coverage.pages_searched, coverage.pages_provisional, coverage.pages_total) == (1, 1, 3)
        assert texts(tmp_path, doc_id) == {2: "soon"}


def test_a_replayed_reading_a_failure_and_a_candidate_replace_nothing_and_a_correction_outranks_all(tmp_path):
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", 1)
        first = read_page(writer, doc_id, 1, "first")

        def reading(text, **fields):
            return Reading(1, "ocr", TEXT_ROUTE, content_of(text), **fields)

        writer.commit([read_entry(doc_id, reading("replayed"), replaces=0)])
        writer.commit([read_entry(doc_id, reading("", error="no", error_code="crashed"), replaces=first.id)])
        writer.commit([trial_entry(doc_id, reading("tried", candidate=True))])
        assert texts(tmp_path, doc_id) == {1: "first"}
        correction = reading("corrected", corrected_by="archivist", corrects=first.id)
        writer.commit([read_entry(doc_id, correction, replaces=first.id)])
        writer.commit([read_entry(doc_id, reading("later"), replaces=correction.id)])
        seal_without_model(writer, tmp_path, doc_id)
    assert list(pd.read_parquet(tmp_path / "pages").text) == ["corrected"]
    history = pd.read_parquet(tmp_path / "history")
    assert dict(zip(history.text, history.candidate, strict=True)) == {
        "first": False,
        "tried": True,
        "corrected": False,
    }


def test_passages_are_found_after_a_run_of_blank_pages(tmp_path):
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", 70)
        writer.commit([read_entry(doc_id, Reading(n, "text", TEXT_ROUTE, Content()), replaces=0) for n in range(1, 70)])
        read_page(writer, doc_id, 70, "the end")
        seal_without_model(writer, tmp_path, doc_id)
        (passages,) = Contents(Storage(tmp_path)).passages(writer.catalogue.documents[doc_id], [70])
    assert [chunk.text for chunk in passages.chunks] == ["the end"]


def test_a_second_writer_is_refused(tmp_path):
    with open_writer(tmp_path), pytest.raises(StoreError, match="another job is writing"):
        Storage(tmp_path).lock(wait_s=0)


def test_a_file_that_a_killed_writer_left_is_never_read_and_is_swept(tmp_path):
    sealed_corpus(tmp_path)
    leftover = tmp_path / "pages" / ".0123.tmp"
    leftover.write_bytes(b"PAR1 half")
    assert len(pd.read_parquet(tmp_path / "pages")) == 2
    open_writer(tmp_path).close()
    assert not leftover.exists()


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [("corpus.json", '{"format": 99}', "upgrade Pecia"), ("journal/snapshot.msgpack", "junk", "is damaged")],
)
def test_a_corpus_that_cannot_be_understood_is_refused(tmp_path, file, content, message):
    sealed_corpus(tmp_path)
    (tmp_path / file).write_text(content)
    with pytest.raises(PeciaError, match=message):
        Follower(Storage(tmp_path))


STEPS = st.lists(
    st.tuples(st.sampled_from(["read", "read", "replay", "seal", "snapshot", "kill"]), st.integers(1, 3)), max_size=25
)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(STEPS)
def test_any_order_of_readings_seals_and_kills_leaves_each_page_once_and_loses_no_reading(steps):
    with tempfile.TemporaryDirectory() as name:
        folder, expected, every = Path(name), {}, set()
        writer = open_writer(folder)
        follower, doc_id = Follower(Storage(folder)), add_document(writer, "a.pdf", 3)
        finish = [("read", 1), ("read", 2), ("read", 3), ("seal", 1), ("snapshot", 1)]
        for number, (step, page) in enumerate(steps + finish):
            if step == "read":
                last = read_page(writer, doc_id, page, f"reading {number}")
                expected[page] = f"reading {number}"
                every.add(expected[page])
            elif step == "replay" and expected:
                assert writer.commit([read_entry(doc_id, replace(last, id=number + 1), replaces=0)]) == [False]
            elif step == "seal" and len(expected) == 3:
                seal_without_model(writer, folder, doc_id)
            elif step == "snapshot":
                writer.checkpoint()
            elif step == "kill":
                writer._lock.release()
                writer = open_writer(folder)
            assert texts(folder, doc_id) == expected
        writer.close()
        follower.refresh()
        assert follower.catalogue.documents == writer.catalogue.documents
        pages = pd.read_parquet(folder / "pages")
        assert list(zip(pages.page, pages.text, strict=True)) == sorted(expected.items())
        assert sorted(pd.read_parquet(folder / "history").text) == sorted(every - set(expected.values()))
        assert check_corpus(Storage(folder)) == []
        assert not list((folder / "journal").glob("*.parquet"))


@pytest.mark.parametrize("written", [False, True])
def test_ctrl_c_during_a_commit_loses_nothing_that_was_acknowledged(tmp_path, monkeypatch, written):
    def interrupted(journal, *arguments):
        if written:
            append(journal, *arguments)
        raise KeyboardInterrupt

    append = Journal.append
    with pytest.raises(KeyboardInterrupt), open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", 1)
        read_page(writer, doc_id, 1, "acknowledged")
        with monkeypatch.context() as patch:
            patch.setattr(Journal, "append", interrupted)
            read_page(writer, doc_id, 1, "cut short")
    with open_writer(tmp_path) as writer:
        assert writer.recovered == []
    assert texts(tmp_path, doc_id) == {1: "cut short" if written else "acknowledged"}


def test_recovery_judges_confidence_by_the_users_threshold(tmp_path):
    with open_writer(tmp_path) as writer:
        doc_id = add_document(writer, "a.pdf", 1)
        read_page(writer, doc_id, 1, "fairly sure", confidence=0.9)
        seal_without_model(writer, tmp_path, doc_id)
    shutil.rmtree(tmp_path / "journal")
    with Writer(Storage(tmp_path), low_confidence=0.95) as writer:
        assert corpus_coverage(writer.catalogue).pages_low_confidence == 1


def test_questions_that_no_job_takes_do_not_pile_up(tmp_path):
    storage = Storage(tmp_path)
    for number in range(MOST_KEPT + 30):
        ask_first(storage, {"key": [number]})
    assert [asked["key"][0] for asked in take_asked(storage)] == list(range(29, MOST_KEPT + 30))


def test_a_paused_writer_goes_on_with_its_catalogue_and_writes_no_snapshot_for_a_small_change(tmp_path):
    doc_id = sealed_corpus(tmp_path)
    snapshot, writer = (tmp_path / "journal/snapshot.msgpack").read_bytes(), open_writer(tmp_path)
    for text in ("once", "twice"):
        read_page(writer, doc_id, 1, text)
        writer.pause()
        Storage(tmp_path).lock().release()
        assert texts(tmp_path, doc_id)[1] == text
        assert writer.resume()
    assert (tmp_path / "journal/snapshot.msgpack").read_bytes() == snapshot
    writer.close()


@pytest.mark.parametrize("meanwhile", ["another writes", "a segment is cut short", "the journal is lost"])
def test_a_paused_writer_gives_up_a_catalogue_that_no_longer_holds(tmp_path, meanwhile):
    doc_id, writer = sealed_corpus(tmp_path), open_writer(tmp_path)
    read_page(writer, doc_id, 1, "mine")
    writer.pause()
    if meanwhile == "another writes":
        with open_writer(tmp_path) as other:
            read_page(other, doc_id, 2, "theirs")
    elif meanwhile == "a segment is cut short":
        max((tmp_path / "journal").glob("0*.parquet")).write_bytes(b"PAR1")
    else:
        shutil.rmtree(tmp_path / "journal")
    assert not writer.resume()
    with open_writer(tmp_path) as writer:
        assert bool(writer.recovered) == (meanwhile != "another writes")
