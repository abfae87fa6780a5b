"""Puts a catalogue together from a snapshot, the journal's sound segments and the sealed files, any of them partial.

The journal holds only events that were taken, so each that is left is true, even where the one before it is lost.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from msgspec.structs import replace

from cluster.settings import load_settings
from pipelines.model.source import Inspection, Source
from pipelines.storage.header import EARLIER_VERSIONS, TOMBSTONES
from pipelines.storage.storage import Storage
from pipelines.store import events
from pipelines.store.catalogue import Catalogue
from pipelines.store.contents import Contents
from pipelines.store.repair.sealed_state import SealedPage, SealedState, remains_of
from pipelines.store.state import SEALED, DocumentState, PageState, SourceState
from pipelines.store.tables.keys import sealed_ids

READS_AT_ONCE = 8


class Salvage:
    """It spoils the counts of the catalogue that it is given, and so returns a new one."""

    def __init__(self, storage: Storage, snapshot: Catalogue, segments: Mapping[int, Sequence[events.Event]]) -> None:
        """`segments` has every sound one, with those of its events that came after the snapshot."""
        self._storage, self._contents = storage, Contents(storage)
        self._catalogue, self._segments = snapshot, segments
        self._replaced: set[int] = set()
        self._unembedded = {  # Their sealed vectors were declared void, and may be another embedder's.
            doc_id
            for doc_id, document in snapshot.documents.items()
            if any(page.unembedded and page.segment == SEALED for page in document.pages)
        }

    def catalogue(self, low_confidence: float | None) -> Catalogue:
        catalogue, storage = self._catalogue, self._storage
        for segment, logged in sorted(self._segments.items()):
            for event in logged:
                self._replay(event, segment)
        for doc_id in storage.names(TOMBSTONES):
            self._document(doc_id)
            catalogue.apply(events.Removed(doc_id), SEALED)
        with_pages = {name.partition(".")[0] for name in storage.names("pages")} - {"empty"}
        shelved = {name.partition(".")[0] for name in storage.names(f"{EARLIER_VERSIONS}/pages")}
        doc_ids = sorted({*sealed_ids(storage), *with_pages, *shelved, *catalogue.documents})
        if low_confidence is None:
            low_confidence = load_settings().reading.low_confidence
        read = partial(remains_of, storage, low_confidence=low_confidence)
        with ThreadPoolExecutor(READS_AT_ONCE) as pool:
            for doc_id, sealed_state in zip(doc_ids, pool.map(read, doc_ids), strict=True):
                if not (document := self._document(doc_id)).removed:
                    document.shelved |= doc_id in shelved
                    self._reconcile(document, sealed_state)
        return Catalogue(catalogue.sources.values(), catalogue.documents.values(), catalogue.skipped)

    def _document(self, doc_id: str, pages: int = 0) -> DocumentState:
        document = self._catalogue.documents.setdefault(doc_id, DocumentState(Inspection(doc_id, 0), []))
        if pages > len(document.pages) and not document.removed:
            if document.inspection.error:  # It has been opened since.
                document.inspection = Inspection(doc_id, 0)
            document.pages += [PageState()] * (pages - len(document.pages))
        return document

    def _replay(self, event: events.Event, segment: int) -> None:
        match event:
            case events.Sealed():
                return  # Versions no longer add up. The files say what is sealed.
            case events.Opened():
                state = self._catalogue.sources.get(event.key)
                if state is None or state.doc_id not in (None, event.inspection.doc_id):
                    root, _, name = event.key.rpartition("/")
                    source = replace(state.source, stamp="") if state else Source(root, name, name, 0, "")
                    self._catalogue.apply(events.Listed(source), segment)
            case events.Read():
                pages = self._document(event.doc_id, event.page).pages
                current = pages[event.page - 1].reading if pages else 0
                if not (event.rejected or event.status == "failed"):
                    self._replaced.add(event.replaces)
                    event = replace(event, replaces=current)
            case events.Unembedded():
                self._unembedded.add(event.doc_id)
            case events.Removed() | events.Restricted():
                self._document(event.doc_id)
        self._catalogue.apply(event, segment)

    def _reconcile(self, document: DocumentState, sealed_state: SealedState) -> None:
        doc_id, origin = document.doc_id, sealed_state.origin
        self._document(doc_id, sum(origin.inspection.file_pages) if origin else max(sealed_state.pages, default=0))
        if origin and not document.inspection.known and sum(origin.inspection.file_pages) == len(document.pages):
            document.inspection = origin.inspection
        document.earlier = document.earlier or (origin.earlier if origin else ())
        document.restricted_until = document.restricted_until or (origin.restricted_until if origin else None)
        if not document.inspection.known:  # The next job opens its sources again.
            for key, source in document.sources.items():
                self._catalogue.sources[key] = SourceState(source)
            document.sources = {}
        for source in origin.sources if origin and document.inspection.known else ():
            state = self._catalogue.sources.get(source.key)
            if state is None or (state.source.stamp, state.doc_id) in ((source.stamp, None), ("", doc_id)):
                self._catalogue.sources[source.key] = SourceState(source, doc_id)
                document.sources[source.key] = source
        states = enumerate(document.pages, 1)
        document.pages = [self._page(document, page, sealed_state.pages.get(n)) for n, page in states]
        current = {page.reading for page in document.pages}
        document.superseded = [one for one in document.superseded if one[0] in self._segments and one[1] not in current]
        document.version += 1
        same_row = origin is not None and origin.sources == list(document.sources.values())
        is_in_place = not (document.shelved and document.current)
        if same_row and is_in_place and document.ready_to_seal and not document.segments():
            document.sealed_version = document.version

    def _page(self, document: DocumentState, page: PageState, sealed: SealedPage | None) -> PageState:
        logged = page.status is not None and page.segment in self._segments
        if sealed and document.doc_id in self._unembedded:
            sealed = sealed._replace(state=replace(sealed.state, embedded=False))
        if sealed and sealed.state.reading == page.reading:
            page = page if logged else replace(page, segment=SEALED)
        elif sealed and not (logged and self._is_later(page, sealed)):
            if logged:
                document.superseded.append((page.segment, page.reading))
            return sealed.state
        elif not logged:
            return PageState() if page.status else page
        if page.chunk_segment in self._segments:
            return page
        embedded = sealed is not None and sealed.state.reading == page.reading and sealed.state.embedded
        return replace(page, chunk_segment=SEALED, embedded=embedded)

    def _is_later(self, page: PageState, sealed: SealedPage) -> bool:
        if page.corrected != sealed.state.corrected:
            return page.corrected
        return (
            sealed.state.reading in self._replaced
            or self._contents.logged_reading(page.segment, page.reading).at > sealed.at
        )
