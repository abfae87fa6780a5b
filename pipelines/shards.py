"""A shard is a run of one document's pages, with all that a worker needs to open them."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, groupby
from pathlib import Path

from msgspec import Struct

from pipelines.documents.base import Document
from pipelines.sources.disk import watched
from pipelines.sources.downloads import downloaded
from pipelines.sources.files import File, Found
from pipelines.store.events import Inspection


class Shard(Struct, frozen=True):
    doc_id: str
    pages: tuple[int, ...]
    files: tuple[File, ...]  # Of a volume, only those that hold these pages.
    offset: int  # Pages of the document that come before the first of those files.
    language: str | None = None


def shards_of(found: Found, inspection: Inspection, pages: Sequence[int], size: int) -> Iterator[Shard]:
    ends = list(accumulate(inspection.file_pages))
    first = 0
    for _, run in groupby(pages, key=lambda page: (page - 1) // size):
        numbers = tuple(run)
        while ends[first] < numbers[0]:
            first += 1
        last = next(position for position in range(first, len(ends)) if ends[position] >= numbers[-1])
        offset = ends[first - 1] if first else 0
        yield Shard(inspection.doc_id, numbers, found.files[first : last + 1], offset, found.source.language)


def identify(files: Sequence[File], volume: bool) -> str:
    """The SHA-256 of a file. Of a volume, that of its files' digests, joined in order."""
    digests = []
    for file in files:
        with local_paths([file]) as (path,), path.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if volume else digests[0].hex()


@contextmanager
def opened(files: Sequence[File], passwords: Sequence[str]) -> Iterator[Document]:
    from pipelines.documents.opening import open_document  # Keeps native parsers out of processes that only plan.

    with local_paths(files) as paths, closing(open_document(paths, passwords)) as document:
        yield document


@contextmanager
def local_paths(files: Sequence[File]) -> Iterator[list[Path]]:
    """One source's files on this machine. Raises SourcesAwayError or SourceUnavailableError, also on leaving."""
    if all(file.local_path for file in files):
        with watched(files):
            yield [Path(file.address) for file in files]
    else:
        with downloaded(files) as paths:
            yield paths
