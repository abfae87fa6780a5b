"""A corpus's state, for several threads. Slow work takes a copy, so that it holds up nobody else."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import TypeVar

from msgspec.structs import replace

from pipelines.model.restrictions import today
from pipelines.storage.errors import OutdatedError
from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import OutageError, Storage
from pipelines.store.catalogue import Catalogue
from pipelines.store.follower import Follower
from pipelines.store.hidden_names import HiddenNames
from pipelines.store.restricted import Screen
from pipelines.store.state import DocumentState

Result = TypeVar("Result")

LOCK_WAIT_S = 0.5


class CatalogueView:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._follower = Follower(storage)
        self._lock = threading.Lock()
        self.embedder = self._follower.embedder
        self._named_at = -1  # The segment as of which the embedder is known.
        self._fresh_at = 0.0  # All that was committed before this has been followed.
        self._outage: tuple[float, OutageError] | None = None
        self._screen: Screen | None = None
        self._hidden_names: HiddenNames | None = None

    def screened(self) -> "CatalogueView":
        """A view of the same corpus, whose `now` leaves out the restricted documents."""
        view = copy(self)
        view._screen = Screen()
        return view

    @property
    def is_screened(self) -> bool:
        return self._screen is not None

    @property
    def has_restricted(self) -> bool:
        """Whether any document may be, as of the last look at the store."""
        catalogue = self._follower.catalogue
        return bool(catalogue.restricted_keys or catalogue.restricted_ids)

    def hidden_names(self) -> HiddenNames:
        """As of the last look at the store. It waits for no other, since jobs are listed while their store is away."""
        if self._screen and self._lock.acquire(timeout=-1 if self._hidden_names is None else LOCK_WAIT_S):
            try:
                self._hidden_names = self._screen.names(self._follower.catalogue, self.segment, today())
            finally:
                self._lock.release()
        return self._hidden_names or HiddenNames()

    @property
    def segment(self) -> int:
        """Of the journal, as far as it has been followed."""
        return self._follower.segment

    @contextmanager
    def now(self) -> Iterator[Catalogue]:
        """The catalogue, up to date and still. Inside, `embedder` is the one that made its vectors."""
        asked_at = time.monotonic()
        with self._lock:
            # Callers who queued for the lock share one look at the store, and one wait for a store that is away.
            if self._outage and self._outage[0] > asked_at:
                raise OutageError(*self._outage[1].args)
            if self._fresh_at <= asked_at:
                try:
                    self._follow()
                except OutageError as error:
                    self._outage = time.monotonic(), error
                    raise
            catalogue = self._follower.catalogue
            yield self._screen.of(catalogue, self.segment, today()) if self._screen else catalogue

    def refresh(self) -> None:
        with self.now():
            pass

    def _follow(self) -> None:
        started = time.monotonic()
        self._follower.refresh()
        # `reindex` voids the old vectors, then names the new embedder, and then embeds.
        while self._named_at != self.segment:
            segment, embedder = self.segment, corpus_embedder(self.storage)
            if embedder == self.embedder:
                self._named_at = segment
            else:
                self.embedder = embedder
                self._follower.refresh()
        self._fresh_at = started

    def current_documents(self) -> list[DocumentState]:
        """Not copies. A page's state is replaced whole, so a long walk over them can do without the lock."""
        with self.now() as catalogue:
            return [document for document in catalogue.documents.values() if document.current]

    def with_document(self, doc_id: str, use: Callable[[DocumentState], Result]) -> Result | None:
        """Starts again if sealing moves its readings meanwhile. None once it is removed or outdated."""
        while True:
            segment, document = self.segment, self.current_document(doc_id)
            try:
                return use(document) if document else None
            except OutdatedError:
                if not self.moved_since(segment):
                    raise

    def current_document(self, doc_id: str) -> DocumentState | None:
        """A copy, unless it is removed or outdated. Like the next three, this takes no new look at the store."""
        with self._lock:
            document = self._follower.catalogue.documents.get(doc_id)
            return copy_of(document) if document and document.current else None

    def document(self, doc_id: str) -> DocumentState:
        with self._lock:
            return copy_of(self._follower.catalogue.documents[doc_id])

    def title(self, doc_id: str) -> str:
        with self._lock:
            return self._follower.catalogue.documents[doc_id].title

    def is_low(self, doc_id: str, page: int) -> bool:
        """Whether its reading has a low confidence."""
        with self._lock:
            document = self._follower.catalogue.documents[doc_id]
            return not document.removed and document.pages[page - 1].low

    def moved_since(self, segment: int) -> bool:
        """Tells a file that sealing has moved, which the journal then says, from one that is lost."""
        self.refresh()
        return self.segment != segment


def copy_of(document: DocumentState) -> DocumentState:
    return replace(document, pages=list(document.pages), sources=dict(document.sources))
