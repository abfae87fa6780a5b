import numpy as np
import pytest
from PIL import Image

from pipelines.imaging.ink import find_ink
from pipelines.routing.pixels import dense_reasons, measure
from tests.scans import LINES, paper, pixels, prose, ruled_table, write


def reasons_by_quality(page: Image.Image) -> list[tuple[str, ...]]:
    ink = find_ink(pixels(page))
    return [dense_reasons(ink, quality) for quality in ("fast", "balanced", "best")]


@pytest.mark.parametrize("columns", [1, 2, 3, 4])
def test_columns_are_counted_upright_and_sideways(columns: int) -> None:
    page = prose(columns)
    assert measure(find_ink(pixels(page))).columns == columns
    assert measure(find_ink(pixels(page.rotate(90, expand=True)))).columns == columns


def test_plain_page_is_never_dense() -> None:
    assert reasons_by_quality(prose()) == [(), (), ()]


def test_quality_moves_the_threshold() -> None:
    assert reasons_by_quality(prose(2)) == [(), (), ("many columns",)]
    assert reasons_by_quality(prose(3)) == [(), ("many columns",), ("many columns",)]


def test_large_ruled_table_is_dense() -> None:
    table = ruled_table([["cargo 12"] * 6] * 12, paper())
    assert reasons_by_quality(table) == [(), ("complex ruled table",), ("complex ruled table",)]


def test_tiny_type_is_dense() -> None:
    assert "tiny type" in reasons_by_quality(prose(size_px=12))[1]


def test_writing_that_keeps_to_no_baseline_is_dense() -> None:
    page, random = paper(), np.random.default_rng(0)
    for row, line in enumerate(LINES * 3):
        for column, letter in enumerate(line):
            at = (100 + 28 * column, 100 + 110 * row + int(random.integers(-9, 10)))
            write(page, [letter], at, int(random.integers(36, 52)))
    assert reasons_by_quality(page)[1] == ("handwriting or uneven type",)
