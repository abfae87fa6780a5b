"""Corpora of real files with readings that a test dictates, and their exports, all in this process."""

import tempfile
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from pipelines.documents.opening import open_document
from pipelines.exports.context import ExportContext, Output
from pipelines.exports.export import Export
from pipelines.exports.folder import Folder
from pipelines.exports.options import ExportOptions
from pipelines.model.page import Block, Content, Line, Word
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.sources.discover import discover
from pipelines.sources.local_files import identify
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.events import Entry, Listed, Opened, read_entry
from tests.corpora import TEXT_ROUTE, open_writer, seal_without_model

BOX = (0.1, 0.1, 0.9, 0.5)


def row(*words, type="paragraph") -> Block:
    """A block of one line. Each word is a pair of text and box."""
    lefts, tops, rights, bottoms = zip(*(box for _, box in words), strict=True)
    text, box = " ".join(text for text, _ in words), (min(lefts), min(tops), max(rights), max(bottoms))
    return Block(type, text, box, lines=(Line(text, box, tuple(Word(*word, 0.9) for word in words)),))


def table(html, box=BOX) -> Block:
    return Block("table", "cells", box, html=f"<table>{html}</table>")


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder, self.sources, self.corpus = folder, folder / "sources", folder / "corpus"
        self.sources.mkdir(parents=True)
        self.writer = open_writer(self.corpus)
        self.problems = []
        self._facts = {}

    def add(self, path: Path, passwords=(), **listed) -> str:
        """A file, or a folder of page images, with no page read. `listed` is its row in the catalogue."""
        (found,) = discover([str(path)], volumes=path.is_dir()).found
        doc_id, facts, counts = identify(found.files, found.volume), [], []
        for file in found.files:
            with closing(open_document([file.local_path], passwords)) as document:
                facts += map(document.facts, range(1, document.page_count + 1))
                counts.append(document.page_count)
        self._facts[doc_id] = facts
        inspection = Inspection(doc_id, found.source.size, tuple(counts))
        self.writer.commit(
            [Entry(Listed(replace(found.source, **listed))), Entry(Opened(found.source.key, inspection))]
        )
        return doc_id

    def read(self, doc_id, page, *blocks, model="scripted", rotation=0, language=None, low=False, **fields) -> None:
        content = Content(blocks, model=model, revision="r7", rotation=rotation, language=language)
        facts = self._facts[doc_id][page - 1] if doc_id in self._facts else None
        reading = Reading(page, "ocr", TEXT_ROUTE, content, facts, **fields)
        replaces = self.writer.catalogue.documents[doc_id].pages[page - 1].reading
        assert self.writer.commit([read_entry(doc_id, reading, replaces=replaces, low=low)]) == [True]

    def seal(self, doc_id) -> None:
        seal_without_model(self.writer, self.corpus, doc_id)

    def export(self, format, to=None, passwords=(), runner=map, name_by="path", **choice) -> Path:
        """Returns the folder. What could not be exported is in `problems`."""
        storage = Storage(self.corpus)
        folder = Folder(to or tempfile.mkdtemp(dir=self.folder), storage.location, self.writer.catalogue)
        folder.hide_from_jobs()
        with folder.scratch() as scratch:
            options = ExportOptions.checked(format, **choice)._replace(name_by=name_by)
            parts = Export(CatalogueView(storage), options).parts(ExportContext(scratch, runner, 60, passwords))
            outcomes = (folder.take(one) if isinstance(one, Output) else one for part in parts for one in part)
            self.problems = list(filter(None, outcomes))
        return folder.path


def files_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())
