"""Which of the archive's boxes a document is from."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from cluster.errors import UsageError
from pipelines.model.source import Source
from pipelines.search.catalogue_records import caseless, fields_of
from pipelines.sources.attached import outermost
from pipelines.storage import uploads

USUAL_COLUMN = "box"
NO_VALUE = "(none)"


def box_of(source: Source, column: str | None) -> str:
    """With no `column`, the catalogue's box, or else the source's folder."""
    values = {caseless(name): value for name, value in fields_of(source).items()}
    if column:
        return values.get(caseless(column), NO_VALUE)
    return values.get(USUAL_COLUMN) or _folder(source)


def check_column(sources: Iterable[Source], column: str) -> None:
    names = {name for source in sources for name in fields_of(source)}
    if caseless(column) not in map(caseless, names):
        known = f"it has {', '.join(sorted(names))}" if names else "no job was given a manifest with columns"
        raise UsageError(f"the catalogue has no column {column!r}; {known}")


def _folder(source: Source) -> str:
    if uploads.folder_key(source.root):  # Each has a folder of its own, whose name says nothing.
        return "(uploaded)"
    folder = PurePosixPath(outermost(source).path).parent
    return str(folder) if folder.name else PurePosixPath(source.root).name or NO_VALUE
