"""Finds the file behind a document that a corpus already has."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

from msgspec.structs import replace

from cluster.errors import UsageError
from pipelines.model.source import Source
from pipelines.sources.attached import found_inside, outermost
from pipelines.sources.discover import found_as
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.files import DiscoveredSource
from pipelines.sources.local_files import identify
from pipelines.storage import uploads
from pipelines.storage.storage import Storage
from pipelines.store.state import DocumentState

_identify = lru_cache(maxsize=256)(identify)  # Each of a book's page images would otherwise hash it anew.


def found_again(document: DocumentState, storage: Storage) -> DiscoveredSource:
    """A file whose date alone is new, as after a copy or a restore, is told by its content."""
    for source in document.sources.values():
        for found in filter(None, map(found_as, _places(outermost(source), storage))):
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
        "new place tells the corpus, and rereads nothing that is the same"
    )


def _places(source: Source, storage: Storage) -> Iterator[Source]:
    if key := uploads.folder_key(source.root):  # It moves with its corpus.
        yield replace(source, root=f"{storage.location}/{key}")
    yield source
