"""What travels to an OCR replica."""

from msgspec import Struct

from pipelines.documents.layer import Layer
from pipelines.imaging.ink import Pixels


class Scan(Struct, frozen=True, eq=False):
    pixels: Pixels  # The page as a viewer shows it. May be read-only, as Ray shares it.
    glyph_px: float = 0.0  # The size of a typical letter; 0 if unknown.
    layer: Layer | None = None  # A text layer to check, or to complete with the text of its pictures.
    truncated: bool = False  # Part of the image's file is missing.
