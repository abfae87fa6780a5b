"""Keeps up with a corpus that someone else may be writing. It takes no lock and never lists a folder."""

from pipelines.store.header import corpus_embedder
from pipelines.store.journal import Journal
from pipelines.store.storage import Storage


class Follower:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.embedder = corpus_embedder(storage)
        self.journal = Journal(storage)
        self.segment, self.catalogue = self.journal.load()
        self.refresh()

    def refresh(self) -> None:
        """Take in all that has been committed. The documents concerned join `catalogue.changed`."""
        while True:
            try:
                events = self.journal.events(self.segment + 1)
            except FileNotFoundError:
                # The horizon moves before segments go, so if it is not ahead, this one is yet to be written.
                if self.journal.horizon() <= self.segment:
                    return
                self.segment, self.catalogue = self.journal.load()
                continue
            self.segment += 1
            for event in events:
                self.catalogue.apply(event, self.segment)
