"""Moves a corpus to another embedder. If it is killed, running it again goes on where it stopped."""

from collections.abc import Callable

from cluster.hub import fetch_model
from cluster.settings import EmbedderSettings
from pipelines.indexing.in_process import finish_indexing
from pipelines.search.embedder import Embedder
from pipelines.storage.header import corpus_embedder, pinned, write_header
from pipelines.storage.storage import Storage
from pipelines.store import events
from pipelines.store.writer import Writer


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
