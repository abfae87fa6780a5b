"""A corpus as a Collection. The Presentation API 3 has no paging, so a large one is a collection of parts."""

import math
from collections.abc import Sequence

from pipelines.exports.iiif.addresses import COLLECTION
from pipelines.exports.iiif.values import PRESENTATION, Json, language_map

PART_DOCUMENTS = 500


def part_count(documents: int) -> int:
    """0 where the collection lists its manifests itself."""
    return math.ceil(documents / PART_DOCUMENTS) if documents > PART_DOCUMENTS else 0


def collection_file(part: int | None) -> str:
    return f"collection-{part}.json" if part else COLLECTION


def collection(url: str, name: str, items: Sequence[Json], part: int | None = None) -> Json:
    """`url` is the corpus's folder, and `items` refer to manifests or to parts."""
    return {"@context": PRESENTATION, **_reference(url, name, part), "items": items}


def collection_of_parts(url: str, name: str, parts: int) -> Json:
    return collection(url, name, [_reference(url, name, part) for part in range(1, parts + 1)])


def _reference(url: str, name: str, part: int | None) -> Json:
    label = f"{name}, part {part}" if part else name
    return {"id": f"{url}/{collection_file(part)}", "type": "Collection", "label": language_map(label)}
