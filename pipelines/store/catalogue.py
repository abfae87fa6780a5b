"""The state of a corpus: its events, folded. The rules for which events count are here and in `page_events.py`."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from sys import intern

from msgspec.structs import replace

from pipelines.model.restrictions import closed_until
from pipelines.model.source import Inspection, SkippedFile, Source
from pipelines.store import events
from pipelines.store.page_events import as_sealed, page_after, shared
from pipelines.store.state import SEALED, DocumentState, PageState, SourceState, Tally

_NO_PAIRS: dict[str, str] = {}
MOST_NAMESAKES = 16  # The latest. Thousands of uploads may be called scan.pdf.


@dataclass
class PageCounter:
    """Some documents whose pages are counted as they change, such as those of one job."""

    doc_ids: set[str] = field(default_factory=set)
    tally: Tally = field(default_factory=Counter)


class Catalogue:
    is_screened = False  # Restricted documents have been left out of it.

    def __init__(
        self,
        sources: Iterable[SourceState] = (),
        documents: Iterable[DocumentState] = (),
        skipped: Mapping[str, tuple[SkippedFile, ...]] | None = None,
    ) -> None:
        self.set_skipped(dict(skipped or {}))
        self.sources = {intern(state.source.key): replace(state, source=_lean(state.source)) for state in sources}
        self.documents = {document.doc_id: document for document in documents}
        self.unopened = {key for key, state in self.sources.items() if state.doc_id is None}
        self.failed = {doc_id for doc_id, document in self.documents.items() if document.inspection.error}
        # Whatever may be restricted, for any time. Some may be so no longer.
        self.restricted_keys = {key for key, state in self.sources.items() if closed_until(state.source.fields)}
        self.restricted_keys.update(
            file.path for files in self.skipped.values() for file in files if file.restricted_until
        )
        self.restricted_ids = {doc_id for doc_id, document in self.documents.items() if document.restricted_until}
        self.changed = dict.fromkeys(self.documents)  # An ordered set. Whoever follows the changes empties it.
        self.whole = PageCounter()
        self.counters = {"": self.whole}
        self._named: dict[str, tuple[str, ...]] = {}
        for key, state in self.sources.items():
            self._name(key, state.source.name)
        awaited = {self.sources[key].earlier for key in self.unopened}
        for document in self.documents.values():
            # Earlier releases marked no earlier versions.
            document.shelved |= not (document.sources or document.removed or document.doc_id in awaited)
            self._share(document)
            self._recount(document)

    @property
    def missing_count(self) -> int:
        """Of files that were to be read and have never been there."""
        return sum(path not in self.sources for path in self._missing)

    def set_skipped(self, skipped: dict[str, tuple[SkippedFile, ...]]) -> None:
        self.skipped = skipped  # By the folder, glob or manifest that a job was given.
        self._missing = {file.path for files in skipped.values() for file in files if file.missing}

    def namesakes(self, source: Source) -> list[SourceState]:
        """Other sources that go by its name."""
        states = (self.sources.get(key) for key in self._named.get(source.name, ()) if key != source.key)
        return [state for state in states if state and state.source.name == source.name]

    def attached_to(self, key: str) -> list[SourceState]:
        """The listed sources that lie within this one, at any depth."""
        state = self.sources.get(key)
        attached = self.documents[state.doc_id].inspection.attached if state and state.doc_id else None
        inner = filter(None, (self.sources.get(f"{key}/{one.name}") for one in attached or ()))
        return [found for one in inner for found in (one, *self.attached_to(one.source.key))]

    def segments(self) -> set[int]:
        """Those of the journal that hold something that is not sealed yet."""
        return {segment for one in self.documents.values() if not one.sealed for segment in one.segments()}

    def include(self, counter: PageCounter, document: DocumentState) -> None:
        if document.doc_id not in counter.doc_ids and not document.removed:
            counter.doc_ids.add(document.doc_id)
            counter.tally.update(document.tally())

    def apply(self, event: events.Event, segment: int) -> bool:
        """False if the event changes nothing, because it is a repeat or was overtaken."""
        match event:
            case events.Listed():
                return self._list(event.source)
            case events.Unlisted() | events.Unreadable():
                return self._lose(event)
            case events.Opened():
                return self._open(event)
            case events.Skipped():
                return self._skip(event)
        document = self.documents.get(event.doc_id)
        if document is None:
            return False
        match event:
            case events.Sealed():
                return self._seal(document, event.version)
            case events.Unembedded():
                return self._unembed(document)
            case events.Lost():
                return self._reset(document, set(event.readings))
            case events.Restricted():
                return self._restrict(document, event.until)
            case events.Removed():
                return self._remove(document)
        if not 1 <= event.page <= len(document.pages):
            return False
        if isinstance(event, events.Tried):
            document.superseded.append((segment, event.reading))
            self._touch(document)
            return True
        old = document.pages[event.page - 1]
        new = page_after(old, event, segment)
        if new is None:
            return False
        if isinstance(event, events.Read):
            lost = (old.segment, old.reading) if new.reading == event.reading else (segment, event.reading)
            if lost[0] != SEALED:
                document.superseded.append(lost)
        document.pages[event.page - 1] = new
        for counter in self.counters.values():
            if document.doc_id in counter.doc_ids:
                counter.tally[old.kind] -= 1
                counter.tally[new.kind] += 1
        self._touch(document)
        return True

    def _list(self, source: Source) -> bool:
        state = self.sources.get(source.key)
        if state and state.source == source:
            return False
        key, source = intern(source.key), _lean(source)
        self._name(key, source.name)
        if closed_until(source.fields):
            self.restricted_keys.add(key)
        if state and state.doc_id and state.source.stamp == source.stamp:  # Only its description is new.
            state.source = self.documents[state.doc_id].sources[key] = source
            self._touch(self.documents[state.doc_id])
            return True
        if state and state.doc_id:
            document = self.documents[state.doc_id]
            del document.sources[key]
            self._recount(document)
            self._touch(document)
        self.sources[key] = SourceState(source, earlier=state.doc_id or state.earlier if state else None)
        self.unopened.add(key)
        return True

    def _lose(self, event: events.Unlisted | events.Unreadable) -> bool:
        if event.key not in self.unopened:
            return isinstance(event, events.Unlisted) and self._forget_place(event)
        state = self.sources[event.key]
        self._succeed(state.earlier, None)
        if isinstance(event, events.Unreadable):
            state.error, state.error_code = event.error, event.error_code
        else:
            self.unopened.remove(event.key)
            del self.sources[event.key]
        return True

    def _forget_place(self, event: events.Unlisted) -> bool:
        state = self.sources.get(event.key)
        document = self.documents[state.doc_id] if state and state.doc_id else None
        if document is None or (len(document.sources) < 2 and not event.superseded):
            return False
        del self.sources[event.key], document.sources[event.key]
        self._recount(document)
        self._touch(document)
        self._succeed(document.doc_id, self.documents.get(event.successor or ""))
        return True

    def _succeed(self, earlier_id: str | None, document: DocumentState | None) -> None:
        """Only now is it known that a file's content has changed, and not just its date."""
        if (earlier := self.documents.get(earlier_id or "")) is None or earlier is document:
            return
        if document:
            line = dict.fromkeys((earlier.doc_id, *earlier.earlier, *document.earlier))
            document.earlier = tuple(doc_id for doc_id in line if doc_id != document.doc_id)
            self._touch(document)
            self._restrict(
                document, max(filter(None, (document.restricted_until, earlier.restricted_until)), default=None)
            )
        if not (earlier.sources or earlier.removed or earlier.shelved):
            earlier.shelved = True
            self._touch(earlier)

    def _open(self, event: events.Opened) -> bool:
        state, found = self.sources.get(event.key), event.inspection
        if state is None or state.doc_id not in (None, found.doc_id):
            return False
        document = self.documents.get(found.doc_id)
        news = document is None or _is_news(document, found)
        if not news and state.doc_id:
            return False
        if document is None:
            document = self.documents[found.doc_id] = DocumentState(found, [])
        if news:
            self._uncount(document)
            found = _lean_inspection(found)
            count = sum(found.file_pages)
            if found.error is None or not document.pages:  # Salvaged readings outlast a forgotten password.
                document.inspection, document.pages = found, (document.pages + [PageState()] * count)[:count]
            (self.failed.add if document.inspection.error else self.failed.discard)(found.doc_id)
        state.doc_id, state.error = document.doc_id, None
        self.unopened.discard(event.key)
        document.sources[intern(event.key)] = state.source
        self._succeed(state.earlier, document)
        state.earlier = None
        self._recount(document)
        self._touch(document)
        return True

    def _seal(self, document: DocumentState, version: int) -> bool:
        if document.sealed or version != document.version:
            return False
        document.pages = [as_sealed(page) for page in document.pages]
        document.superseded, document.sealed_version = [], version
        document.shelved &= not document.sources
        self.changed[document.doc_id] = None
        return True

    def _unembed(self, document: DocumentState) -> bool:
        if not any(page.embedded for page in document.pages):
            return False
        self._set_pages(document, [replace(page, embedded=False, chunk_segment=SEALED) for page in document.pages])
        return True

    def _reset(self, document: DocumentState, lost: set[int]) -> bool:
        pages = [PageState() if page.segment == SEALED and page.reading in lost else page for page in document.pages]
        if pages == document.pages:
            return False
        self._set_pages(document, pages)
        return True

    def _set_pages(self, document: DocumentState, pages: list[PageState]) -> None:
        counters = [counter for counter in self.counters.values() if document.doc_id in counter.doc_ids]
        self._uncount(document)
        document.pages = pages
        for counter in counters:
            self.include(counter, document)
        self._touch(document)

    def _restrict(self, document: DocumentState, until: date | None) -> bool:
        if document.restricted_until == until:
            return False
        document.restricted_until = until
        self.restricted_ids.add(document.doc_id)
        self._touch(document)
        return True

    def _remove(self, document: DocumentState) -> bool:
        if document.removed:
            return False
        self._uncount(document)
        document.removed, document.pages, document.superseded = True, [], []
        document.inspection = replace(document.inspection, metadata={}, attached=(), other_attached=0, fingerprints=b"")
        self._touch(document)
        return True

    def _skip(self, event: events.Skipped) -> bool:
        if self.skipped.get(event.place, ()) == event.files:
            return False
        others = {place: files for place, files in self.skipped.items() if place != event.place}
        self.set_skipped(others | {event.place: event.files} if event.files else others)
        self.restricted_keys.update(file.path for file in event.files if file.restricted_until)
        return True

    def _name(self, key: str, name: str) -> None:
        if key not in (keys := self._named.get(name, ())):
            self._named[name] = (*keys[-MOST_NAMESAKES:], key)

    def _share(self, document: DocumentState) -> None:
        """A snapshot spells out what is one object in memory."""
        document.pages = [replace(page, route=shared(page.route)) if page.route else page for page in document.pages]
        document.inspection = _lean_inspection(document.inspection)
        document.sources = {intern(key): self.sources[key].source for key in document.sources}
        for key in document.sources:
            self.sources[key].doc_id = document.doc_id

    def _touch(self, document: DocumentState) -> None:
        document.version += 1
        self.changed[document.doc_id] = None

    def _recount(self, document: DocumentState) -> None:
        if document.current:
            self.include(self.whole, document)
        else:
            self._uncount(document)

    def _uncount(self, document: DocumentState) -> None:
        for counter in self.counters.values():
            if document.doc_id in counter.doc_ids:
                counter.doc_ids.remove(document.doc_id)
                counter.tally.subtract(document.tally())


def _lean(source: Source) -> Source:
    """Sharing equal strings, here and below, saves a third of the catalogue's memory."""
    name = source.path if source.name == source.path else source.name
    return replace(source, root=intern(source.root), name=name, fields=_lean_pairs(source.fields))


def _lean_inspection(found: Inspection) -> Inspection:
    return replace(found, metadata=_lean_pairs(found.metadata))


def _lean_pairs(pairs: dict[str, str]) -> dict[str, str]:
    return {intern(name): intern(value) for name, value in pairs.items()} or _NO_PAIRS


def _is_news(document: DocumentState, found: Inspection) -> bool:
    """A file that would not open may do so later, given its password. Recovery may have left its pages uncounted.

    And earlier releases did not look for attached files.
    """
    known = document.inspection
    if document.removed or known == found:
        return False
    if known.error or not known.known or (known.attached is None and found.attached is not None and not found.error):
        return True
    return found.file_pages != known.file_pages and sum(found.file_pages) == sum(known.file_pages)
