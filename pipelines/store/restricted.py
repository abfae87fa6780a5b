"""The catalogue as it looks to those who may not see restricted documents: as if it had none of them."""

from collections import Counter
from copy import copy
from datetime import date

from pipelines.model.restrictions import closed_until
from pipelines.store.catalogue import Catalogue, PageCounter
from pipelines.store.hidden_names import HiddenNames
from pipelines.store.state import DocumentState, Tally


def restricted_until(document: DocumentState) -> date | None:
    """The latest that a person, or the catalogue under any of its names, has set."""
    dates = (document.restricted_until, *(closed_until(source.fields) for source in document.sources.values()))
    return max(filter(None, dates), default=None)


class Screen:
    """Keeps its last result, and the hidden documents' page counts, since a running job changes it at each commit."""

    def __init__(self) -> None:
        self._last: tuple[tuple[int, date], Catalogue] | None = None
        self._names: tuple[Catalogue, HiddenNames] | None = None
        self._tallies: dict[str, tuple[int, Tally]] = {}

    def of(self, catalogue: Catalogue, segment: int, day: date) -> Catalogue:
        if not (catalogue.restricted_keys or catalogue.restricted_ids):
            return catalogue
        if self._last is None or self._last[0] != (segment, day):
            self._last = (segment, day), self._without(catalogue, *_hidden(catalogue, day))
        return self._last[1]

    def names(self, catalogue: Catalogue, segment: int, day: date) -> HiddenNames:
        """Of the files that it leaves out."""
        if (seen := self.of(catalogue, segment, day)) is catalogue:
            return HiddenNames()
        if self._names is None or self._names[0] is not seen:
            self._names = seen, HiddenNames.of(catalogue, seen)
        return self._names[1]

    def _without(self, catalogue: Catalogue, keys: set[str], doc_ids: set[str]) -> Catalogue:
        seen = copy(catalogue)
        seen.is_screened = True
        seen.sources = {key: state for key, state in catalogue.sources.items() if key not in keys}
        seen.documents = {doc_id: one for doc_id, one in catalogue.documents.items() if doc_id not in doc_ids}
        seen.unopened, seen.failed = catalogue.unopened - keys, catalogue.failed - doc_ids
        skipped = {
            place: tuple(file for file in files if file.path not in keys and file.path.rpartition("/")[0] not in keys)
            for place, files in catalogue.skipped.items()
        }
        seen.set_skipped(skipped)
        hidden: Tally = Counter()
        for doc_id in doc_ids & catalogue.whole.doc_ids:
            document = catalogue.documents[doc_id]
            if self._tallies.get(doc_id, (None,))[0] != document.version:
                self._tallies[doc_id] = document.version, document.tally()
            hidden.update(self._tallies[doc_id][1])
        seen.whole = PageCounter(catalogue.whole.doc_ids - doc_ids, catalogue.whole.tally - hidden)
        return seen


def _hidden(catalogue: Catalogue, day: date) -> tuple[set[str], set[str]]:
    """Keys of sources, and ids of documents. A file takes its copies, attachments and earlier versions with it."""
    sources, documents = catalogue.sources, catalogue.documents
    listed = (sources.get(key) for key in catalogue.restricted_keys)
    keys = {one.source.key for one in listed if one and (closed_until(one.source.fields) or date.min) >= day}
    skipped = {
        file.path
        for files in catalogue.skipped.values()
        for file in files
        if (file.restricted_until or date.min) >= day
    }
    due = [doc_id for doc_id in catalogue.restricted_ids if (documents[doc_id].restricted_until or date.min) >= day]
    due += [doc_id for key in keys for doc_id in (sources[key].doc_id, sources[key].earlier) if doc_id]
    doc_ids: set[str] = set()
    while due:
        if (document := documents.get(due.pop())) is None or document.doc_id in doc_ids:
            continue
        doc_ids.add(document.doc_id)
        attached = [inner for key in document.sources for inner in catalogue.attached_to(key)]
        keys.update(document.sources, (inner.source.key for inner in attached))
        due += [inner.doc_id for inner in attached if inner.doc_id]
        due += [doc_id for doc_id in document.earlier if doc_id in documents and not documents[doc_id].sources]
    return keys | (skipped - sources.keys()) | {
        key for key in catalogue.unopened if sources[key].earlier in doc_ids
    }, doc_ids
