"""A source's bytes as files on this machine, wherever they are kept."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from pipelines.sources.disk import watched
from pipelines.sources.downloads import downloaded
from pipelines.sources.files import File


@contextmanager
def local_paths(files: Sequence[File]) -> Iterator[list[Path]]:
    """One source's files on this machine. Raises SourcesAwayError or SourceUnavailableError, also on leaving."""
    if all(file.local_path for file in files):
        with watched(files):
            yield [Path(file.address) for file in files]
    else:
        with downloaded(files) as paths:
            yield paths


def identify(files: Sequence[File], volume: bool) -> str:
    """The SHA-256 of a file. Of a volume, that of its files' digests, joined in order."""
    return id_of(digests_of(files), volume)


def id_of(digests: Sequence[bytes], volume: bool) -> str:
    return hashlib.sha256(b"".join(digests)).hexdigest() if volume else digests[0].hex()


def digests_of(files: Sequence[File]) -> list[bytes]:
    digests = []
    for file in files:
        with local_paths([file]) as (path,), path.open("rb") as stream:
            digests.append(hashlib.file_digest(stream, "sha256").digest())
    return digests
