"""Moves a corpus to another embedder. If it is killed, running it again goes on where it stopped."""

from collections.abc import Callable
from functools import cache

from cluster.hub import fetch_model
from cluster.settings import EmbedderSettings
from pipelines.indexing.embed_and_seal import Indexing
from pipelines.search.embedder import Embedder
from pipelines.storage.header import corpus_embedder, pinned, write_header
from pipelines.storage.storage import Storage
from pipelines.store import events
from pipelines.store.writer import Writer

PAGES_PER_COMMIT = 32


def reindex(
    storage: Storage,
    embedder: EmbedderSettings,
    use_gpu: bool,
    report: Callable[[int, int], None],
    low_confidence: float | None = None,
) -> int:
    """Returns how many pages it embedded. `report` is told that number as it grows, and the number due."""
    corpus_embedder(storage)  # Before the lock, which would leave a file in a folder that is no corpus.
    embedder = pinned(embedder, fetch_model(embedder.model, embedder.revision))
    with Writer(storage, low_confidence) as writer:
        if embedder != corpus_embedder(storage):
            Embedder(embedder, use_gpu)  # A model that will not load must not cost the corpus its vectors.
            # In this order, no vector ever stands under the name of an embedder that did not make it.
            writer.commit([events.Entry(events.Unembedded(doc_id)) for doc_id in writer.catalogue.documents])
            write_header(storage, embedder)
        return finish_indexing(writer, storage, use_gpu, report)


def finish_indexing(
    writer: Writer, storage: Storage, use_gpu: bool = False, report: Callable[[int, int], None] = lambda *_: None
) -> int:
    """What a job's indexers would do, in this process. Returns how many pages it embedded."""
    documents = [document for document in writer.catalogue.documents.values() if not document.sealed]
    indexing = cache(lambda: Indexing(storage, use_gpu))
    done, due = 0, sum(page.unembedded for document in documents for page in document.pages)
    for document in documents:
        pages = [number for number, page in enumerate(document.pages, 1) if page.unembedded]
        for start in range(0, len(pages), PAGES_PER_COMMIT):
            states = {page: document.pages[page - 1] for page in pages[start : start + PAGES_PER_COMMIT]}
            done += sum(writer.commit(indexing().embed(document.doc_id, states)))
            report(done, due)
        if document.ready_to_seal:
            writer.commit([indexing().seal(document)])
    return done
