"""A page's own text and drawing, with the signals that say how far to trust them."""

from msgspec import Struct

from pipelines.layout.sheet import Sheet


class Layer(Struct, frozen=True):
    sheet: Sheet  # In points, with the text upright.
    rotation: int = 0  # Degrees clockwise by which the page as shown was turned to give the sheet.
