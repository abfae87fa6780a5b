"""Sets of pages on disk, as `NAME.pdf` beside its truth in `NAME.md`."""

import tempfile
from collections import Counter
from pathlib import Path

import pymupdf

from tests.typeset import chromium, latex, office
from tests.typeset.model import SourceTable
from tests.typeset.pages import make_page

TYPESETTERS = {"chromium": chromium, "office": office, "latex": latex}
# The rules are never changed to suit a page of `held-out`.
FIRST_SEEDS = {"tuning": 0, "held-out": 100_000}
LETTERS_AMISS = 2


def write_samples(typesetter, seeds, folder):
    """The PDFs that were written. A page that ran over onto a second is left out."""
    pages = {seed: make_page(f"{typesetter} {seed}", slides=typesetter == "chromium") for seed in seeds}
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    with tempfile.TemporaryDirectory() as scratch:
        printed = pymupdf.open(stream=TYPESETTERS[typesetter].typeset(pages.values(), Path(scratch)).read_bytes())
    found = [_letters(page.get_text(flags=pymupdf.TEXT_MEDIABOX_CLIP)) for page in printed]
    for seed, page in pages.items():
        wanted = _letters("".join(map(_words, page.parts)))
        amiss = [(wanted - letters).total() + (letters - wanted).total() for letters in found]
        if min(amiss) <= LETTERS_AMISS:
            number, path = amiss.index(min(amiss)), folder / f"{typesetter}-{seed:06}.pdf"
            with pymupdf.open() as single:
                single.insert_pdf(printed, from_page=number, to_page=number)
                single.save(path)
            path.with_suffix(".md").write_text(page.markdown(), "utf-8")
            written.append(path)
    return written


def _words(part):
    if isinstance(part, SourceTable):
        return "".join(cell.text for row in part.rows for cell in row)
    return part.lead + part.text


def _letters(text):
    return Counter(filter(str.isalnum, text.lower()))
