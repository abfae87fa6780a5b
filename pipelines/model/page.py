"""What Pecia knows about a page. These types are stored, so fields may be added (with defaults) but not changed."""

from typing import Literal

from msgspec import Struct

from cluster.settings import Lane

# Left, top, right, bottom, as fractions of the page as a viewer shows it, from the top left.
Box = tuple[float, float, float, float]

# A doubt, and a reason of the page's route. The page's text is right without it, so its confidence does not fall.
HIDDEN_TEXT = "text that the page hides was left out"

# A doubt. What was read then says nothing of the page's language or script.
ILLEGIBLE = "most lines are illegible: they are handwritten, damaged, or in a script for which there is no OCR model"

# A reason of the route of a scan that needs no vision model after all.
SURE_PROSE = "plain prose that OCR is sure of"

BlockType = Literal[
    "heading",
    "paragraph",
    "list",
    "table",
    "formula",
    "figure",
    "caption",
    "footnote",
    "header",
    "footer",
    "form_field",
    "handwriting",
    "code",
]


class Word(Struct, frozen=True, gc=False):
    text: str
    box: Box
    confidence: float = 1.0


class Line(Struct, frozen=True):
    """A printed line, or a row of a table. Its words are in logical order."""

    text: str
    box: Box
    words: tuple[Word, ...] = ()


class Block(Struct, frozen=True, omit_defaults=True):
    """`text` is plain: a table has a row a line with cells between tabs, a list an item a line, a formula LaTeX."""

    type: BlockType
    text: str
    box: Box
    confidence: float = 1.0
    lines: tuple[Line, ...] = ()
    level: int | None = None  # Of a heading; 1 is the highest.
    html: str | None = None  # Of a table, with rowspan and colspan.
    caption_of: int | None = None  # Of a caption: the position in the page's blocks of its table or figure.
    continues: int | None = None  # Of a table: the position in the previous page's blocks of the part before it.
    description: str | None = None  # A model's own words about a figure. Never page text.


class Content(Struct, frozen=True, omit_defaults=True):
    """What a lane made of a page. With no blocks, the page is blank."""

    blocks: tuple[Block, ...] = ()
    confidence: float = 1.0
    doubts: tuple[str, ...] = ()  # Why the confidence is low, in words for a reviewer.
    model: str = ""
    revision: str = ""
    language: str | None = None  # ISO 639-1
    script: str | None = None  # ISO 15924
    rotation: int = 0  # Degrees clockwise by which the page as shown was turned to set its text upright.
    raw: str | None = None  # A model's reply, as it came.
    disputed: bool = False  # OCR contradicts this model's reading, and the ink does not say which is right.

    @property
    def hidden_text(self) -> bool:
        """Whether text that the page hides was left out. It follows from the doubts, so sealed pages know it too."""
        return HIDDEN_TEXT in self.doubts


class SourceImage(Struct, frozen=True):
    """The scan behind a page. `file` and `checksum` (SHA-256) are set where it is a file of its own."""

    width_px: int
    height_px: int
    dpi: float | None = None
    file: str | None = None
    checksum: str | None = None


class PageFacts(Struct, frozen=True, omit_defaults=True):
    """What the file says about a page, whichever lane reads it. The size is the one a viewer shows."""

    width_pt: float
    height_pt: float
    label: str | None = None
    image: SourceImage | None = None
    notes: tuple[Block, ...] = ()  # Comments and form data, which are not printed on it.
    warnings: tuple[str, ...] = ()  # Why it only stands in for what a viewer would show.


class Route(Struct, frozen=True):
    """Where a page should go. `fallback` is the lane that reads it best when no vision model is at hand."""

    wanted: Lane
    fallback: Literal["text", "ocr"]
    reasons: tuple[str, ...] = ()
