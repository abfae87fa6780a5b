from collections.abc import Callable

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter

from pipelines.imaging.blank import is_blank
from pipelines.imaging.ink import find_ink
from tests.scans import LINES, grainy, paper, pixels, prose, showing_through, speckled, write


def looks_blank(page: Image.Image) -> bool:
    return is_blank(pixels(page), find_ink(pixels(page)))


def punched_and_bordered() -> Image.Image:
    page = paper(tone=230)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, page.width, page.height), outline=15, width=14)
    for y in (300, 800, 1300):
        draw.ellipse((50, y, 90, y + 40), fill=10)
    return page


def shaded_by_the_binding() -> Image.Image:
    page = paper()
    shade = 235 - 150 * np.exp(-np.arange(page.width) / 70)
    return grainy(Image.fromarray(np.tile(shade, (page.height, 1)).astype(np.uint8)), 2)


def soft_photograph() -> Image.Image:
    tones = np.random.default_rng(0).integers(30, 230, (8, 6), np.uint8)
    return Image.fromarray(tones).resize(paper().size, Image.Resampling.BICUBIC)


BLANK: dict[str, Callable[[], Image.Image]] = {
    "white": paper,
    "black": lambda: paper(tone=0),
    "one pixel": lambda: paper((1, 1)),
    "grainy": lambda: grainy(paper(tone=200), 10),
    "punched and bordered": punched_and_bordered,
    "shaded by the binding": shaded_by_the_binding,
    "faint show-through": lambda: grainy(showing_through(prose(), 0.15), 2),
    "strong show-through": lambda: grainy(showing_through(prose(), 0.35), 2).resize((1700, 2200)),
}
WRITTEN: dict[str, Callable[[], Image.Image]] = {
    "prose": prose,
    "page number": lambda: write(paper(), ["7"], (630, 1550), 20),
    "page number 1": lambda: write(paper(), ["1"], (630, 1550), 20),
    "pencil": lambda: grainy(write(paper(tone=230), LINES[:1], (300, 700), tone=190), 2),
    "faint and enlarged": lambda: write(paper((500, 400), 230), LINES, (30, 90), 26, 190).resize((2000, 1600)),
    "white on black": lambda: write(paper(tone=10), LINES[:1], (300, 700), tone=240),
    "out of focus": lambda: write(paper(), LINES, (300, 700)).filter(ImageFilter.GaussianBlur(2)),
    "pencil over show-through": lambda: write(showing_through(prose(), 0.15), ["Received"], (600, 30), tone=180),
    "one word over show-through": lambda: write(showing_through(prose(), 0.2), ["Finis"], (600, 800)),
    "cut close to its text": lambda: write(paper((460, 34)), LINES[:1], (0, 0)),
    "photograph": soft_photograph,
}


@pytest.mark.parametrize("kind", BLANK)
def test_page_without_writing_is_blank(kind: str) -> None:
    assert looks_blank(BLANK[kind]())


@pytest.mark.parametrize("kind", WRITTEN)
def test_page_with_anything_on_it_is_kept(kind: str) -> None:
    assert not looks_blank(WRITTEN[kind]())


@settings(derandomize=True, deadline=None, max_examples=10, phases=[Phase.generate])
@given(st.integers(0, 2**16), st.integers(1, 300), st.integers(170, 255), st.integers(60, 1100), st.integers(60, 1500))
def test_specks_are_blank_until_a_word_joins_them(seed: int, specks: int, tone: int, x: int, y: int) -> None:
    page = speckled(paper(tone=tone), specks, seed)
    assert looks_blank(page)
    assert not looks_blank(write(page, ["Paid"], (x, y), 22))
