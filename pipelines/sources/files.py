"""A source as a job holds it: the description that the corpus stores, and the files behind it."""

import hashlib
import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pipelines.model.source import Source
from pipelines.storage.s3 import SCHEME, is_s3


class File(Struct, frozen=True, array_like=True, gc=False):
    raw_address: bytes  # A file's name need not be valid text.
    size: int
    version: int | str  # When it was modified, in nanoseconds, or its ETag.
    depth: int = 1  # How far below the folder in which it was looked for.
    within: tuple[int, ...] = ()  # If what is meant is a file attached to this one: as in `Source`.

    @classmethod
    def at(cls, path: Path | str) -> "File":
        status = os.stat(path)
        return cls(os.fsencode(path), status.st_size, status.st_mtime_ns)

    @property
    def address(self) -> str:
        """An absolute path, or s3://bucket/key."""
        return os.fsdecode(self.raw_address)

    @property
    def name(self) -> str:
        return os.path.basename(self.address)

    @property
    def root(self) -> str:
        return self.address.rsplit("/", self.depth)[0] or "/"

    @property
    def local_path(self) -> Path | None:
        return None if is_s3(self.address) else Path(self.address)

    def under(self, root: str) -> "File":
        return replace(self, depth=relative(self.address, root).count("/") + 1)


class DiscoveredSource(Struct, frozen=True):
    source: Source
    files: tuple[File, ...]  # One, or the page images of a volume in order.
    volume: bool = False
    described: bool = False  # By a manifest, whose fields then replace those in the corpus.
    sets_restriction: bool = False  # That manifest has a column for it. Only then may it open a closed file.


def found_at(root: str, address: str, files: Sequence[File]) -> DiscoveredSource:
    stamps = [(file.name, file.size, file.version) for file in files]
    name = as_text(relative(address, root))
    stamp = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
    source = Source(as_text(root), name, name, sum(file.size for file in files), stamp)
    return DiscoveredSource(source, tuple(files), address != files[0].address)


def relative(address: str, root: str) -> str:
    return address.removeprefix(root).lstrip("/")


def parent(address: str) -> str:
    return SCHEME if is_s3(address) and address.count("/") == 2 else os.path.dirname(address)


def as_text(path: Path | str) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def spellings(text: str) -> list[str]:
    """The addresses that `as_text` may have made this from."""
    raw = re.sub(r"\\x([89a-f][0-9a-f])", lambda match: chr(0xDC00 + int(match[1], 16)), text)
    return [text] if raw == text or is_s3(text) else [text, raw]
