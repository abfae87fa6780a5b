import csv
import tracemalloc
from datetime import date

import pytest
from bs4 import BeautifulSoup

from cluster.errors import UsageError
from pipelines.corpus import Corpus
from pipelines.job_records.records import JobRecord, Usage
from pipelines.model.page import Content
from pipelines.model.reading import Reading
from pipelines.model.source import SkippedFile, Source
from pipelines.report.report import write_report
from pipelines.review.corrections import Edit, correction_entry
from pipelines.review.sample import Draw, sampled_pages
from pipelines.storage.storage import Storage
from pipelines.store.coverage import Progress, corpus_coverage
from pipelines.store.events import Entry, Listed, Removed, Restricted, Skipped, Unreadable, read_entry
from pipelines.store.tables.keys import table_key
from tests.corpora import add_document, content_of, open_writer, seal_without_model
from tests.questions import NO_RERANKER
from tests.released import copy_of_format_1
from tests.reviewing import SCAN_ROUTE, fail_page, read_as
from tests.running import pecia

TRUE = "one two three four five six seven eight nine ten"
SLIP = TRUE.replace("six", "s1x")


class Archive:
    def __init__(self, folder, writer):
        self.folder, self.writer, self.storage = folder, writer, Storage(folder)
        self.corpus = Corpus(folder, NO_RERANKER)
        self.out = folder.parent / "report"
        self.out.mkdir()

    def add(self, name, texts, language="en", **described):
        doc_id = add_document(self.writer, name, len(texts), **described)
        for page, text in enumerate(texts, 1):
            read_as(self.writer, doc_id, page, content_of(text, language=language))
        return doc_id

    def draw(self, size, seed=0):
        (draw := Draw(size, seed, "ann")).save(self.storage)
        return [one[:2] for one in sampled_pages(self.corpus.catalogue_view.current_documents(), draw)]

    def check(self, places, text=None):
        """With no text, they are accepted."""
        for doc_id, page in places:
            seen = self.writer.catalogue.documents[doc_id].pages[page - 1].reading
            edits = None if text is None else [Edit(text=text)]
            assert self.writer.commit([correction_entry(self.corpus, doc_id, page, seen, edits, "ann")]) == [True]

    def report(self, column=None):
        return write_report(self.corpus.catalogue_view, self.out, column)

    def rows(self, name):
        with (self.out / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]

    @property
    def page(self):
        return BeautifulSoup((self.out / "report.html").read_text("utf-8"), "html.parser")


@pytest.fixture
def archive(tmp_path):
    with open_writer(tmp_path / "archive") as writer:
        yield Archive(tmp_path / "archive", writer)


def test_every_page_is_counted_once_in_each_table_sealed_or_not(archive):
    writer = archive.writer
    seal_without_model(writer, archive.folder, archive.add("Box 10/log.pdf", [TRUE] * 2))
    archive.add("loose/brief.pdf", [TRUE], "de", fields={"Box": "Box 9", "series": "letters"})
    mixed = add_document(writer, "Box 10/mixed.pdf", 5)
    read_as(writer, mixed, 1, content_of(SLIP, confidence=0.52, language="en"))
    read_as(writer, mixed, 2, Content(), "text")
    read_as(writer, mixed, 3, content_of(TRUE, language="en"), due="standard")
    fail_page(writer, mixed, 4)
    archive.report()
    # Pages, and of them: read, corrected, low, blank, failed, provisional, waiting.
    assert archive.rows("boxes") == [["Box 9", *"11000000"], ["Box 10", *"72011111"]]
    assert archive.rows("languages") == [["en", *"42010010"], ["de", *"11000000"], ["", *"30001101"]]
    assert archive.rows("lanes") == [["text", *"10001000"], ["ocr", *"63010110"], ["", *"10000001"]]
    assert [row for row in archive.rows("confidence") if row[2] != "0"] == [
        ["0.500000", "0.550000", "1"],
        ["0.950000", "1.000000", "4"],
    ]
    assert dict(archive.rows("summary")).items() >= {"pages": "8", "words": "50", "word_accuracy": ""}.items()
    assert "German (de)" in archive.page.text

    archive.report("Series")
    assert [row[:2] for row in archive.rows("boxes")] == [["(none)", "7"], ["letters", "1"]]
    with pytest.raises(UsageError, match="no column 'shelf'; it has Box, series"):
        archive.report("shelf")


