"""Keyword and vector search over some documents, kept in step with their state."""

import zlib
from array import array
from pathlib import Path

from msgspec import Struct

from pipelines.search.catalogue_records import description_of
from pipelines.search.index.keywords import KeywordIndex
from pipelines.search.index.passages import stored_pages
from pipelines.search.index.vectors import NearestIndex, SavedVectors
from pipelines.store.contents import Contents
from pipelines.store.state import DocumentState


class SavedIndex(Struct, frozen=True):
    """It may lag behind the keyword files, since indexing a page's keywords again does no harm."""

    held: dict[str, bytes] = {}
    vectors: SavedVectors = SavedVectors()
    described: dict[str, int] = {}


class PassageIndex:
    def __init__(self, contents: Contents, folder: Path | None = None, saved: SavedIndex | None = None) -> None:
        saved = saved or SavedIndex()
        self._contents = contents
        self.keywords = KeywordIndex(folder)
        self.nearest = NearestIndex(folder, saved.vectors)
        # For each page of each document, the id of the reading that is indexed: negative until it is embedded.
        self._held = {doc_id: array("q", data) for doc_id, data in saved.held.items()}
        self._described = dict(saved.described)  # A checksum of each document's description.

    @property
    def doc_ids(self) -> list[str]:
        return list(self._held)

    def has_held(self, doc_id: str) -> bool:
        """Also if it has been dropped, which only hides it."""
        return doc_id in self._held

    def update(self, document: DocumentState) -> bool:
        """False if there was nothing to do. If it raises OutdatedError, the next update does the rest."""
        doc_id, pages = document.doc_id, document.pages
        due = array("q", [page.reading if page.embedded else -page.reading for page in pages])
        if doc_id in self._held and len(self._held[doc_id]) != len(due):
            self.drop(doc_id)
        held = self._held[doc_id] = self._held.get(doc_id) or array("q", bytes(8 * len(due)))
        is_renamed = self._describe(document)
        if held == due:
            return is_renamed
        changed = [number for number, (old, new) in enumerate(zip(held, due, strict=True), 1) if old != new]
        self.nearest.remove(doc_id, [number for number in changed if held[number - 1] > 0])
        for number in changed:
            held[number - 1] = -abs(held[number - 1])
            if pages[number - 1].status != "read":
                self.keywords.set_page(doc_id, number, (), 0.0)
                held[number - 1] = due[number - 1]
        for page in stored_pages(self._contents, document, [n for n in changed if pages[n - 1].status == "read"]):
            state = pages[page.number - 1]
            if abs(held[page.number - 1]) != state.reading:
                self.keywords.set_page(doc_id, page.number, page.chunks, state.confidence, state.from_pixels)
            self.nearest.add(doc_id, page, state.confidence)
            held[page.number - 1] = due[page.number - 1]
        return True

    def drop(self, doc_id: str) -> bool:
        held = self._held.get(doc_id)
        if held is not None and not held:
            return False
        self.keywords.drop(doc_id)
        self._described.pop(doc_id, None)
        self.nearest.remove(doc_id, range(1, len(held or ()) + 1))
        self._held[doc_id] = array("q")
        return True

    def is_embedded(self, doc_id: str, page: int) -> bool:
        held = self._held.get(doc_id, ())
        return page <= len(held) and held[page - 1] > 0

    def saved(self) -> SavedIndex:
        held = {doc_id: held.tobytes() for doc_id, held in self._held.items()}
        return SavedIndex(held, self.nearest.saved(), dict(self._described))

    def _describe(self, document: DocumentState) -> bool:
        text = description_of(document)
        checksum = zlib.crc32(text.encode(errors="replace"))
        if self._described.get(document.doc_id) == checksum:
            return False
        self.keywords.set_description(document.doc_id, text.encode(errors="replace").decode())
        self._described[document.doc_id] = checksum
        return True
