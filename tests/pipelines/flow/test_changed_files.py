"""A file changes between two runs. The parts are real, without Ray, and the pages' text stands in for a lane."""

import asyncio
import itertools
import os
import shutil
from datetime import date

import pandas as pd
import pymupdf
import pytest
from msgspec.structs import replace
from PIL import Image

from cluster.settings import load_settings
from jobs.running.request import make_request
from pipelines.corpus import Corpus
from pipelines.flow.messages import JobOptions
from pipelines.flow.work_tracker import WorkTracker
from pipelines.model.page import PageFacts, Route, SourceImage
from pipelines.model.reading import Reading, new_reading_id
from pipelines.pages.pending_work import PendingWork
from pipelines.pages.steps import Steps
from pipelines.review.restoring import restoring_entry
from pipelines.storage.storage import Storage
from pipelines.store.committer import GroupCommitter
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Opened, Restricted, read_entry
from pipelines.store.history import machine_reading
from pipelines.store.journal import SNAPSHOT, Journal
from pipelines.store.known_sources import found_again
from pipelines.store.repair.verify import check_corpus
from pipelines.store.tables.shelf import unshelve
from serve_apps.api import removal
from tests.corpora import content_of, open_writer, seal_without_model
from tests.flow import begin
from tests.reviewing import add_file, read_as
from tests.running import write_pdf

SETTINGS = load_settings()
STEPS, DATES = Steps(SETTINGS, ("text", "ocr")), itertools.count(1_000_000)


class Archive:
    def __init__(self, folder):
        self.sources, self.corpus = folder / "box", folder / "corpus"
        self.sources.mkdir()
        self.contents, self.runs = Contents(Storage(self.corpus)), 0

    def pdf(self, *pages):
        os.utime(write_pdf(self.sources / "log.pdf", pages), (next(DATES),) * 2)

    def image(self, name, shade):
        Image.new("L", (20, 20), shade).save(self.sources / name)
        os.utime(self.sources / name, (next(DATES),) * 2)

    def run(self, volumes=False, steps=STEPS):
        """Returns the pages that had to be read."""
        self.runs += 1
        with open_writer(self.corpus) as writer:
            (found,) = make_request([str(self.sources)], SETTINGS, volumes=volumes, corpus=str(self.corpus)).found
            read = asyncio.run(self._read(writer, found, steps))
            self._seal(writer)
            return read

    def correct(self, page, text):
        with open_writer(self.corpus) as writer:
            document = self.document(writer)
            (old,) = self.contents.readings(document, [page])
            new = replace(old, content=content_of(text), corrected_by="ann", corrects=old.id, id=new_reading_id())
            writer.commit([read_entry(document.doc_id, new, replaces=old.id)])
            self._seal(writer)

    def remove(self, name):
        with open_writer(self.corpus) as writer:
            removal.remove(removal.choose(writer.catalogue, [name]), Storage(self.corpus), writer.commit)
            self._seal(writer)

    def document(self, writer):
        (document,) = (one for one in writer.catalogue.documents.values() if one.current)
        return document

    def texts(self, table="pages"):
        return list(pd.read_parquet(self.corpus / table).text)

    def files(self):
        return [path for path in self.corpus.rglob("*") if len(path.stem) == 64 and path.suffix]

    async def _read(self, writer, found, steps):
        work = WorkTracker(GroupCommitter(writer), None, Storage(self.corpus))
        run = await begin(work, "run", [found], JobOptions(PendingWork(steps.policy)))
        inspection, states, _ = await run.enrol(found, [Entry(Opened(found.source.key, steps.inspect(found)))])
        for page in states:
            facts = None
            if found.volume:
                with steps._opened(found.files) as (document, _):
                    facts = document.facts(page)
            reading = Reading(page, "ocr", Route("ocr", "ocr"), content_of(f"run {self.runs} page {page}"), facts)
            await run.commit([read_entry(inspection.doc_id, reading, replaces=0)])
        self.notices = (await run.next_progress(None)).notices
        await run.end()
        return list(states)

    def _seal(self, writer):
        for document in list(writer.catalogue.documents.values()):
            if not document.sealed:
                seal_without_model(writer, self.corpus, document.doc_id)


class WithoutFingerprints(Steps, frozen=True):
    def inspect(self, found):
        return replace(super().inspect(found), fingerprints=b"")


