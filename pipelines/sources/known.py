"""Finds the file behind a document that a corpus already has."""

import os
from pathlib import Path

from msgspec.structs import replace

from cluster.errors import UsageError
from pipelines.sources.discover import discover
from pipelines.sources.files import Found
from pipelines.store.state import DocumentState


def found_again(document: DocumentState) -> Found:
    for key, source in document.sources.items():
        for found in discover([key], volumes=Path(key).is_dir()).found if os.path.exists(key) else ():
            if found.source.key == key and found.source.stamp == source.stamp:
                return replace(found, source=source)
    raise UsageError(
        f"{next(iter(document.sources))} has moved or changed since it was read; `pecia run` on its new place "
        "tells the corpus, and rereads nothing that is the same"
    )
