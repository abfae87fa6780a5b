"""Removing documents. The service and `pecia remove` differ only in how they commit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cluster.errors import ConflictError, UsageError
from pipelines.model.source import Source
from pipelines.search.scope import find_id, find_source
from pipelines.storage.storage import Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Removed, Unlisted
from pipelines.store.known_sources import delete_uploads
from pipelines.store.state import DocumentState
from serve_apps.api.schemas import Removal, RemovedDocument


class RemovalTarget(NamedTuple):
    document: RemovedDocument
    sources: tuple[Source, ...]
    attached: tuple[str, ...]  # Keys of the sources that lie within it.
    earlier: tuple[str, ...]  # Ids of its earlier versions.


def choose(catalogue: Catalogue, names: Sequence[str]) -> list[RemovalTarget]:
    """Refuses unless each name is of exactly one document."""
    if not names:
        raise UsageError("name at least one document to remove")
    doc_ids = dict.fromkeys(id_of(catalogue, name) for name in names)
    attached = {doc_id: _attached(catalogue, doc_id) for doc_id in doc_ids}
    inside = {key for keys in attached.values() for key in keys}
    # An attached file goes with its PDF, unless the corpus has it from elsewhere too.
    for doc_id in filter(None, (catalogue.sources[key].doc_id for keys in attached.values() for key in keys)):
        if catalogue.documents[doc_id].current and catalogue.documents[doc_id].sources.keys() <= inside:
            doc_ids[doc_id] = None
    documents = (catalogue.documents[doc_id] for doc_id in doc_ids)
    return [
        RemovalTarget(
            RemovedDocument(one.title, one.doc_id),
            tuple(one.sources.values()),
            attached.get(one.doc_id, ()),
            _earlier(catalogue, one),
        )
        for one in documents
    ]


def remove(chosen: Sequence[RemovalTarget], storage: Storage, commit: Callable[[list[Entry]], object]) -> Removal:
    detached = [Entry(Unlisted(key, superseded=True)) for one in chosen for key in one.attached]
    commit([*(Entry(Removed(doc_id)) for one in chosen for doc_id in (one.document.doc_id, *one.earlier)), *detached])
    delete_uploads(storage, (source for one in chosen for source in one.sources))
    return Removal([one.document for one in chosen])


def _earlier(catalogue: Catalogue, document: DocumentState) -> tuple[str, ...]:
    """But for those that the corpus still has under another name."""
    known = filter(None, map(catalogue.documents.get, document.earlier))
    return tuple(one.doc_id for one in known if not one.sources)


def _attached(catalogue: Catalogue, doc_id: str) -> tuple[str, ...]:
    return tuple(
        inner.source.key for key in catalogue.documents[doc_id].sources for inner in catalogue.attached_to(key)
    )


def id_of(catalogue: Catalogue, name: str) -> str:
    if (state := find_source(catalogue, name)) is None:
        return find_id(catalogue, name)
    if state.doc_id is None:
        raise ConflictError(f"{name!r} has not been opened yet, so it is no document so far")
    return state.doc_id
