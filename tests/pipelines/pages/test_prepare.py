from pathlib import Path

import pytest

from pipelines.documents.base import DocumentError
from tests.scans import (
    LINES,
    SCAN_ROUTE,
    encoded,
    grainy,
    note,
    paper,
    prepare,
    prose,
    saved,
    scanned_pdf,
    speckled,
    write,
)


def test_plain_scan_keeps_its_route(tmp_path: Path) -> None:
    prepared = prepare(scanned_pdf(prose(), tmp_path / "scan.pdf"))
    assert prepared.route == SCAN_ROUTE
    assert prepared.scan and prepared.scan.layer is None


def test_dense_scan_is_routed_by_quality(tmp_path: Path) -> None:
    path = saved(prose(3), tmp_path / "paper.png")
    route = prepare(path).route
    assert (route.wanted, route.fallback, route.reasons) == ("dense", "ocr", ("no text layer", "many columns"))
    assert prepare(path, quality="fast").route.wanted == "ocr"


def test_speckled_page_has_no_scan_for_a_model(tmp_path: Path) -> None:
    assert prepare(scanned_pdf(speckled(paper(tone=225), 150), tmp_path / "scan.pdf")).scan is None


def test_hidden_text_on_a_blank_scan_is_not_believed(tmp_path: Path) -> None:
    assert prepare(scanned_pdf(paper(note().size), tmp_path / "scan.pdf", layer=LINES)).scan is None


@pytest.mark.parametrize("points_a_pixel", [0.05, 20], ids=["stamp", "poster"])
def test_size_on_paper_does_not_change_the_pixels(tmp_path: Path, points_a_pixel: float) -> None:
    odd = prepare(scanned_pdf(note(), tmp_path / "odd.pdf", points_a_pixel)).scan
    usual = prepare(scanned_pdf(note(), tmp_path / "usual.pdf")).scan
    assert odd and usual
    assert odd.pixels.shape == pytest.approx(usual.pixels.shape, abs=2)


def test_small_type_is_rendered_larger_up_to_the_cap(tmp_path: Path) -> None:
    path = saved(write(paper((3000, 3600)), LINES * 10, size_px=26), tmp_path / "broadsheet.png")
    ample, capped = prepare(path).scan, prepare(path, max_pixels=5_500_000).scan
    assert ample and ample.glyph_px >= 10
    assert capped and 5_400_000 < capped.pixels.size <= 5_500_000


def test_cut_off_image_with_nothing_left_is_failed_not_blank(tmp_path: Path) -> None:
    whole = encoded(grainy(write(paper(tone=230), LINES, (100, 1300)), 3), "JPEG")
    (tmp_path / "cut.jpg").write_bytes(whole[: len(whole) // 12])
    with pytest.raises(DocumentError, match="cut off") as caught:
        prepare(tmp_path / "cut.jpg")
    assert caught.value.code == "damaged"
