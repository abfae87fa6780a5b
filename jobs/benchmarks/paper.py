"""Made-up documents, for benchmarks that need more or larger ones than anybody has at hand."""

import random
import textwrap
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

DPI = 200
TYPE_PX = 32
LINE_CHARACTERS = 80  # At that size.
_WORDS = """
    anchor barge berth bridge cable captain cargo channel clerk coal copper crane customs dock duty engine ferry flour
    freight grain harbour iron keel lantern ledger lock mast master mooring north office paid pier pilot quay repair
    river rope salt shipped south steamer stone storm tide timber tonnage vessel wages warehouse weather wharf wool
"""


def prose(seed: object, sentences: int) -> str:
    chance, words = random.Random(str(seed)), _WORDS.split()
    return " ".join(
        "The {} {} of the {} was {} at the {} {} in {year}.".format(
            *chance.sample(words, 6), year=chance.randrange(1800, 1900)
        )
        for _ in range(sentences)
    )


def write_scan(file: Path, pages: Sequence[str], type_px: int = TYPE_PX) -> Path:
    """A PDF of A4 images in black and white, with no text layer."""
    drawn = {text: _drawn(text, type_px) for text in set(pages)}
    drawn[pages[0]].save(file, save_all=True, append_images=[drawn[text] for text in pages[1:]], resolution=DPI)
    return file


def write_typed(file: Path, text: str) -> None:
    """A PDF of one page with a text layer. The text must have no brackets."""
    lines = " ".join(f"({line}) '" for line in textwrap.wrap(text, LINE_CHARACTERS))
    stream = f"BT /F 11 Tf 14 TL 72 770 Td {lines} ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Resources{font}/Contents 4 0 R>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    file.write_bytes(f"{body}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n".encode())


def _drawn(text: str, type_px: int) -> Image.Image:
    page = Image.new("L", (1654, 2339), "white")
    lines = "\n\n".join(
        textwrap.fill(paragraph, LINE_CHARACTERS * TYPE_PX // type_px) for paragraph in text.split("\n")
    )
    ImageDraw.Draw(page).multiline_text(
        (200, 200), lines, "black", ImageFont.load_default(type_px), spacing=type_px // 2
    )
    return page.convert("1", dither=Image.Dither.NONE)
