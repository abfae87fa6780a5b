import numpy as np
import pytest

from pipelines.imaging.ruled_lines import find_rules
from tests.pdfs import Pdf, prose

LINE_PX = 24


def test_rules_are_found_across_small_breaks() -> None:
    contrast = np.zeros((600, 800), np.uint8)
    contrast[100:102, 50:700] = contrast[150:500, 400] = 90
    contrast[100:102, 300:306] = 0
    across, down = find_rules(contrast, LINE_PX)
    assert across == [pytest.approx((50, 100, 700, 102), abs=3)]
    assert down == [pytest.approx((400, 150, 401, 500), abs=3)]


def test_letters_and_solid_bars_are_not_rules() -> None:
    page = Pdf().paragraph(72, 100, 460, prose(100)).shade((72, 300, 400, 330), grey=0)
    assert find_rules(255 - np.asarray(page.pixels(dpi=200)), line_px=33) == ([], [])
