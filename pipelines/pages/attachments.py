"""Finds the PDFs and images that a PDF carries, and gets them out again to be read."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from pipelines.documents.base import DocumentError
from pipelines.model.file_kinds import HEAD_BYTES, kind_by_name, sniff
from pipelines.model.source import AttachedFile

# By depth: in a source file, in a file that is attached to that, and so on. None is read from any deeper.
MOST_FILES = (1000, 50, 10)
MOST_BYTES = 250_000_000  # Of one, which is unpacked in memory.
MOST_BYTES_IN_ALL = 5_000_000_000  # Of one PDF's.
LONGEST_NAME = 150


def attached_files(
    path: Path, depth: int, passwords: Sequence[str], before_each: Callable[[], object]
) -> tuple[tuple[AttachedFile, ...], int]:
    """Those that are PDFs or images, some perhaps with the reason why they are not read, and how many others."""
    from pipelines.documents.pdf.attachments import list_attachments, read_attachment

    with path.open("rb") as file:
        if sniff(file.read(HEAD_BYTES)) != "pdf":
            return (), 0
    try:
        listed = list_attachments(path, passwords)
    except DocumentError as error:
        return (AttachedFile(0, "attached files", 0, error.message),), 0
    most = MOST_FILES[depth] if depth < len(MOST_FILES) else 0
    found: dict[str, AttachedFile] = {}
    others, room = 0, MOST_BYTES_IN_ALL
    for key, name, size in listed[:most]:
        before_each()
        name = _unused(name, found)
        try:
            data = read_attachment(path, key, min(MOST_BYTES, room), passwords)
        except DocumentError as error:
            room -= min(MOST_BYTES, room)
            if kind_by_name(name):
                found[name] = AttachedFile(key, name, size or 0, f"{error.message}; save it as a file of its own")
            else:
                others += 1
            continue
        room -= len(data)
        if sniff(data[:HEAD_BYTES]) or kind_by_name(name):
            found[name] = AttachedFile(key, name, len(data))
        else:
            others += 1
    if len(listed) > most:
        name = _unused(f"{len(listed) - most} more", found)
        cause = f"only {most:,} attached files are read at this depth; save the others as files of their own"
        found[name] = AttachedFile(0, name, 0, cause)
    return tuple(found.values()), others


@contextmanager
def unpacked(paths: list[Path], within: Sequence[int], passwords: Sequence[str]) -> Iterator[list[Path]]:
    """The same paths if `within` is empty. Otherwise a temporary copy of the file that these keys lead to."""
    with ExitStack() as copies:
        for key in within:
            from pipelines.documents.pdf.attachments import read_attachment

            data = read_attachment(paths[0], key, MOST_BYTES, passwords)
            paths = [Path(copies.enter_context(tempfile.TemporaryDirectory(prefix="pecia-")), "attached")]
            paths[0].write_bytes(data)
        yield paths


def _unused(name: str, taken: dict[str, AttachedFile]) -> str:
    stem, suffix = os.path.splitext(name[-LONGEST_NAME:])
    names = (f"{stem} ({number}){suffix}" if number > 1 else stem + suffix for number in count(1))
    return next(name for name in names if name not in taken)
