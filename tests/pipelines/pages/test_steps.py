import errno
import os
import shutil

import pytest

from cluster.errors import UsageError
from cluster.settings import load_settings
from pipelines.documents.base import DocumentError
from pipelines.model.page import Route
from pipelines.pages import steps as steps_module
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.shards import shards_of
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import LanePolicy
from pipelines.sources.discover import discover
from pipelines.sources.errors import SourcesAwayError, SourceUnavailableError
from pipelines.storage.storage import Storage
from pipelines.store.events import Entry, Opened, Unreadable
from pipelines.store.known_sources import found_again
from pipelines.store.repair.verify import check_corpus
from pipelines.store.source_listing import listing_entries, moving_entries
from pipelines.store.state import PageState
from tests.corpora import open_writer
from tests.pdfs import Pdf

SCAN = Route("ocr", "ocr")


def steps(**limits):
    return Steps(load_settings(overrides={"limits": limits}), ("text", "ocr"))


def write(path, text="The keeper trimmed the lamp."):
    path.parent.mkdir(parents=True, exist_ok=True)
    Pdf().text(72, 72, text).new_page().save(path)


def take_in(writer, folder, **limits):
    """Lists and opens, as a job does."""
    found = discover([str(folder)]).found
    writer.commit(listing_entries(writer.catalogue, found))
    for one in found:
        if PendingWork(LanePolicy(("text",))).needs_opening(writer.catalogue, key := one.source.key):
            try:
                writer.commit([Entry(Opened(key, steps(**limits).inspect(one)))])
            except SourceUnavailableError as error:
                writer.commit([Entry(Unreadable(key, str(error), error.code))])
        writer.commit(moving_entries(writer.catalogue, one))
    return found


@pytest.fixture
def mount(tmp_path):
    write(tmp_path / "mount/box/a.pdf")
    write(tmp_path / "mount/b.pdf", "Another.")
    return tmp_path / "mount"


def unmount(mount):
    mount.rename(mount.with_name("elsewhere"))
    mount.mkdir()


def first_shard(mount):
    found = discover([str(mount)]).found[1]
    return found, next(shards_of(found, steps().inspect(found), [1], 16))


def test_a_mount_that_is_away_fails_no_page_but_a_deleted_file_does(mount):
    found, shard = first_shard(mount)
    (mount / "box/a.pdf").unlink()
    assert steps().survey(shard, [PageState()])[0].event.error_code == "source_unavailable"
    unmount(mount)
    for step, *arguments in (("inspect", found), ("survey", shard, [PageState()]), ("render", shard, 1, SCAN, "ocr")):
        with pytest.raises(SourcesAwayError, match=str(mount)):
            getattr(steps(), step)(*arguments)


@pytest.mark.parametrize("stays_away", [True, False])
def test_a_mount_that_vanishes_under_an_open_file_is_not_taken_for_damage(mount, monkeypatch, stays_away):
    def vanish(*_):
        if not stays_away:
            raise OSError(errno.ESTALE, os.strerror(errno.ESTALE))
        unmount(mount)
        raise DocumentError("damaged", "page 1 is damaged")

    _, shard = first_shard(mount)
    monkeypatch.setattr(steps_module, "survey_page", vanish)
    with pytest.raises(SourcesAwayError):
        steps().survey(shard, [PageState()])


def test_files_on_a_mount_that_is_away_have_neither_gone_nor_moved(tmp_path, mount):
    write(tmp_path / "other/b.pdf", "A namesake.")
    with open_writer(tmp_path / "corpus") as writer:
        take_in(writer, mount)
        write(mount / "unopened.pdf")
        writer.commit(listing_entries(writer.catalogue, discover([str(mount)]).found))
        unmount(mount)
        take_in(writer, tmp_path / "other")
        assert len(writer.catalogue.sources) == 4


