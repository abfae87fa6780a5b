"""`pecia verify`, on a corpus's own files or through its service."""

from pathlib import Path

from rich.console import Console

from cluster.settings import load_settings
from jobs.cli.output.terminal import counted, printable
from jobs.client.discovery import Served
from pipelines.indexing.in_process import finish_indexing
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage
from pipelines.store.coverage import Coverage, corpus_coverage
from pipelines.store.follower import Follower
from pipelines.store.repair.verify import Damage, check_corpus
from pipelines.store.writer import Writer
from serve_apps.api.schemas import Verification


def verification(place: Served | Storage, config: Path | None, *, repair: bool, sources: bool) -> Verification:
    if isinstance(place, Served):
        return place.client.verify(place.name, repair=repair, sources=sources)
    if repair:
        settings = load_settings(config)
        storage = Storage(place.location, settings.limits.outage_s)
        return Verification.of(_repair(storage, sources, settings.reading.low_confidence))
    return Verification.of(check_corpus(place, sources=sources))


def print_verification(out: Console, result: Verification, place: Served | Storage) -> None:
    for damage in result.damage:
        told = f"; {damage.remedy}" if damage.remedy and (damage.repaired or not damage.document) else ""
        out.print(printable(f"{damage.document}: {damage.file} {damage.problem}{told}".removeprefix(": ")))
    if result.sound:
        coverage = _coverage(place)
        unread = coverage.pages_total - coverage.pages_searched - coverage.pages_failed
        waiting = f" Still to be read, by running their job again: {counted(unread, 'page')}." if unread else ""
        out.print(f"The corpus is sound.{waiting}")
    elif any(damage.document and damage.remedy and not damage.repaired for damage in result.damage):
        out.print("`pecia verify --repair` mends the corpus's own files.")


def _repair(storage: Storage, sources: bool, low_confidence: float) -> list[Damage]:
    """Recovers the journal, and rebuilds all that follows from a document's pages."""
    corpus_embedder(storage)  # Before the lock, which would leave a file in a folder that is no corpus.
    with Writer(storage, low_confidence) as writer:
        found = [Damage("", one.key, one.problem, True, one.remedy) for one in writer.mended]
        found += check_corpus(storage, sources=sources, commit=writer.commit)
        if any(damage.repaired for damage in found):
            finish_indexing(writer, storage)
    return found


def _coverage(place: Served | Storage) -> Coverage:
    if isinstance(place, Served):
        return place.client.status(place.name).coverage
    return corpus_coverage(Follower(place).catalogue)
