"""A source of a document, and what opening it showed. Both are stored, so fields may be added but not changed."""

from datetime import date

from msgspec import Struct


class Source(Struct, frozen=True, omit_defaults=True):
    """A file, or a folder of page images, as it was when a job listed it."""

    root: str
    path: str  # Relative to the root, which can move.
    name: str
    size: int
    stamp: str  # Changes when the file does, so that an unchanged one need not be hashed again. "" if lost.
    identifier: str | None = None
    language: str | None = None
    fields: dict[str, str] = {}
    within: tuple[int, ...] = ()  # Of an attached file: its key in each PDF that holds it, from the outermost in.

    @property
    def key(self) -> str:
        return f"{self.root.removesuffix('/')}/{self.path}"


class SkippedFile(Struct, frozen=True, omit_defaults=True):
    """One that a job came across and did not take for a source."""

    name: str
    path: str
    reason: str
    missing: bool = False  # It ought to have been there to read.
    restricted_until: date | None = None  # By its row in a manifest.


class AttachedFile(Struct, frozen=True, omit_defaults=True):
    key: int
    name: str  # No other of the same PDF has it.
    size: int
    error: str | None = None  # Why it is not read.


class Inspection(Struct, frozen=True, omit_defaults=True):
    """What hashing and opening a source showed."""

    doc_id: str
    size: int
    file_pages: tuple[int, ...] = ()  # Pages in each of its files. Empty if it could not be opened.
    metadata: dict[str, str] = {}
    error: str | None = None
    error_code: str | None = None
    attached: tuple[AttachedFile, ...] | None = None  # Its PDFs and images. None if nobody has looked.
    other_attached: int = 0  # Files of other kinds.
    fingerprints: bytes = b""  # Of its pages, packed. Empty if nobody has taken them.

    @property
    def known(self) -> bool:
        """False where recovery saved some readings of a document, but not how many pages it has."""
        return bool(self.file_pages or self.error)
