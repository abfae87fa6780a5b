"""Takes the place of a corpus while `/v1/parse` reads one file."""

from collections.abc import Sequence

import msgspec

from cluster.errors import TooLargeError
from pipelines.model.reading import Reading
from pipelines.model.source import Inspection
from pipelines.runtimes.coroutines import Signal
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Opened, Read, Unreadable


class InMemoryCommitter:
    def __init__(self, most_pages: int) -> None:
        self.changed = Signal()
        self._catalogue, self._most_pages = Catalogue(), most_pages
        self._bodies: dict[int, bytes] = {}

    async def catalogue(self) -> Catalogue:
        return self._catalogue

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
        self.changed.notify()
        return [self._catalogue.apply(event, 1) for event, _ in entries]

    def reading(self, doc_id: str, page: int, segment: int, reading: int) -> Reading:
        return msgspec.msgpack.decode(self._bodies[reading], type=Reading)

    def result(self) -> tuple[Inspection, list[Reading]]:
        (document,) = self._catalogue.documents.values()
        pages = enumerate(document.pages, 1)
        return document.inspection, [self.reading(document.doc_id, n, page.segment, page.reading) for n, page in pages]
