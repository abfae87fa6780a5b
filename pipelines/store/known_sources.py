"""Finds the file behind a document that a corpus already has."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache

from msgspec.structs import replace

from cluster.errors import UsageError
from pipelines.model.source import Source
from pipelines.sources.attached import found_inside, outermost
from pipelines.sources.discover import IsVolume, found_as
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import DiscoveredSource, as_text
from pipelines.sources.local_files import identify
from pipelines.storage import uploads
from pipelines.storage.header import has_header
from pipelines.storage.storage import DamagedError, Storage
from pipelines.store.follower import Follower
from pipelines.store.state import DocumentState

_identify = lru_cache(maxsize=256)(identify)  # Each of a book's page images would otherwise hash it anew.


def found_again(document: DocumentState, storage: Storage, moved_to: Sequence[str] = ()) -> DiscoveredSource:
    """A file whose date alone is new, as after a copy or a restore, is told by its content.

    `moved_to` are folders that may have taken the place of the one in which it was found, or of one above that.
    """
    for source in document.sources.values():
        for found in filter(None, map(found_as, _places(outermost(source), storage, moved_to))):
            if source.within:
                if found.source.stamp == source.stamp:
                    return found_inside(found, source)
                continue
            with suppress(SourceUnavailableError):
                if found.source.stamp == source.stamp or (
                    found.source.size == source.size and _identify(found.files, found.volume) == document.doc_id
                ):
                    return replace(found, source=source)
    raise UsageError(
        f"{next(iter(document.sources), document.title)} has moved or changed since it was read; `pecia run` on its "
        "new place tells the corpus, and rereads nothing that is the same; `pecia export` also takes --moved-to"
    )


def known_volumes(corpus: str) -> IsVolume:
    """The corpus is opened only when a folder of images is met."""

    @cache
    def keys() -> Container[str]:
        with suppress(DamagedError):  # The job recovers it.
            if has_header(storage := Storage(corpus)):
                return frozenset(Follower(storage).catalogue.sources)
        return ()

    return lambda folder: not uploads.folder_key(folder) and as_text(folder) in keys()


def delete_uploads(storage: Storage, sources: Iterable[Source]) -> None:
    """They are the corpus's own copies, wherever it lay when they came. No other source is touched."""
    for folder, _, name in (source.key.rpartition("/") for source in sources):
        if key := uploads.folder_key(folder):
            storage.delete(f"{key}/{name}")


def _places(source: Source, storage: Storage, moved_to: Sequence[str]) -> Iterator[Source]:
    if key := uploads.folder_key(source.root):  # It moves with its corpus.
        yield replace(source, root=f"{storage.location}/{key}")
    yield source
    above = source.root.split("/")
    for folder in moved_to:
        yield from (replace(source, root="/".join([folder, *above[start:]])) for start in range(len(above), 0, -1))
