"""Whether a text layer says what the page shows."""

from typing import Literal

from msgspec import Struct

from pipelines.documents.layer import Layer
from pipelines.layout.sheet import Rect


class Verdict(Struct, frozen=True):
    trust: Literal["sound", "doubtful", "unusable"]
    reasons: tuple[str, ...] = ()
    pictures: tuple[Rect, ...] = ()  # Regions of the sheet whose text the layer lacks, and that are worth OCR.


def judge_layer(layer: Layer) -> Verdict:
    return Verdict("sound") if layer.sheet.runs else Verdict("unusable", ("no text layer",))