def test_what_is_left_out_is_named_with_its_reason_and_stays_text(archive):
    writer, name = archive.writer, "=1+1<script>alert(1)</script>.pdf"
    fail_page(writer, add_document(writer, name, 1, fields={"box": "<img src=x>"}), 1, "<b>timed out</b>")
    locked, later = (Source("/archive", one, one, 1, "stamp") for one in ("locked.pdf", "later.pdf"))
    skipped = SkippedFile("notes.doc", "/archive/notes.doc", "not a PDF")
    damaged, removed = archive.add("damaged.pdf", [TRUE]), archive.add("gone.pdf", [TRUE])
    seal_without_model(writer, archive.folder, damaged)
    archive.storage.write(table_key("pages", damaged), b"rot")
    events = Listed(locked), Listed(later), Unreadable(locked.key, "no access"), Skipped("/archive", (skipped,))
    writer.commit([Entry(event) for event in (*events, Removed(removed))])
    archive.draw(5)
    census = archive.report().census
    assert [(row[0], row[1], row[4][:16]) for row in archive.rows("left-out")] == [
        ("File not opened yet", "later.pdf", "no job has reach"),
        ("File would not open", "locked.pdf", "no access"),
        ("Page failed", f"'{name}", "<b>timed out</b>"),
        ("Results damaged", "damaged.pdf", "its files in the"),
        ("File skipped", "notes.doc", "not a PDF"),
    ]
    assert (census.documents_removed, census.files_unread, census.outcomes.total()) == (1, 2, 2)
    page = archive.page
    assert not page.select("script, img, b, link") and name in page.text and "gone.pdf" not in page.text


def test_a_whole_corpus_checked_gives_the_machines_exact_accuracy(archive):
    log = archive.add("log.pdf", [TRUE, SLIP, "stray marks"])
    rest = add_document(archive.writer, "rest.pdf", 3)
    fail_page(archive.writer, rest, 1)
    read_as(archive.writer, rest, 2, Content(), "text")
    read_as(archive.writer, rest, 3, Content(), "text")
    archive.draw(100)
    archive.check([(log, 1), (rest, 2)])
    archive.check([(log, 2)], "a first try at a correction")
    archive.check([(log, 2), (rest, 1)], TRUE)
    archive.check([(log, 3)], "")
    archive.check([(rest, 3)], "faint pencil")
    seal_without_model(archive.writer, archive.folder, log)
    assert archive.report().estimate == pytest.approx([19 / (30 + 2 + 2)] * 3)
    assert "machine's reading, before any correction" in archive.page.text


def test_only_the_sample_counts_and_no_error_in_it_is_no_proof(archive):
    log = archive.add("log.pdf", [TRUE] * 100)
    sample = archive.draw(20)
    archive.check(sample)
    estimate = archive.report().estimate
    assert estimate.accuracy == estimate.high == 1 and 0.8 < estimate.low < 0.9
    archive.check([(log, page) for page in range(1, 20) if (log, page) not in sample], "all of it was wrong")
    assert archive.report().estimate == estimate
    assert archive.draw(30)[:20] == sample
    assert archive.report().estimate == estimate and "only its first 20 pages count" in archive.page.text
    assert archive.draw(20, seed=1) != sample
    assert archive.report().estimate is None and "not all been checked" in archive.page.text


