"""Reads one file through the same lanes as a job, into memory and not into a corpus."""

from collections.abc import Sequence

import msgspec

from cluster.errors import TooLargeError
from pipelines.flow.tracker import WorkTracker
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Opened, Read, Unreadable


class InMemoryTracker(WorkTracker):
    def __init__(self, most_pages: int) -> None:
        super().__init__()
        self._pages, self._most_pages = Catalogue(), most_pages
        self._bodies: dict[int, bytes] = {}

    @property
    def _catalogue(self) -> Catalogue:
        return self._pages

    async def commit(self, entries: Sequence[Entry]) -> list[bool]:
        for event, body in entries:
            if isinstance(event, Opened) and (pages := sum(event.inspection.file_pages)) > self._most_pages:
                raise TooLargeError(
                    f"the file has {pages:,} pages, and the limit is {self._most_pages:,} (limits.parse_pages); "
                    "upload it to a corpus instead"
                )
            if isinstance(event, Unreadable):
                raise TooLargeError(event.error)  # Nothing else keeps a file that was just written from being read.
            if isinstance(event, Read) and body:
                self._bodies[event.reading] = body
        return [self._pages.apply(event, 1) for event, _ in entries]

    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading:
        return msgspec.msgpack.decode(self._bodies[reading], type=Reading)

    def result(self) -> tuple[Inspection, list[Reading]]:
        (document,) = self._pages.documents.values()
        pages = enumerate(document.pages, 1)
        return document.inspection, [self.reading(document.doc_id, n, page.segment, page.reading) for n, page in pages]
