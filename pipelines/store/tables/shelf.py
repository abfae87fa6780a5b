"""Keeps the files of a changed source's earlier versions out of the tables, where their pages would count twice."""

from typing import TYPE_CHECKING

from pipelines.storage.header import EARLIER_VERSIONS
from pipelines.storage.storage import Storage
from pipelines.store.tables.keys import document_keys

if TYPE_CHECKING:
    import pyarrow as pa

COPIED_BYTES = 1 << 22


def shelved_key(key: str) -> str:
    return f"{EARLIER_VERSIONS}/{key}"


def open_anywhere(storage: Storage, key: str) -> "pa.NativeFile":
    try:
        return storage.open(key)
    except FileNotFoundError:
        return storage.open(shelved_key(key))


def shelve(storage: Storage, doc_id: str) -> None:
    """Its row goes last, so while that is among the documents, there may be more to move."""
    for key in reversed(document_keys(doc_id)):
        if storage.exists(key):
            _copy(storage, key, shelved_key(key))
            storage.delete(key)


def unshelve(storage: Storage, doc_id: str) -> None:
    """A file that is in both places is the newer in the tables."""
    for key in document_keys(doc_id):
        if storage.exists(shelved_key(key)) and not storage.exists(key):
            _copy(storage, shelved_key(key), key)
    storage.delete(*map(shelved_key, document_keys(doc_id)))


def _copy(storage: Storage, source: str, target: str) -> None:
    with storage.open(source) as old, storage.writing(target) as new:
        while data := old.read(COPIED_BYTES):
            new.write(data)
