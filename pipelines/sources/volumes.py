"""Which of a folder's images are the pages of its volume."""

import os
from collections.abc import Sequence
from itertools import groupby

from pipelines.sources.files import File

# A master is kept without loss, and its copy for viewing is a JPEG.
_RANKS = {".tif": 0, ".tiff": 0, ".jp2": 1, ".png": 2}


def masters_of(images: Sequence[File]) -> dict[File, File]:
    """For each image, the one that stands for it: itself, or its namesake in a better format."""
    masters: dict[File, File] = {}
    for _, group in groupby(sorted(images, key=_stem), _stem):
        namesakes = list(group)
        best = min(namesakes, key=_rank)
        masters |= {image: image if _rank(image) == _rank(best) else best for image in namesakes}
    return masters


def _stem(image: File) -> str:
    stem, ending = os.path.splitext(image.name)
    return stem if ending[1:2].isalpha() else image.name  # In scan.001 the ending is the page.


def _rank(image: File) -> int:
    return _RANKS.get(os.path.splitext(image.name)[1].lower(), len(_RANKS))
