"""A shard is a run of one document's pages, with all that a worker needs to open them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, groupby
from pathlib import Path

from msgspec import Struct

from pipelines.documents.base import Document
from pipelines.model.source import Inspection
from pipelines.pages.attachments import unpacked
from pipelines.sources.files import DiscoveredSource, File
from pipelines.sources.local_files import local_paths


class Shard(Struct, frozen=True):
    doc_id: str
    pages: tuple[int, ...]
    files: tuple[File, ...]  # Of a volume, only those that hold these pages.
    offset: int  # Pages of the document that come before the first of those files.
    language: str | None = None


def shards_of(found: DiscoveredSource, inspection: Inspection, pages: Sequence[int], size: int) -> Iterator[Shard]:
    ends = list(accumulate(inspection.file_pages))
    first = 0
    for _, run in groupby(pages, key=lambda page: (page - 1) // size):
        numbers = tuple(run)
        while ends[first] < numbers[0]:
            first += 1
        last = next(position for position in range(first, len(ends)) if ends[position] >= numbers[-1])
        offset = ends[first - 1] if first else 0
        yield Shard(inspection.doc_id, numbers, found.files[first : last + 1], offset, found.source.language)


@contextmanager
def opened(files: Sequence[File], passwords: Sequence[str]) -> Iterator[Document]:
    from pipelines.documents.opening import open_document  # Keeps native parsers out of processes that only plan.

    with source_paths(files, passwords) as paths, closing(open_document(paths, passwords)) as document:
        yield document


@contextmanager
def source_paths(files: Sequence[File], passwords: Sequence[str]) -> Iterator[list[Path]]:
    """One source's files on this machine, also where it is attached to another."""
    with local_paths(files) as paths, unpacked(paths, files[0].within, passwords) as inner:
        yield inner
