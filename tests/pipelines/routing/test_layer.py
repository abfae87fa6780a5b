from collections.abc import Callable

import pytest

from cluster.settings import Quality
from pipelines.model.page import Route
from tests.pdfs import Pdf, prose

QUALITIES: tuple[Quality, ...] = ("fast", "balanced", "best")


def columns(count: int) -> Pdf:
    pdf = Pdf(width=72 + 160 * count)
    for index in range(count):
        pdf.paragraph(40 + 160 * index, 120, 140, prose(70))
    return pdf


def tiny_type() -> Pdf:
    return Pdf().paragraph(72, 120, 460, prose(400), size=4).paragraph(72, 400, 460, prose(100))


def merged_header() -> Pdf:
    pdf = Pdf().table((72, 172, 272, 372), 220, [["Port", "In", "Out"], ["Leith", "4", "5"], ["Hull", "6", "7"]])
    return pdf.table((72, 172, 372), 200, [["Year", "Ships counted"]])


def equations() -> Pdf:
    pdf = Pdf().paragraph(72, 120, 460, prose(60))
    for row in range(8):
        pdf.text(200, 220 + 30 * row, "a + b = c", font="tiit")
    (xref,) = (font[0] for font in pdf.page.get_fonts() if font[4] == "tiit")
    pdf.file.xref_set_key(xref, "BaseFont", "/CMMI10")
    return pdf


def routes(pdf: Pdf) -> list[tuple[str, str]]:
    return [(route.wanted, route.fallback) for route in (pdf.survey(quality=quality).route for quality in QUALITIES)]


def test_simple_page_stays_in_the_text_lane() -> None:
    assert {columns(2).survey(quality=q).route for q in QUALITIES} == {Route("text", "text", ("sound text layer",))}


@pytest.mark.parametrize(
    ("make", "reason", "lanes"),
    [
        (lambda: columns(3), "many columns", ["text", "text", "dense"]),
        (lambda: columns(4), "many columns", ["text", "dense", "dense"]),
        (lambda: columns(6), "many columns", ["dense", "dense", "dense"]),
        (tiny_type, "tiny type", ["text", "dense", "dense"]),
        (merged_header, "complex table", ["text", "text", "dense"]),
        (equations, "formulas", ["text", "dense", "dense"]),
    ],
)
def test_quality_moves_the_threshold_of_dense(make: Callable[[], Pdf], reason: str, lanes: list[str]) -> None:
    pdf = make()
    assert routes(pdf) == [(lane, "text") for lane in lanes]
    assert pdf.survey(quality="best").route.reasons == (reason,)


def test_scan_wants_a_vision_model_unless_in_a_hurry() -> None:
    assert routes(columns(2).scanned()) == [("ocr", "ocr"), ("standard", "ocr"), ("standard", "ocr")]


def test_picture_of_print_is_read_unless_in_a_hurry() -> None:
    pdf = columns(2).image((40, 500, 340, 640), columns(2).pixels(clip=(40, 110, 340, 250)))
    assert routes(pdf) == [("text", "text"), ("ocr", "ocr"), ("standard", "ocr")]
