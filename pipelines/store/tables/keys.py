"""Where a sealed document's files lie in the corpus."""

from pipelines.storage.header import TOMBSTONES
from pipelines.storage.storage import Storage

TABLE_NAMES = ("documents", "pages", "chunks", "history")


def table_key(table: str, doc_id: str) -> str:
    return f"{table}/{doc_id}.parquet"


def index_key(doc_id: str) -> str:
    return f"indexes/{doc_id}.faiss"


def tombstone_key(doc_id: str) -> str:
    """An empty file, by which a removal outlives the journal."""
    return f"{TOMBSTONES}/{doc_id}"


def document_keys(doc_id: str) -> list[str]:
    return [*(table_key(table, doc_id) for table in TABLE_NAMES), index_key(doc_id)]


def sealed_ids(storage: Storage) -> set[str]:
    """Of the documents that have a row."""
    names = (name.partition(".") for name in storage.names("documents"))
    return {doc_id for doc_id, _, ending in names if ending == "parquet" and doc_id != "empty"}
