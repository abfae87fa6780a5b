"""Attached files through the real survey, tracker and store. Ray's part is played by plain calls."""

import asyncio
import io

import pymupdf
import pytest
from msgspec.structs import replace
from PIL import Image

from cluster.settings import load_settings
from pipelines.flow import survey_stage
from pipelines.flow.job import Job
from pipelines.flow.messages import JobOptions
from pipelines.flow.run_tracker import RunTracker
from pipelines.flow.work_tracker import WorkTracker
from pipelines.pages import attachments
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.shards import opened, shards_of
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import LanePolicy
from pipelines.sources.discover import discover
from pipelines.storage.storage import Storage
from pipelines.store.committer import GroupCommitter
from pipelines.store.contents import Contents
from pipelines.store.job_summary import summarise
from pipelines.store.known_sources import found_again
from pipelines.store.repair.source_checksums import source_problems
from serve_apps.api.removal import choose, remove
from tests.corpora import open_writer

LANES = ("text", "ocr")


def pdf(text, *attached):
    document = pymupdf.open()
    document.new_page().insert_text((72, 72), f"The {text} of the harbour board are set out on this page.")
    for number, (name, data) in enumerate(attached):
        document.embfile_add(str(number), data, filename=name, ufilename=name)
    return document.tobytes(deflate=True, no_new_id=True)


def png():
    Image.new("L", (60, 80), "white").save(file := io.BytesIO(), "PNG")
    return file.getvalue()


class Archive:
    def __init__(self, folder, writer):
        self.folder, self.writer, self.storage = folder / "archive", writer, Storage(folder / "corpus")
        self.folder.mkdir()

    def survey(self, upgrade=False, **options):
        """Gives the names of the sources that needed work."""
        found, steps = discover([str(self.folder)]).found, Steps(load_settings(), LANES, **options)
        options = JobOptions(PendingWork(LanePolicy(LANES, upgrade=upgrade)))

        async def run():
            tracker = RunTracker(WorkTracker(GroupCommitter(self.writer)), "run", found, options)
            keys = await tracker.begin(found)
            pending = [one for one in found if one.source.key in keys]
            await survey_stage.SurveyStage(Job("job", tracker, None, None, steps, options), 1).run(pending)
            self.coverage = (await tracker.next_progress(None)).coverage
            await tracker.end()
            return [one.source.name for one in pending]

        pending = asyncio.run(run())
        self.summary = summarise(self.writer.catalogue, self.storage, [one.source.key for one in found])
        return pending

    @property
    def documents(self):
        return {name: one for one in self.writer.catalogue.documents.values() if one.current for name in one.names}

    def text(self, name):
        return Contents(self.storage).readings(self.documents[name], [1])[0].content.blocks[0].text


@pytest.fixture
def archive(tmp_path, monkeypatch):
    async def call(job, step, *arguments):
        return step(*arguments)

    monkeypatch.setattr(survey_stage, "isolated", call)
    with open_writer(tmp_path / "corpus") as writer:
        yield Archive(tmp_path, writer)


def test_pdfs_and_images_at_any_depth_are_documents_named_after_their_holder_and_other_kinds_are_counted(archive):
    minutes = pdf("minutes", ("plan", png()), ("dues.pdf", pdf("dues")))
    inside = [("minutes.pdf", minutes), ("minutes.pdf", pdf("later minutes")), ("sums.xlsx", b"PK")]
    (archive.folder / "box.pdf").write_bytes(pdf("contents", *inside))
    archive.survey()
    names = ["", "#minutes (2).pdf", "#minutes.pdf", "#minutes.pdf#dues.pdf", "#minutes.pdf#plan"]
    assert sorted(archive.documents) == [f"box.pdf{name}" for name in names]
    assert "The dues of" in archive.text("box.pdf#minutes.pdf#dues.pdf")
    assert (archive.summary.documents, archive.summary.other_attached_files, archive.summary.failures) == (5, 1, [])
    assert (archive.coverage.pages_total, archive.coverage.documents_unopened) == (5, 0)

    plan = archive.documents["box.pdf#minutes.pdf#plan"]
    assert (plan.pages[0].due, list(source_problems(plan))) == ("ocr", [])
    (shard,) = shards_of(found_again(plan, archive.storage), plan.inspection, [1], 1)
    with opened(shard.files, ()) as document:
        assert document.facts(1).image.width_px == 60
    assert archive.survey() == ["box.pdf"]  # For the image that waits within it.


