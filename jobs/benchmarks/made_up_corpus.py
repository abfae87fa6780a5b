"""A sealed corpus of one-page documents, written straight to the store. Its vectors are random."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cluster.hub import fetch_model
from cluster.settings import EmbedderSettings
from jobs.benchmarks.paper import prose
from pipelines.model.page import Block, Content, PageFacts, Route
from pipelines.model.reading import Passages, Reading
from pipelines.model.source import Inspection, Source
from pipelines.search.chunks import chunks_of
from pipelines.search.embedder import Embedder
from pipelines.storage.header import pinned, write_header
from pipelines.storage.storage import Storage
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Listed, Opened, embedded_entry, read_entry
from pipelines.store.sealing import seal
from pipelines.store.writer import Writer

DOCUMENTS_PER_COMMIT = 100
SENTENCES = 8


def doc_id_of(number: int) -> str:
    return hashlib.sha256(str(number).encode()).hexdigest()


def plain_text(number: int) -> str:
    return prose(number, SENTENCES)


def write_corpus(
    folder: Path, documents: int, embedder: EmbedderSettings, text_of: Callable[[int], str] = plain_text
) -> Path:
    storage, dimension = Storage(folder), Embedder(embedder).dimension
    write_header(storage, pinned(embedder, fetch_model(embedder.model, embedder.revision)))
    with Writer(storage) as writer:
        for first in range(0, documents, DOCUMENTS_PER_COMMIT):
            numbers = range(first, min(first + DOCUMENTS_PER_COMMIT, documents))
            writer.commit([entry for number in numbers for entry in _entries(number, text_of(number), dimension)])
            contents, known = Contents(storage), writer.catalogue.documents
            writer.commit([seal(contents, known[doc_id_of(number)], dimension) for number in numbers])
    return folder


def _entries(number: int, text: str, dimension: int) -> list[Entry]:
    doc_id, source = doc_id_of(number), Source("/made-up", f"{number}.pdf", f"{number}.pdf", 1, "made up")
    content = Content((Block("paragraph", text, (0.1, 0.1, 0.9, 0.3)),))
    reading = Reading(1, "text", Route("text", "text"), content, PageFacts(595, 842))
    chunks = chunks_of(reading)
    vectors = np.random.default_rng(number).standard_normal((len(chunks), dimension), np.float32)
    passages = Passages(chunks, tuple(vector.tobytes() for vector in vectors / dimension**0.5))
    return [
        Entry(Listed(source)),
        Entry(Opened(source.key, Inspection(doc_id, 1, (1,)))),
        read_entry(doc_id, reading, replaces=0),
        embedded_entry(doc_id, 1, reading.id, passages),
    ]
