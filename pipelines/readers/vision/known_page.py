"""A small page whose words are known, for a replica to prove itself on."""

from PIL import Image, ImageDraw, ImageFont
from rapidfuzz import fuzz

from pipelines.readers.vision.letters import folded

TITLE = "Report of the Harbour Master"
LINES = (
    "During the autumn, 412 vessels entered the harbour and 397 left it.",
    "Their cargoes were chiefly timber, salt and wool. The north pier was",
    "repaired in October at a cost of 6850 pounds, and a new lamp was",
    "fitted to the lighthouse before the winter storms began.",
)
TEXT = " ".join((TITLE, *LINES))

_SIZE_PX = 1190, 1684  # A4 at 144 dpi, since models are trained on whole pages.
_MIN_LIKENESS = 95  # Of 100. A broken model gives noise; a sound one may still miss a letter.


def draw_known_page() -> Image.Image:
    page = Image.new("RGB", _SIZE_PX, "white")
    pen = ImageDraw.Draw(page)
    pen.text((140, 170), TITLE, "black", ImageFont.load_default(44))
    pen.multiline_text((140, 270), "\n".join(LINES), "black", ImageFont.load_default(28), spacing=14)
    return page


def is_known_text(text: str) -> bool:
    return fuzz.ratio(folded(text), folded(TEXT)) >= _MIN_LIKENESS