@pytest.fixture
def archive(tmp_path):
    return Archive(tmp_path)


@pytest.mark.parametrize("first_steps", [STEPS, WithoutFingerprints(SETTINGS, STEPS.lanes)])
def test_a_rescan_of_one_image_leaves_the_others_their_readings_and_corrections(archive, first_steps):
    for number in (1, 2, 3):
        archive.image(f"{number}.png", number)
    archive.run(volumes=True, steps=first_steps)
    archive.correct(1, "By hand.")
    archive.image("2.png", 99)
    assert archive.run(volumes=True) == [2]
    assert archive.texts() == ["By hand.", "run 2 page 2", "run 1 page 3"]
    with open_writer(archive.corpus) as writer:
        document = archive.document(writer)
        (correction,) = archive.contents.readings(document, [1])
        before = machine_reading(archive.contents, document, correction)
    assert (correction.corrected_by, before.content.blocks[0].text, archive.notices) == ("ann", "run 1 page 1", ())


def test_a_volume_stays_one_without_the_option_and_its_images_may_be_numbered_anew(archive):
    archive.image("1.png", 1)
    archive.image("2.png", 2)
    archive.run(volumes=True)
    (archive.sources / "2.png").rename(archive.sources / "3.png")
    archive.image("2.png", 50)
    assert archive.run() == [2]
    pages = pd.read_parquet(archive.corpus / "pages")
    assert [image["file"] for image in pages.source_image] == ["1.png", "2.png", "3.png"]
    assert list(pages.text) == ["run 1 page 1", "run 2 page 2", "run 1 page 2"]


def test_a_pdfs_pages_are_known_again_wherever_they_stand_and_a_lost_correction_is_told(archive):
    archive.pdf("Oil.", "Coal.", "Rope.")
    archive.run()
    archive.correct(1, "Oil, by hand.")
    archive.correct(3, "Rope, by hand.")
    with pymupdf.open(archive.sources / "log.pdf") as pdf:
        pdf[2].insert_text((72, 300), "And tar.")
        pdf.new_page(0).insert_text((72, 72), "Cover.")
        data = pdf.tobytes(garbage=4, use_objstms=True)
    (archive.sources / "log.pdf").write_bytes(data)
    assert archive.run() == [1, 4]
    assert archive.texts() == ["run 2 page 1", "Oil, by hand.", "run 1 page 2", "run 2 page 4"]
    assert "no longer has these corrected pages as they were: 3." in archive.notices[0]
    assert "Rope, by hand." in archive.texts("earlier-versions/pages")


def test_a_notice_does_not_name_a_restricted_file(archive):
    archive.pdf("Oil.")
    archive.run()
    archive.correct(1, "Oil, by hand.")
    with open_writer(archive.corpus) as writer:
        writer.commit([Entry(Restricted(archive.document(writer).doc_id, date.max))])
    archive.pdf("Tar.")
    archive.run()
    assert archive.notices[0].startswith("A restricted file has changed")


def test_pages_that_differ_only_in_a_picture_a_turn_or_a_comment_are_not_taken_for_each_other(tmp_path):
    with pymupdf.open() as pdf:
        for shade in (10, 10, 200, 10, 10):
            pixmap = pymupdf.Pixmap(pymupdf.csGRAY, (0, 0, 8, 8))
            pixmap.clear_with(shade)
            pdf.new_page().insert_image((0, 0, 99, 99), pixmap=pixmap)
        pdf[3].set_rotation(90)
        pdf[4].add_text_annot((9, 9), "Seen.")
        pdf.save(tmp_path / "a.pdf")
    packed = STEPS.inspect(make_request([str(tmp_path)], SETTINGS).found[0]).fingerprints
    first, *others = (packed[start : start + 8] for start in range(0, 40, 8))
    assert [one == first for one in others] == [True, False, False, False]


def test_the_tables_hold_only_the_present_version_also_when_a_file_changes_back(archive):
    archive.pdf("Oil.")
    first = (archive.sources / "log.pdf").read_bytes()
    archive.run()
    archive.pdf("Coal.")
    archive.run()
    assert archive.texts() == archive.texts("chunks") == ["run 2 page 1"]
    assert len(pd.read_parquet(archive.corpus / "documents")) == 1
    (archive.sources / "log.pdf").write_bytes(first)
    assert archive.run() == []
    assert (archive.texts(), archive.texts("earlier-versions/pages")) == (["run 1 page 1"], ["run 2 page 1"])
    assert check_corpus(Storage(archive.corpus)) == []


