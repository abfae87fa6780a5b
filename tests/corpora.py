"""Corpora made without Ray, from plain text."""

import hashlib
from pathlib import Path

from cluster.settings import load_settings
from pipelines.model.page import Block, Content, Line, PageFacts, Route, Word
from pipelines.model.reading import Passages, Reading
from pipelines.model.source import Inspection, Source
from pipelines.search.chunks import chunks_of
from pipelines.storage.header import has_header, write_header
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Listed, Opened, embedded_entry, read_entry
from pipelines.store.sealing import seal
from pipelines.store.writer import Writer

DIMENSION = 4
TEXT_ROUTE = Route("text", "text")


def open_writer(folder: Path | str, **options) -> Writer:
    storage = Storage(folder, **options)
    if not has_header(storage):
        write_header(storage, load_settings().search.embedder)
    return Writer(storage)


def add_document(writer, name, pages, **described) -> str:
    """A document of that many pages, none of them read."""
    doc_id = hashlib.sha256(name.encode()).hexdigest()
    source = Source("/archive", name, name, 1, "stamp", **described)
    writer.commit([Entry(Listed(source)), Entry(Opened(source.key, Inspection(doc_id, 1, (pages,))))])
    return doc_id


def content_of(text, **fields) -> Content:
    """A paragraph for each line of the text, with its words in a row."""
    blocks = []
    for row, line in enumerate(text.splitlines()):
        top, parts = 0.1 + 0.02 * row, line.split()
        width = 0.8 / len(parts)
        words = [Word(part, (0.1 + n * width, top, 0.1 + (n + 1) * width, top + 0.02)) for n, part in enumerate(parts)]
        box = (0.1, top, 0.9, top + 0.02)
        blocks.append(Block("paragraph", line, box, lines=(Line(line, box, tuple(words)),)))
    return Content(tuple(blocks), **fields)


def read_page(writer, doc_id, page, text, lane="text", due=None, **fields) -> Reading:
    reading = Reading(page, lane, TEXT_ROUTE, content_of(text, **fields), PageFacts(595, 842))
    replaces = writer.catalogue.documents[doc_id].pages[page - 1].reading
    assert writer.commit([read_entry(doc_id, reading, replaces=replaces, due=due)]) == [True]
    return reading


def seal_without_model(writer, folder, doc_id):
    """With constant vectors, for tests of the store that never search."""
    contents, document = Contents(Storage(folder)), writer.catalogue.documents[doc_id]
    pages = [number for number, page in enumerate(document.pages, 1) if page.unembedded]
    for reading in contents.readings(document, pages):
        chunks = chunks_of(reading)
        passages = Passages(chunks, (bytes(4 * DIMENSION),) * len(chunks))
        writer.commit([embedded_entry(doc_id, reading.page, reading.id, passages)])
    writer.commit([seal(contents, document, DIMENSION)])
