"""A corpus's state, for several threads. Slow work takes a copy, so that it holds up nobody else."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from pipelines.store.catalogue import Catalogue
from pipelines.store.follower import Follower
from pipelines.store.header import corpus_embedder
from pipelines.store.state import DocumentState
from pipelines.store.storage import Storage


class Watch:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._follower = Follower(storage)
        self._lock = threading.Lock()
        self.embedder = self._follower.embedder

    @property
    def segment(self) -> int:
        """Of the journal, as far as it has been followed."""
        return self._follower.segment

    @contextmanager
    def now(self) -> Iterator[Catalogue]:
        """The catalogue, up to date and still. Inside, `embedder` is the one that made its vectors."""
        with self._lock:
            while True:
                self._follower.refresh()
                # `reindex` voids the old vectors, then names the new embedder, and then embeds.
                if (embedder := corpus_embedder(self.storage)) == self.embedder:
                    break
                self.embedder = embedder
            yield self._follower.catalogue

    def title(self, doc_id: str) -> str:
        with self._lock:
            return self._follower.catalogue.documents[doc_id].title

    def moved_since(self, segment: int) -> bool:
        """Tells a file that sealing has moved, which the journal then says, from one that is lost."""
        with self.now():
            return self.segment != segment


def copy_of(document: DocumentState) -> DocumentState:
    return replace(document, pages=list(document.pages), sources=dict(document.sources))
