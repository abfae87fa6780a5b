"""The files that jobs came across and did not read."""

from collections.abc import Iterable, Mapping, Sequence

from pipelines.model.source import SkippedFile
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Skipped


def skipped_entries(skipped: Mapping[str, Sequence[SkippedFile]]) -> list[Entry]:
    return [Entry(Skipped(place, tuple(files))) for place, files in skipped.items()]


def skipped_files(catalogue: Catalogue, places: Iterable[str] | None = None) -> list[SkippedFile]:
    """One that a job has read, before or since, is not among them."""
    listed = (catalogue.skipped.get(place, ()) for place in (catalogue.skipped if places is None else places))
    return [file for file in missing_first(listed) if file.path not in catalogue.sources]


def missing_first(lists: Iterable[Sequence[SkippedFile]]) -> list[SkippedFile]:
    """Each once, though several places may hold it."""
    files = {file.path: file for files in lists for file in files}
    return sorted(files.values(), key=lambda file: not file.missing)
