"""The files that jobs came across and did not read."""

from collections.abc import Iterable, Mapping, Sequence

from pipelines.model.source import SkippedFile
from pipelines.store.catalogue import Catalogue
from pipelines.store.events import Entry, Skipped


def skipped_entries(skipped: Mapping[str, Sequence[SkippedFile]]) -> list[Entry]:
    return [Entry(Skipped(place, tuple(files))) for place, files in skipped.items()]


def skipped_files(catalogue: Catalogue, places: Iterable[str] | None = None) -> list[SkippedFile]:
    """Those that are missing come first. One that a job has read, before or since, is not among them."""
    listed = (
        file for place in (catalogue.skipped if places is None else places) for file in catalogue.skipped.get(place, ())
    )
    files = {file.path: file for file in listed if file.path not in catalogue.sources}
    return sorted(files.values(), key=lambda file: not file.missing)
