import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.readers.ocr.models import DETECTOR, model_path
from pipelines.readers.ocr.network import OnnxNetwork
from pipelines.readers.ocr.orient import find_skew
from pipelines.readers.ocr.segmentation.detect import Detector
from pipelines.readers.ocr.segmentation.view import UprightScan
from pipelines.readers.ocr.strip import Strip
from tests.scans import LINES, ink_box, paper, pixels, write


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([0, 90, 180, 270]), st.floats(-20, 20), st.integers(10, 280), st.integers(10, 180))
def test_point_in_the_levelled_view_maps_back_to_the_page(rotation: int, skew: float, x: int, y: int) -> None:
    shown = np.full((200, 300), 255, np.uint8)
    shown[y : y + 6, x : x + 6] = 0
    view = UprightScan(shown, rotation, skew)
    down, across = (np.argwhere(view.pixels < 128).mean(axis=0) + 0.5) / view.pixels.shape
    left, top, _, _ = view.as_shown((across, down, across, down))
    assert (left * 300, top * 200) == pytest.approx((x + 3, y + 3), abs=1)


def test_skew_follows_the_long_lines_and_ignores_the_slightest() -> None:
    stamp, word = Strip(0, 0, 200, 20, -15), Strip(0, 0, 40, 20, 30)
    assert find_skew([stamp, word, word, word, Strip(0, 0, 900, 20, 2)]) == 2
    assert find_skew([Strip(0, 0, 900, 20, 0.1)]) == 0
    assert find_skew([word]) == 0


def test_line_across_the_seam_of_two_tiles_is_found_once() -> None:
    page = write(paper((1600, 96)), LINES[:1], (600, 30), 28)
    left, top, right, bottom = ink_box(page)
    (strip,) = Detector(OnnxNetwork(model_path(DETECTOR)).detect).find(pixels(page), 1)
    assert (strip.x, strip.y) == pytest.approx(((left + right) / 2 * 1600, (top + bottom) / 2 * 96), abs=4)
