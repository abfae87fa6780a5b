"""`pecia verify --repair`: rebuilds all that follows from a document's pages."""

from msgspec.structs import replace

from jobs.reindex import finish_indexing
from pipelines.store.contents import Contents
from pipelines.store.events import Entry, Unembedded
from pipelines.store.header import corpus_embedder
from pipelines.store.storage import Storage
from pipelines.store.tables import table_key
from pipelines.store.verify import Damage, verify
from pipelines.store.writer import Writer


def repair(storage: Storage) -> list[Damage]:
    corpus_embedder(storage)  # Before the lock, which would leave a file in a folder that is no corpus.
    with Writer(storage) as writer:
        found = list(verify(writer.catalogue, Contents(storage), repair=True))
        files = {damage.file for damage in found}
        lost = {
            table_key("chunks", doc_id): doc_id
            for doc_id in writer.catalogue.documents
            if table_key("chunks", doc_id) in files and table_key("pages", doc_id) not in files
        }
        if lost:
            writer.commit([Entry(Unembedded(doc_id)) for doc_id in lost.values()])
            finish_indexing(writer, storage)
    return [replace(damage, repaired=damage.repaired or damage.file in lost) for damage in found]
