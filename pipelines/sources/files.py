"""A source as a job holds it: the description that the corpus stores, and the files behind it."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pipelines.store.events import Source


class File(Struct, frozen=True, array_like=True):
    raw_path: bytes  # A file's name need not be valid text.
    size: int
    modified_ns: int

    @classmethod
    def at(cls, path: Path) -> "File":
        status = path.stat()
        return cls(bytes(path), status.st_size, status.st_mtime_ns)

    @property
    def path(self) -> Path:
        return Path(os.fsdecode(self.raw_path))


class Found(Struct, frozen=True):
    source: Source
    files: tuple[File, ...]  # One, or the page images of a volume in order.
    volume: bool = False
    described: bool = False  # By a manifest, whose fields then replace those in the corpus.


def found_at(root: Path, path: Path, members: Sequence[Path]) -> Found:
    files = tuple(map(File.at, members))
    stamps = [(file.path.name, file.size, file.modified_ns) for file in files]
    name = as_text(path.relative_to(root))
    stamp = hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]
    return Found(Source(as_text(root), name, name, sum(file.size for file in files), stamp), files, path != members[0])


def as_text(path: Path | str) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")