def test_skipped_pages_count_as_wrong_and_stray_checks_not_at_all(archive):
    archive.add("log.pdf", [TRUE] * 60)
    sample = archive.draw(50)
    archive.check(sample[5::2])
    assert archive.report().estimate is None
    archive.check(sample[:3] + sample[4:20:2])
    findings = archive.report()
    assert (len(findings.sample.counted), findings.sample.skipped) == (22, 2)
    assert findings.estimate.accuracy == pytest.approx(20 / 22) and findings.estimate.high == 1
    assert [row[-1] for row in archive.rows("sample")] == ["yes"] * 22 + ["no"] * 28


def test_pages_that_come_later_join_the_sample_and_rereading_is_owned_up_to(archive):
    log = archive.add("log.pdf", [TRUE] * 30)
    archive.draw(20, seed=7)
    first = archive.draw(20)
    archive.check(first)
    later = archive.add("later.pdf", [TRUE] * 30)
    for page in range(1, 31):  # As a model's reading follows OCR's.
        read_as(archive.writer, later, page, content_of(SLIP), "standard")
    assert archive.report().estimate is None
    joined = [place for place in archive.draw(20) if place not in first]
    archive.check(joined, TRUE)
    findings = archive.report()
    assert findings.estimate.accuracy == pytest.approx(1 - len(joined) / 200) and not findings.census.pages_reread

    seal_without_model(archive.writer, archive.folder, log)
    read_as(archive.writer, log, next(n for n in range(1, 31) if (log, n) not in first), content_of(SLIP))
    archive.report()
    assert "read again since checking began: 1." in archive.page.text and "other seeds: 7." in archive.page.text


def test_hours_are_the_jobs_own_and_say_what_is_not_known(archive):
    JobRecord([], progress=Progress(corpus_coverage(archive.writer.catalogue), {}, True)).save(archive.storage)
    JobRecord([], state="queued").save(archive.storage)
    archive.report()
    assert dict(archive.rows("summary"))["gpu_hours"] == "" and "no job of this corpus has rec" in archive.page.text
    for _ in range(2):
        JobRecord([], usage=Usage(1800, 16 * 1800, 2 * 1800)).save(archive.storage)
    assert archive.report().hours == (2, 1, 1, 16, 2) and "The hours are too low" in archive.page.text


def test_the_command_leaves_out_restricted_documents_unless_asked(archive):
    archive.add("Box 1/log.pdf", [TRUE])
    closed = add_document(archive.writer, "Asylum/patients.pdf", 2)
    fail_page(archive.writer, closed, 1)
    archive.writer.commit([Entry(Restricted(closed, date.max))])
    archive.draw(10)
    command = "report", "--corpus", archive.folder, "--to", archive.out
    assert pecia(*command).stdout.startswith("Word accuracy is not known")
    assert not any("Asylum" in file.read_text() or closed in file.read_text() for file in archive.out.iterdir())
    assert dict(archive.rows("summary")).items() >= {"pages": "1", "sample_population": "1"}.items()
    assert pecia(*command, "--restricted").returncode == 0
    assert "Asylum/patients.pdf" in archive.page.text and len(archive.rows("sample")) == 2


def test_a_corpus_of_format_1_gets_a_report(tmp_path):
    findings = write_report(Corpus(copy_of_format_1(tmp_path / "corpus", tmp_path)).catalogue_view, tmp_path)
    assert (findings.census.outcomes.total(), findings.census.outcomes["corrected"], findings.hours.cpu) == (7, 1, None)


def test_memory_does_not_grow_with_the_pages(archive):
    def peak_after(numbers):
        for number in numbers:
            doc_id = add_document(archive.writer, f"{number}.pdf", 100)
            failed = (
                Reading(page, "ocr", SCAN_ROUTE, error="timed out", error_code="timeout") for page in range(1, 101)
            )
            archive.writer.commit([read_entry(doc_id, reading, replaces=0) for reading in failed])
        archive.report()  # The catalogue is loaded.
        tracemalloc.start()
        archive.report()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert 1.2 * peak_after(range(20)) > peak_after(range(20, 60))
    assert len(archive.rows("left-out")) == 6000 and "25 of 6,000" in archive.page.text
