"""Corpora of real files, made without Ray, and a backend for looking at them."""

import threading

from msgspec.structs import replace

from cluster.settings import load_settings
from pipelines.model.page import PageFacts, Route
from pipelines.model.reading import Reading
from pipelines.pages.results import Failed, failure_entry
from pipelines.pages.shards import shards_of
from pipelines.pages.steps import Steps
from pipelines.sources.discover import discover
from pipelines.store.events import Entry, Listed, Opened, read_entry
from pipelines.store.writer import Writer
from tests.backends import ScriptedBackend

SCAN_ROUTE = Route("ocr", "ocr", ("no text layer",))


class ReviewBackend(ScriptedBackend):
    """It commits without embedding, as the service does, and so needs no model."""

    _drawing = threading.Lock()  # PyMuPDF is not safe in threads.

    def commit(self, corpus, entries):
        with self._lock, Writer(self.corpora()[corpus]) as writer:
            return writer.commit(entries)

    def isolated(self, step, *arguments):
        with self._drawing:
            return step(*arguments)


def add_file(writer, path, survey=True, passwords=()) -> str:
    """Surveyed, its text layers are read and its scans wait for OCR."""
    steps = Steps(load_settings(), ("text", "ocr"), passwords)
    (found,) = discover([str(path)]).found
    inspection = steps.inspect(found)
    writer.commit([Entry(Listed(found.source)), Entry(Opened(found.source.key, inspection))])
    states = writer.catalogue.documents[inspection.doc_id].pages
    for shard in shards_of(found, inspection, range(1, len(states) + 1) if survey else (), 16):
        writer.commit(steps.survey(shard, [states[page - 1] for page in shard.pages]))
    return inspection.doc_id


def read_as(writer, doc_id, page, content, lane="ocr", due=None, **fields) -> Reading:
    reading = replace(Reading(page, lane, SCAN_ROUTE, content, PageFacts(595, 842)), **fields)
    replaces = writer.catalogue.documents[doc_id].pages[page - 1].reading
    entry = read_entry(doc_id, reading, replaces=replaces, low=content.confidence < 0.85, due=due)
    assert writer.commit([entry]) == [True]
    return reading


def fail_page(writer, doc_id, page, message="the lane timed out", lane="ocr") -> None:
    state = writer.catalogue.documents[doc_id].pages[page - 1]
    assert writer.commit([failure_entry(doc_id, page, state, lane, Failed("timeout", message))]) == [True]
