"""The state of a corpus: its events, folded. The rules for which events count are all here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from msgspec.structs import replace

from pipelines.page import Route
from pipelines.store import events
from pipelines.store.state import SEALED, DocumentState, PageState, SourceState, Tally


@dataclass
class Scope:
    """Some documents whose pages are counted as they change, such as those of one job."""

    doc_ids: set[str] = field(default_factory=set)
    tally: Tally = field(default_factory=Counter)


class Catalogue:
    def __init__(self, sources: Iterable[SourceState] = (), documents: Iterable[DocumentState] = ()) -> None:
        self.sources = {state.source.key: state for state in sources}
        self.documents = {document.doc_id: document for document in documents}
        self.unopened = {key for key, state in self.sources.items() if state.doc_id is None}
        self.failed = {doc_id for doc_id, document in self.documents.items() if document.inspection.error}
        self.changed = dict.fromkeys(self.documents)  # An ordered set. Whoever follows the changes empties it.
        self.whole = Scope()
        self.scopes = {"": self.whole}
        for document in self.documents.values():
            self._recount(document)

    def include(self, scope: Scope, document: DocumentState) -> None:
        if document.doc_id not in scope.doc_ids:
            scope.doc_ids.add(document.doc_id)
            scope.tally.update(document.tally())

    def apply(self, event: events.Event, segment: int) -> bool:
        """False if the event changes nothing, because it is a repeat or was overtaken."""
        match event:
            case events.Listed():
                return self._list(event.source)
            case events.Unlisted() | events.Unreadable():
                return self._lose(event)
            case events.Opened():
                return self._open(event)
        document = self.documents.get(event.doc_id)
        if document is None:
            return False
        match event:
            case events.Sealed():
                return self._seal(document, event.version)
            case events.Unembedded():
                return self._unembed(document)
            case events.Removed():
                return self._remove(document)
        if not 1 <= event.page <= len(document.pages):
            return False
        if isinstance(event, events.Tried):
            document.superseded.append((segment, event.reading))
            self._touch(document)
            return True
        old = document.pages[event.page - 1]
        new = _page_after(old, event, segment)
        if new is None:
            return False
        if isinstance(event, events.Read):
            lost = (old.segment, old.reading) if new.reading == event.reading else (segment, event.reading)
            if lost[0] != SEALED:
                document.superseded.append(lost)
        document.pages[event.page - 1] = new
        for scope in self.scopes.values():
            if document.doc_id in scope.doc_ids:
                scope.tally[old.standing] -= 1
                scope.tally[new.standing] += 1
        self._touch(document)
        return True

    def _list(self, source: events.Source) -> bool:
        state = self.sources.get(source.key)
        if state and state.source == source:
            return False
        if state and state.doc_id and state.source.stamp == source.stamp:  # Only its description is new.
            state.source = self.documents[state.doc_id].sources[source.key] = source
            self._touch(self.documents[state.doc_id])
            return True
        if state and state.doc_id:
            document = self.documents[state.doc_id]
            del document.sources[source.key]
            self._recount(document)
            self._touch(document)
        self.sources[source.key] = SourceState(source)
        self.unopened.add(source.key)
        return True

    def _lose(self, event: events.Unlisted | events.Unreadable) -> bool:
        if event.key not in self.unopened:
            return isinstance(event, events.Unlisted) and self._forget_place(event.key)
        if isinstance(event, events.Unreadable):
            self.sources[event.key].error = event.error
        else:
            self.unopened.remove(event.key)
            del self.sources[event.key]
        return True

    def _forget_place(self, key: str) -> bool:
        state = self.sources.get(key)
        document = self.documents[state.doc_id] if state and state.doc_id else None
        if document is None or len(document.sources) < 2:
            return False
        del self.sources[key], document.sources[key]
        self._touch(document)
        return True

    def _open(self, event: events.Opened) -> bool:
        state, found = self.sources.get(event.key), event.inspection
        if state is None or state.doc_id not in (None, found.doc_id):
            return False
        document = self.documents.get(found.doc_id)
        # A file that would not open may do so later, given its password. One that opened stays as it is.
        news = document is None or (document.inspection.error and document.inspection != found and not document.removed)
        if not news and state.doc_id:
            return False
        if document is None:
            document = self.documents[found.doc_id] = DocumentState(found, [])
        if news:
            self._uncount(document)
            document.inspection, document.pages = found, [PageState()] * sum(found.file_pages)
            (self.failed.add if found.error else self.failed.discard)(found.doc_id)
        state.doc_id, state.error = found.doc_id, None
        self.unopened.discard(event.key)
        document.sources[event.key] = state.source
        self._recount(document)
        self._touch(document)
        return True

    def _seal(self, document: DocumentState, version: int) -> bool:
        if document.sealed or version != document.version:
            return False
        document.pages = [replace(page, segment=SEALED, chunk_segment=SEALED) for page in document.pages]
        document.superseded, document.sealed_version = [], version
        self.changed[document.doc_id] = None
        return True

    def _unembed(self, document: DocumentState) -> bool:
        if not any(page.embedded for page in document.pages):
            return False
        scopes = [scope for scope in self.scopes.values() if document.doc_id in scope.doc_ids]
        self._uncount(document)
        document.pages = [replace(page, embedded=False, chunk_segment=SEALED) for page in document.pages]
        for scope in scopes:
            self.include(scope, document)
        self._touch(document)
        return True

    def _remove(self, document: DocumentState) -> bool:
        if document.removed:
            return False
        self._uncount(document)
        document.removed, document.pages, document.superseded = True, [], []
        self._touch(document)
        return True

    def _touch(self, document: DocumentState) -> None:
        document.version += 1
        self.changed[document.doc_id] = None

    def _recount(self, document: DocumentState) -> None:
        if document.current:
            self.include(self.whole, document)
        else:
            self._uncount(document)

    def _uncount(self, document: DocumentState) -> None:
        for scope in self.scopes.values():
            if document.doc_id in scope.doc_ids:
                scope.doc_ids.remove(document.doc_id)
                scope.tally.subtract(document.tally())


def _page_after(
    page: PageState, event: events.Routed | events.Attempted | events.Read | events.Embedded, segment: int
) -> PageState | None:
    match event:
        case events.Routed():
            stale = event.after != page.reading or page.corrected or (page.route, page.due) == (event.route, event.due)
            return None if stale else replace(page, route=_shared(event.route), due=event.due)
        case events.Attempted():
            return replace(page, attempts=page.attempts + 1)
        case events.Embedded():
            fits = page.unembedded and event.reading == page.reading
            return replace(page, embedded=True, chunk_segment=segment) if fits else None
        case events.Read():
            return _page_after_reading(page, event, segment)


def _page_after_reading(page: PageState, event: events.Read, segment: int) -> PageState | None:
    if event.correction:  # A person's work stands even if a lane finished while they typed.
        if event.reading == page.reading or (page.corrected and event.replaces != page.reading):
            return None
    elif page.corrected or event.replaces != page.reading:
        return None
    failed = event.status == "failed"
    tried = page.tried if failed else event.lane
    if page.status in ("read", "blank") and (failed or event.rejected):
        return replace(page, due=event.due, tried=tried) if page.due == event.lane else None
    return PageState(
        route=_shared(event.route),
        due=event.due,
        reading=event.reading,
        status=event.status,
        lane=event.lane,
        tried=tried,
        confidence=event.confidence,
        low=event.low,
        corrected=event.correction,
        error_code=event.error_code,
        attempts=page.attempts if failed else 0,
        segment=segment,
    )


@lru_cache(maxsize=1024)
def _shared(route: Route) -> Route:
    """Millions of pages have a few dozen different routes."""
    return route