def test_a_file_that_has_changed_no_longer_answers_to_its_name_even_if_it_moved_too(tmp_path, mount):
    with open_writer(tmp_path / "corpus") as writer:
        catalogue = writer.catalogue
        take_in(writer, mount)
        write(mount / "b.pdf", "Changed in place.")
        take_in(writer, mount)
        write(mount.rename(tmp_path / "moved") / "box/a.pdf", "Moved and changed.")
        found = take_in(writer, tmp_path / "moved")
        assert catalogue.whole.doc_ids == {steps().inspect(one).doc_id for one in found}
        assert catalogue.sources.keys() == {one.source.key for one in found}
        assert (
            found_again(catalogue.documents[steps().inspect(found[1]).doc_id], Storage(tmp_path / "corpus")) == found[1]
        )


def test_an_upload_is_found_again_in_a_copy_of_its_corpus_unless_its_content_is_new(tmp_path):
    upload = f"uploads/{'0' * 32}/a.pdf"
    write(tmp_path / "corpus" / upload, "Sent over HTTP.")
    with open_writer(tmp_path / "corpus") as writer:
        take_in(writer, tmp_path / "corpus" / upload)
    (document,) = writer.catalogue.documents.values()
    copy = shutil.copytree(tmp_path / "corpus", tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(tmp_path / "corpus")
    assert found_again(document, Storage(copy)).files[0].local_path == copy / upload
    (copy / upload).write_bytes((copy / upload).read_bytes()[::-1])
    with pytest.raises(UsageError, match="moved or changed"):
        found_again(document, Storage(copy))


def test_a_deleted_batch_stays_searchable_when_the_next_repeats_its_names(tmp_path, mount):
    write(tmp_path / "next/b.pdf", "Nothing to do with the first.")
    with open_writer(tmp_path / "corpus") as writer:
        take_in(writer, mount)
        shutil.rmtree(mount)
        take_in(writer, tmp_path / "next")
        titles = {writer.catalogue.documents[doc_id].title for doc_id in writer.catalogue.whole.doc_ids}
        assert titles == {"mount/b.pdf", "box/a.pdf", "b.pdf"}


@pytest.mark.parametrize("limit", [{"file_mb": 0.0001}, {"pages": 1}])
def test_a_file_past_a_limit_is_refused_unhashed_until_the_limit_is_raised(tmp_path, mount, monkeypatch, limit):
    with open_writer(tmp_path / "corpus") as writer:
        with monkeypatch.context() as patch:
            patch.delattr(steps_module, "identify")
            take_in(writer, mount, **limit)
        for state in writer.catalogue.sources.values():
            assert (state.error_code, f"limits.{next(iter(limit))}" in state.error) == ("too_large", True)
        take_in(writer, mount)
        assert writer.catalogue.whole.tally.total() == 4


def test_a_page_that_would_take_minutes_to_draw_is_refused(tmp_path):
    pdf = Pdf().text(72, 72, " ")
    pdf.file.update_stream(pdf.page.get_contents()[0], b"0 0 m 600 780 l S\n" * 50_000)
    (found,) = discover([str(pdf.save(tmp_path / "map.pdf"))]).found
    (shard,) = shards_of(found, steps().inspect(found), [1], 16)
    assert steps().render(shard, 1, SCAN, "ocr")[0].code == "too_large"


def test_verify_compares_sources_with_their_checksums(tmp_path, mount):
    for name in ("touched", "gone", "grown", "rotten"):
        write(mount / f"{name}.pdf", name)
    with open_writer(tmp_path / "corpus") as writer:
        take_in(writer, mount)
    os.utime(mount / "touched.pdf", ns=(0, 0))
    (mount / "gone.pdf").unlink()
    write(mount / "grown.pdf", "a longer text than before")
    before = (mount / "rotten.pdf").stat()
    (mount / "rotten.pdf").write_bytes(bytes(before.st_size))
    os.utime(mount / "rotten.pdf", ns=(before.st_atime_ns, before.st_mtime_ns))
    found = check_corpus(Storage(tmp_path / "corpus"), sources=True)
    assert {one.document: " ".join(one.problem.split()[:3]) for one in found} == {
        "gone.pdf": "is no longer",
        "grown.pdf": "has changed since",
        "rotten.pdf": "has another checksum,",
    }
