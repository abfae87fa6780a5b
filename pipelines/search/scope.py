"""Which documents a question is about, and how much of them can be searched."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from cluster.errors import UsageError
from pipelines.model.source import Source
from pipelines.search.catalogue_records import fields_of, has_value
from pipelines.search.filters import Filters, Where, checked_docs
from pipelines.store.catalogue import Catalogue
from pipelines.store.coverage import Coverage, corpus_coverage, coverage_of
from pipelines.store.state import SourceState, Tally

LEAST_ID_DIGITS = 6


class UnknownDocumentError(UsageError):
    pass


class SearchScope(NamedTuple):
    where: Where
    coverage: Coverage
    # The sources that the question singles out and that are not fully read, each with its document if it is open.
    unread: dict[str, str | None]


def resolve(catalogue: Catalogue, docs: Sequence[str], filters: Filters) -> SearchScope:
    docs, where = checked_docs(docs), Where.checked(filters)
    singled_out = bool(docs or filters.folder is not None or filters.fields)
    if catalogue.is_screened:  # The indexes hold every document.
        where = where._replace(doc_ids=frozenset(catalogue.whole.doc_ids))
    if not singled_out and not where.pages:
        return SearchScope(where, corpus_coverage(catalogue), {})
    doc_ids, unopened = chosen(catalogue, docs, filters)
    documents = [catalogue.documents[doc_id] for doc_id in doc_ids]
    waiting = [state.source.key for state in unopened if not state.error]
    failed = len(unopened) - len(waiting) + sum(one.inspection.error is not None for one in documents)
    coverage = coverage_of(tally_within(catalogue, doc_ids, where), len(waiting), failed)
    if not singled_out:
        return SearchScope(where, coverage, {})
    unfinished = (one for one in documents if any(not page.settled or page.unembedded for page in one.pages))
    unread: dict[str, str | None] = {next(iter(one.sources)): one.doc_id for one in unfinished if one.sources}
    return SearchScope(where._replace(doc_ids=frozenset(doc_ids)), coverage, unread | dict.fromkeys(waiting))


def tally_within(catalogue: Catalogue, doc_ids: Iterable[str], where: Where) -> Tally:
    pages = (pair for doc_id in doc_ids for pair in enumerate(catalogue.documents[doc_id].pages, 1))
    return Counter(page.kind for number, page in pages if where.has_page(number))


def find_source(catalogue: Catalogue, name: str) -> SourceState | None:
    """By name, path or the archive's identifier, and failing those by the file's name alone."""
    name = _composed(name)
    for spellings in (_full_names, _file_names):
        matches = [state for state in _live(catalogue) if name in map(_composed, spellings(state.source))]
        if len({state.doc_id or state.source.key for state in matches}) > 1:
            paths = ", ".join(state.source.key for state in matches[:5])
            raise UsageError(f"{name!r} names several documents; give one of their paths: {paths}")
        if matches:
            return matches[0]
    return None


def find_id(catalogue: Catalogue, prefix: str) -> str:
    documents = catalogue.documents.values() if len(prefix) >= LEAST_ID_DIGITS else ()
    matches = [one.doc_id for one in documents if one.doc_id.startswith(prefix.lower()) and not one.removed]
    if not matches:
        removed = (source for one in catalogue.documents.values() if one.removed for source in one.sources.values())
        if any(prefix in (*_full_names(source), *_file_names(source)) for source in removed):
            raise UnknownDocumentError(f"the corpus has no document {prefix!r} any more: it was removed")
        raise UnknownDocumentError(f"the corpus has no document with the name or id {prefix!r}")
    if len(matches) > 1:
        raise UsageError(f"several documents have ids that start with {prefix}; give more of the id")
    return matches[0]


def chosen(catalogue: Catalogue, docs: Sequence[str], filters: Filters) -> tuple[list[str], list[SourceState]]:
    """The ids of the documents, and the sources that have none yet."""
    named = [find_source(catalogue, name) or find_id(catalogue, name) for name in docs]
    sources = [one for one in named if isinstance(one, SourceState)]
    doc_ids = [one for one in named if isinstance(one, str)]
    if not docs or filters.folder is not None or filters.fields:
        described = _with_fields(catalogue, _in_folder(catalogue, filters.folder), filters.fields)
        wanted = {*doc_ids, *(state.doc_id or state.source.key for state in sources)}
        sources, doc_ids = [one for one in described if not docs or (one.doc_id or one.source.key) in wanted], []
    doc_ids += [state.doc_id for state in sources if state.doc_id]
    unopened = {state.source.key: state for state in sources if not state.doc_id}
    return list(dict.fromkeys(doc_ids)), list(unopened.values())


def _in_folder(catalogue: Catalogue, folder: str | None) -> list[SourceState]:
    """A folder is named as in its documents' names, or by its path on disk."""
    if folder is None:
        return list(_live(catalogue))
    if not folder or "\0" in folder:
        raise UsageError(f"{folder!r} is not the name of a folder")
    for spelling in (PurePosixPath(folder), os.path.realpath(os.path.expanduser(folder))):
        prefix = _composed(f"{str(spelling).rstrip('/')}/")
        inside = [
            state
            for state in _live(catalogue)
            if any(_composed(path).startswith(prefix) for path in (state.source.name, state.source.key))
        ]
        if inside:
            return inside
    raise UnknownDocumentError(f"the corpus has no document in the folder {folder!r}")


def _with_fields(
    catalogue: Catalogue, sources: list[SourceState], fields: Mapping[str, str | Sequence[str]]
) -> list[SourceState]:
    for name, value in fields.items():
        known = {field for state in _live(catalogue) for field in fields_of(state.source)}
        if name not in known:
            others = f"the fields are {', '.join(sorted(known))}" if known else "fields come from `run --manifest`"
            raise UsageError(f"no document has a catalogue field {name!r}; {others}")
        sources = [one for one in sources if has_value(fields_of(one.source).get(name, ""), value)]
    return sources


def _live(catalogue: Catalogue) -> Iterator[SourceState]:
    return (one for one in catalogue.sources.values() if not (one.doc_id and catalogue.documents[one.doc_id].removed))


def _full_names(source: Source) -> tuple[str, ...]:
    return source.name, source.key, source.identifier or source.name


def _file_names(source: Source) -> tuple[str, ...]:
    return (source.path.rpartition("/")[2],)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)  # macOS stores accents apart from their letters.
