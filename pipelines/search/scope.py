"""Which document a question is about."""

import unicodedata
from pathlib import PurePosixPath

from cluster.errors import UsageError
from pipelines.store.catalogue import Catalogue
from pipelines.store.state import SourceState

LEAST_ID_DIGITS = 6


class UnknownDocumentError(UsageError):
    pass


def find_source(catalogue: Catalogue, name: str) -> SourceState | None:
    """By name, path or the archive's identifier, and failing those by the file's name alone."""
    name = unicodedata.normalize("NFC", name)  # macOS stores accents apart from their letters.
    live = [s for s in catalogue.sources.values() if not (s.doc_id and catalogue.documents[s.doc_id].removed)]
    for spellings in (_full_names, _file_names):
        matches = [s for s in live if name in (unicodedata.normalize("NFC", text) for text in spellings(s))]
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
        raise UnknownDocumentError(f"the corpus has no document with the name or id {prefix!r}")
    if len(matches) > 1:
        raise UsageError(f"several documents have ids that start with {prefix}; give more of the id")
    return matches[0]


def _full_names(state: SourceState) -> tuple[str, ...]:
    return state.source.name, state.source.key, state.source.identifier or state.source.name


def _file_names(state: SourceState) -> tuple[str, ...]:
    return (PurePosixPath(state.source.path).name,)
