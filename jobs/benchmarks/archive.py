"""The user's files, sorted into born-digital ones and scans, and copied for jobs that must be longer than they are."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import groupby, product
from pathlib import Path

from msgspec.structs import replace

from cluster.errors import UsageError
from cluster.settings import Settings
from jobs.benchmarks.harness import shards_in
from jobs.benchmarks.pool import pages_in, pooled
from jobs.benchmarks.readers import scanned_pages
from jobs.running.request import JobRequest
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps


@dataclass(frozen=True)
class Archive:
    shards: tuple[Shard, ...]

    @property
    def pages(self) -> int:
        return pages_in(self.shards)

    def write(self, folder: Path, copies: int) -> Path:
        """Equal files would be read once, so each copy ends in a comment of its own."""
        folder.mkdir(parents=True)
        files = dict.fromkeys(Path(shard.files[0].address) for shard in self.shards)
        for number, (_, file) in enumerate(product(range(copies), files)):
            (folder / f"{number:06}{file.suffix}").write_bytes(file.read_bytes() + f"\n% {number}\n".encode())
        return folder


def sort_out(request: JobRequest, cores: int) -> tuple[Archive, Archive]:
    """Born-digital files and scans. A file is a scan if most of its pages have no sound text layer."""
    if not all(file.local_path for found in request.found for file in found.files):
        raise UsageError("this benchmark takes files on this machine, since it would otherwise measure the network")
    steps = Steps(at_fast(request.settings), ("text", "ocr"))
    if not (shards := shards_in(request, steps)):
        raise UsageError("none of these files opens")
    scanned = dict(zip(shards, pooled(partial(scanned_pages, steps), shards, (), cores)[0], strict=True))
    typed: list[Shard] = []
    scans: list[Shard] = []
    for _, group in groupby(shards, lambda shard: shard.doc_id):
        parts = list(group)
        if 2 * sum(scanned[shard] for shard in parts) > pages_in(parts):
            scans += _single_pages(parts)
        else:
            typed += parts
    return Archive(tuple(typed)), Archive(tuple(scans))


def at_fast(settings: Settings) -> Settings:
    return settings.model_copy(update={"reading": settings.reading.model_copy(update={"quality": "fast"})})


def _single_pages(shards: Iterable[Shard]) -> list[Shard]:
    """So that no process of a pool is left with a long shard at the end."""
    return [replace(shard, pages=(page,)) for shard in shards for page in shard.pages]
