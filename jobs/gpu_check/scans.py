"""Scans of an invented harbour's records, whose true text is known: python -m jobs.gpu_check.scans FOLDER PAGES"""

import random
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

DPI = 200
SIZE = (1654, 2339)  # A4.
MARGIN, LINE, ROW = 170, 46, 62
CHARACTERS_PER_LINE = 84
PAGES_PER_FILE = 8
TABLE_EVERY = 4

FACT = "The fog bell was rung by hand for nine hours because its clockwork had seized."
QUESTION, ANSWER = "Why was the fog bell rung by hand?", "clockwork"

_VESSELS = ("Ardle Lass", "Good Intent", "Marigold", "Northern Star", "Provider", "Silver Spray", "Two Brothers")
_CARGOES = ("barley", "coal", "granite", "herring", "lime", "salt", "slate", "timber", "wool")
_SENTENCES = (
    "The {vessel} came in on the morning tide with {number} tons of {cargo}.",
    "Dues of {number} shillings were paid at the office by the master of the {vessel}.",
    "A merchant of the town asked leave to store {number} loads of {cargo} on the east quay.",
    "After waiting for a fair wind, the {vessel} sailed south with {cargo} worth {number} pounds.",
    "The trustees agreed to spend {number} pounds on a new shed for {cargo}.",
    "Repairs to the {vessel} took {number} hours, and her {cargo} was landed meanwhile.",
    "Complaint was made that {number} sacks of {cargo} had been left out in the rain.",
)


@dataclass(frozen=True)
class SampleScan:
    title: str
    paragraphs: list[str]
    rows: list[tuple[str, str, str]]

    @property
    def text(self) -> str:
        return " ".join([self.title, *self.paragraphs, *(cell for row in self.rows for cell in row)])


def make_page(number: int) -> SampleScan:
    """The same for the same number, which starts at 1. The first page has the fact."""
    choices = random.Random(number)
    has_table = number % TABLE_EVERY == 0

    def sentence(shape: str) -> str:
        vessel, cargo = choices.choice(_VESSELS), choices.choice(_CARGOES)
        return shape.format(vessel=vessel, cargo=cargo, number=choices.randrange(12, 990))

    paragraphs = [" ".join(map(sentence, choices.sample(_SENTENCES, 4))) for _ in range(2 if has_table else 5)]
    if number == 1:
        paragraphs.insert(0, FACT)
    rows = []
    if has_table:
        rows.append(("Cargo", "Vessel", "Tons"))
        rows += [(cargo, choices.choice(_VESSELS), str(choices.randrange(100, 9000))) for cargo in _CARGOES]
    return SampleScan(f"Skerrow Harbour: week {number}", paragraphs, rows)


def write_scans(folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(1, count + 1, PAGES_PER_FILE):
        numbers = range(start, min(start + PAGES_PER_FILE, count + 1))
        first, *rest = (_scan(make_page(number)) for number in numbers)
        first.save(folder / f"weeks-{start:05}.pdf", save_all=True, append_images=rest, resolution=DPI)


def _scan(page: SampleScan) -> Image.Image:
    image = Image.new("L", SIZE, 235)
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(32)
    pen.text((MARGIN, MARGIN), page.title, fill=30, font=ImageFont.load_default(52))
    top = MARGIN + 3 * LINE
    for paragraph in page.paragraphs:
        for line in textwrap.wrap(paragraph, CHARACTERS_PER_LINE):
            pen.text((MARGIN, top), line, fill=30, font=font)
            top += LINE
        top += LINE
    width = (SIZE[0] - 2 * MARGIN) // 3
    for row in page.rows:
        for column, cell in enumerate(row):
            left = MARGIN + column * width
            pen.rectangle((left, top, left + width, top + ROW), outline=30, width=2)
            pen.text((left + 20, top + 12), cell, fill=30, font=font)
        top += ROW
    return image.filter(ImageFilter.GaussianBlur(0.6))


if __name__ == "__main__":
    write_scans(Path(sys.argv[1]), int(sys.argv[2]))
