"""Whether a document's sources still hold the bytes that were read."""

from collections.abc import Iterator

from cluster.errors import PeciaError
from pipelines.model.source import Source
from pipelines.sources.discover import found_as
from pipelines.sources.errors import SourceUnavailableError
from pipelines.sources.local_files import identify
from pipelines.sources.places import Places
from pipelines.store.state import DocumentState


def source_problems(document: DocumentState) -> Iterator[tuple[str, str]]:
    """The key of each source that does not, and what is wrong with it."""
    for key, source in document.sources.items():
        if source.within:  # The checksum of the PDF that holds it vouches for it.
            continue
        try:
            if problem := _problem(document, source):
                yield key, problem
        except (PeciaError, SourceUnavailableError) as error:
            yield key, f"cannot be checked: {error}"


def _problem(document: DocumentState, source: Source) -> str | None:
    if (found := found_as(source)) is None:
        if not Places().is_gone(source):
            return "cannot be checked: its folder is empty or away; is it mounted?"
        return "is no longer there; if it has moved, `pecia run` on its new place tells the corpus"
    if found.source.size == document.inspection.size and identify(found.files, found.volume) == document.doc_id:
        return None
    if found.source.stamp != source.stamp:
        return "has changed since it was read; `pecia run` reads it as it is now"
    return "has another checksum, though its size and date are the same; restore it from a copy"