def test_a_finished_holder_needs_no_work_and_a_changed_one_drops_the_files_that_it_lost(archive):
    kept = ("kept.pdf", pdf("accounts"))
    (archive.folder / "box.pdf").write_bytes(pdf("contents", kept, ("lost.pdf", pdf("minutes"))))
    archive.survey()
    reading = archive.documents["box.pdf#kept.pdf"].pages[0].reading
    assert (archive.survey(), archive.coverage.pages_searched) == ([], 3)
    (archive.folder / "box.pdf").write_bytes(pdf("new contents", kept))
    archive.survey()
    assert sorted(archive.documents) == ["box.pdf", "box.pdf#kept.pdf"]
    assert archive.documents["box.pdf#kept.pdf"].pages[0].reading == reading

    (archive.folder / "moved").mkdir()
    (archive.folder / "box.pdf").rename(archive.folder / "moved/box.pdf")
    archive.survey()
    assert sorted(archive.documents) == ["moved/box.pdf", "moved/box.pdf#kept.pdf"]


def test_removing_the_holder_removes_what_it_holds_unless_the_corpus_has_that_from_elsewhere(archive):
    (archive.folder / "dues.pdf").write_bytes(dues := pdf("dues"))
    (archive.folder / "box.pdf").write_bytes(pdf("contents", ("minutes.pdf", pdf("minutes")), ("dues.pdf", dues)))
    archive.survey()
    removal = remove(choose(archive.writer.catalogue, ["box.pdf"]), archive.storage, archive.writer.commit)
    assert [one.document for one in removal.removed] == ["box.pdf", "box.pdf#minutes.pdf"]
    assert (archive.survey(), list(archive.documents)) == ([], ["dues.pdf"])


def test_what_is_past_a_limit_is_named_among_the_failures_once_and_for_all(archive, monkeypatch):
    monkeypatch.setattr(attachments, "MOST_FILES", (2,))
    monkeypatch.setattr(attachments, "MOST_BYTES", 100_000)
    inside = [
        ("deep.pdf", pdf("minutes", ("deeper.pdf", pdf("dues")))),
        ("big.pdf", bytes(200_000)),
        ("third.pdf", pdf("rest")),
    ]
    (archive.folder / "box.pdf").write_bytes(pdf("contents", *inside))
    for pending in (["box.pdf"], []):
        assert archive.survey() == pending
        failures = {failure.document: failure.error for failure in archive.summary.failures}
        assert sorted(failures) == ["box.pdf#1 more", "box.pdf#big.pdf", "box.pdf#deep.pdf#1 more"]
    assert "more than 0.1 MB" in failures["box.pdf#big.pdf"]


def test_upgrade_looks_into_the_pdfs_of_a_corpus_that_an_earlier_release_read(archive):
    (archive.folder / "box.pdf").write_bytes(pdf("contents", ("dues.pdf", pdf("dues"))))
    archive.survey(reads_attached=False)
    box = archive.documents["box.pdf"]
    box.inspection, reading = replace(box.inspection, attached=None), box.pages[0].reading
    assert archive.survey() == []
    assert archive.survey(upgrade=True) == ["box.pdf"]
    assert (sorted(archive.documents), box.pages[0].reading) == (["box.pdf", "box.pdf#dues.pdf"], reading)
    assert archive.survey(upgrade=True) == []
