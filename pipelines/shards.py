"""A shard is a run of one document's pages, with all that a worker needs to open them."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import accumulate, groupby

from msgspec import Struct

from pipelines.documents.base import Document
from pipelines.sources.files import File, Found
from pipelines.store.events import Inspection


class SourceUnavailableError(Exception):
    """The file is gone, closed to Pecia, or no longer the one that was listed."""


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
        with _available(file), file.path.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if volume else digests[0].hex()


@contextmanager
def opened(files: Sequence[File], passwords: Sequence[str]) -> Iterator[Document]:
    from pipelines.documents.opening import open_document  # Keeps native parsers out of processes that only plan.

    for file in files:
        with _available(file):
            file.path.open("rb").close()
    with closing(open_document([file.path for file in files], passwords)) as document:
        yield document


@contextmanager
def _available(file: File) -> Iterator[None]:
    try:
        yield
        if File.at(file.path) != file:
            raise SourceUnavailableError("the file changed during the job; run again to read it as it is now")
    except OSError as error:
        raise SourceUnavailableError(f"the file cannot be read: {error.strerror}") from None
