"""What a job's indexers would do, for commands that run without Ray."""

from collections.abc import Callable

from pipelines.indexing.embed_and_seal import Indexer
from pipelines.indexing.queue import IndexQueue
from pipelines.storage.storage import Storage
from pipelines.store.events import Embedded
from pipelines.store.writer import Writer

PAGES_PER_COMMIT = 32


def finish_indexing(
    writer: Writer, storage: Storage, use_gpu: bool = False, report: Callable[[int, int], None] = lambda *_: None
) -> int:
    """Returns how many pages it embedded. `report` is told that number as it grows, and the number due."""
    documents = writer.catalogue.documents
    due = sum(page.unembedded for document in documents.values() if not document.sealed for page in document.pages)
    queue, indexer, done = IndexQueue(writer.catalogue), Indexer(storage, use_gpu), 0
    while tasks := queue.take(PAGES_PER_COMMIT):
        entries = queue.entries_of(tasks, indexer.index(tasks))
        writer.commit(entries)
        queue.release(tasks)
        if embedded := sum(isinstance(entry.event, Embedded) for entry in entries):
            done += embedded
            report(done, due)
    if damage := queue.damage_in(documents):
        raise damage
    return done
