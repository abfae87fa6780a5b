"""Removing documents. The service and `pecia remove` differ only in how they commit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cluster.errors import ConflictError, UsageError
from pipelines.search.scope import find_id, find_source
from pipelines.storage import uploads
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Removed
from serve_apps.api.schemas import Removal, RemovedDocument


class RemovalTarget(NamedTuple):
    document: RemovedDocument
    sources: tuple[str, ...]


def choose(catalogue: Catalogue, names: Sequence[str]) -> list[RemovalTarget]:
    """Refuses unless each name is of exactly one document."""
    if not names:
        raise UsageError("name at least one document to remove")
    documents = [catalogue.documents[doc_id] for doc_id in dict.fromkeys(_id_of(catalogue, name) for name in names)]
    return [RemovalTarget(RemovedDocument(one.title, one.doc_id), tuple(one.sources)) for one in documents]


def remove(chosen: Sequence[RemovalTarget], storage: Storage, commit: Callable[[list[Entry]], object]) -> Removal:
    """Uploads are the corpus's own copies, and go too. No other source is touched."""
    commit([Entry(Removed(one.document.doc_id)) for one in chosen])
    for source in (source for one in chosen for source in one.sources):
        if key := uploads.file_key(storage.location, source):
            storage.delete(key)
    return Removal([one.document for one in chosen])


def _id_of(catalogue: Catalogue, name: str) -> str:
    if (state := find_source(catalogue, name)) is None:
        return find_id(catalogue, name)
    if state.doc_id is None:
        raise ConflictError(f"{name!r} has not been opened yet, so there is no document to remove")
    return state.doc_id
