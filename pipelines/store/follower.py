"""Keeps up with a corpus that someone else may be writing. It takes no lock, and two requests find nothing new."""

from pipelines.storage.header import corpus_embedder
from pipelines.storage.storage import Storage
from pipelines.store.journal import FOLDER, Journal
from pipelines.store.tables.keys import sealed_ids


class Follower:
    """Raises DamagedError where the journal cannot be followed."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.embedder = corpus_embedder(storage)
        self.journal = Journal(storage)
        self._horizon = self.journal.horizon()
        self.segment, self.catalogue = self.journal.load(self._horizon)
        has_lost_all = not self.segment and bool(sealed_ids(storage))  # Listed first, as a job may be sealing.
        self.refresh()
        if has_lost_all and not self.segment:
            raise self.journal.damaged(FOLDER, "is missing, or has lost its start")

    def refresh(self) -> None:
        """Take in all that has been committed. The documents concerned join `catalogue.changed`."""
        while True:
            try:
                events = self.journal.events(self.segment + 1)
            except FileNotFoundError:
                if (horizon := self.journal.horizon()) < self._horizon:
                    raise self.journal.damaged(FOLDER, "has been deleted or replaced") from None
                self._horizon = horizon
                # The horizon moves before segments go, so if it is not ahead, this one is yet to be written.
                if horizon <= self.segment:
                    return
                self.segment, self.catalogue = self.journal.load(horizon)
                continue
            self.segment += 1
            for event in events:
                self.catalogue.apply(event, self.segment)
