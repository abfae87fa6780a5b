"""A page's own text and drawing, with the signals that say how far to trust them."""

from msgspec import Struct

from pipelines.layout.sheet import Rect, Sheet

SCAN_COVER = 0.7  # Of a page, by images, from which it may be a scan.


class Picture(Struct, frozen=True):
    """An embedded image on a born-digital page, measured on a thumbnail."""

    rect: Rect
    paper: float  # The share of it that has its commonest shade.
    print_like: float  # The share of it in which marks of the size of letters stand side by side on a plain ground.


class Layer(Struct, frozen=True):
    sheet: Sheet  # In points, with the text upright.
    rotation: int = 0  # Degrees clockwise by which the page as shown was turned to give the sheet.
    unmapped: float = 0  # The share of characters whose font does not say what they are.
    hidden: float = 0  # The share of characters that are invisible or lie under an image, as earlier OCR does.
    image_cover: float = 0  # The share of the page that images cover.
    images: tuple[Picture, ...] = ()
    outlines: tuple[Rect, ...] = ()  # Regions with rows of filled curves of the size of letters.
    marked: bool = True  # Whether anything at all is drawn.
    intricate: bool = False  # The page has too many paths to analyse, so the sheet has no rules or drawings.
    hides_text: bool = False  # The file has text here that a person does not see, which the sheet leaves out.
    unwritten_formulas: int = 0  # Those whose glyphs could not be put together as LaTeX.
