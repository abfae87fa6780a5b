import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.imaging.ink import find_ink, find_marks
from tests.scans import note, paper, pixels, prose, speckled


def test_ink_is_found_under_uneven_light() -> None:
    clean = pixels(note())
    lit = (clean * np.linspace(0.45, 1, clean.shape[1])).astype(np.uint8)
    mask = find_ink(lit).mask > 0
    assert mask[clean < 60].all()
    assert not mask[clean > 240].any()


def test_glyph_size_follows_the_type_whichever_way_the_page_lies() -> None:
    small, large = (pixels(prose(size_px=size)) for size in (24, 48))
    assert find_ink(small).glyph_px == pytest.approx(10, abs=1)
    assert find_ink(large).glyph_px == pytest.approx(20, abs=2)
    assert find_ink(np.rot90(large).copy()).glyph_px == find_ink(large).glyph_px


def test_specks_do_not_decide_the_glyph_size() -> None:
    assert find_ink(pixels(speckled(prose(size_px=48), 1000))).glyph_px == pytest.approx(20, abs=2)


def test_bare_paper_has_no_marks() -> None:
    ink = find_ink(pixels(paper(tone=180)))
    assert (ink.marks.area.size, ink.glyph_px) == (0, 0)


@settings(derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 2**16))
def test_marks_are_measured_as_opencv_measures_them(height: int, width: int, cover: float, seed: int) -> None:
    mask = (np.random.default_rng(seed).random((height, width)) < cover).astype(np.uint8)
    expected = cv2.connectedComponentsWithStats(mask, connectivity=8)[2][1:]
    assert np.column_stack(find_marks(mask)).tolist() == expected.tolist()