def test_a_file_whose_date_alone_is_new_stays_where_it_is(archive):
    archive.pdf("Oil.")
    archive.run()
    os.utime(archive.sources / "log.pdf", (5, 5))
    assert (archive.run(), (archive.corpus / "earlier-versions").exists()) == ([], False)


def test_an_older_corpus_has_its_earlier_versions_moved_when_it_is_opened(archive):
    for text in ("Oil.", "Coal."):
        archive.pdf(text)
        archive.run()
    journal = Journal(storage := Storage(archive.corpus))
    segment, catalogue = journal.load()
    for document in catalogue.documents.values():
        unshelve(storage, document.doc_id)
        document.shelved, document.earlier = False, ()
    journal.save(segment, catalogue)
    assert len(archive.texts()) == 2 and storage.exists(SNAPSHOT)
    open_writer(archive.corpus).close()
    assert (archive.texts(), archive.texts("earlier-versions/pages")) == (["run 2 page 1"], ["run 1 page 1"])


@pytest.mark.parametrize("journal_is_lost", [False, True])
def test_a_removal_takes_every_earlier_version_too(archive, journal_is_lost):
    for text in ("Oil.", "Coal.", "Rope."):
        archive.pdf(text)
        archive.run()
    if journal_is_lost:
        shutil.rmtree(archive.corpus / "journal")
    archive.remove("log.pdf")
    assert archive.files() == []


def test_an_upload_goes_with_its_document_after_the_corpus_has_moved_and_when_it_is_sent_again(archive, tmp_path):
    archive.sources = archive.corpus / "uploads" / ("a" * 32)
    open_writer(archive.corpus).close()
    archive.pdf("Oil.")
    data = (archive.sources / "log.pdf").read_bytes()
    archive.run()
    archive.corpus = archive.corpus.rename(tmp_path / "moved")
    archive.remove("log.pdf")
    archive.sources = archive.corpus / "uploads" / ("b" * 32)
    archive.sources.mkdir()
    (archive.sources / "again.pdf").write_bytes(data)
    archive.run()
    assert list((archive.corpus / "uploads").iterdir()) == []


def test_a_source_is_found_where_its_folder_or_one_above_has_moved_to(archive, tmp_path):
    archive.pdf("Oil.")
    archive.run()
    (tmp_path / "disk").mkdir()
    archive.sources.rename(tmp_path / "disk/box")
    with open_writer(archive.corpus) as writer:
        for folder in ("disk", "disk/box"):
            found = found_again(archive.document(writer), Storage(archive.corpus), [str(tmp_path / folder)])
            assert found.files[0].address == str(tmp_path / "disk/box/log.pdf")


def test_going_back_to_the_machines_reading_holds_when_the_file_changes_back(archive):
    archive.image("1.png", 1)
    archive.image("2.png", 2)
    archive.run(volumes=True)
    archive.correct(1, "A mistake.")
    archive.image("2.png", 99)
    archive.run()
    with open_writer(archive.corpus) as writer:
        document = archive.document(writer)
        (correction,) = archive.contents.readings(document, [1])
        writer.commit(
            [restoring_entry(Corpus(archive.corpus), document.doc_id, 1, correction.id, correction.corrects, 0)]
        )
    archive.image("2.png", 2)
    assert (archive.run(), archive.texts()) == ([], ["run 1 page 1", "run 1 page 2"])


def test_images_that_were_read_one_by_one_become_their_volume_with_their_readings(archive):
    for number in (1, 2):
        archive.image(f"{number}.png", number)
        with open_writer(archive.corpus) as writer:
            doc_id = add_file(writer, archive.sources / f"{number}.png", survey=False)
            image = SourceImage(20, 20, None, f"{number}.png", doc_id)
            read_as(writer, doc_id, 1, content_of(f"Loose {number}."), facts=PageFacts(1, 1, image=image))
    assert (archive.run(volumes=True), archive.texts()) == ([], ["Loose 1.", "Loose 2."])
    archive.remove("box")
    assert archive.files() == []
