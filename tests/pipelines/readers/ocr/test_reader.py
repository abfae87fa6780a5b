from pathlib import Path

import numpy as np
import pymupdf
import pytest
from PIL import Image, ImageFilter, ImageOps

from pipelines.checks.language import with_language
from pipelines.model.page import ILLEGIBLE, Box, Content
from pipelines.readers.ocr.confidence import TRUNCATED, UNCERTAIN
from pipelines.readers.ocr.scan import Scan
from tests.scans import (
    LINES,
    encoded,
    font,
    grainy,
    ink_box,
    note,
    ocr_reader,
    paper,
    read_file,
    ruled_table,
    saved,
    scan_of,
    scanned_pdf,
    settings,
    showing_through,
    text_of,
    write,
)

TEXT = " ".join(LINES)
LOW = settings().low_confidence


def read(page: Image.Image) -> Content:
    return ocr_reader().read(scan_of(page))


def box_of(content: Content, text: str) -> Box:
    (box,) = (word.box for block in content.blocks for line in block.lines for word in line.words if word.text == text)
    return box


def only_most() -> Image.Image:
    """The note with nothing but the word "Most"."""
    return note(["", "", "", "Most"])


def test_clean_print_is_read_with_its_credentials() -> None:
    content = with_language(read(note()))
    assert text_of(content) == TEXT
    assert (content.model, content.rotation, content.doubts) == ("PP-OCRv6_rec_small", 0, ())
    assert (content.language, content.script) == ("en", "Latn")
    assert content.confidence > 0.97
    assert len(content.revision) == 12


@pytest.mark.parametrize(("turn", "skew"), [(0, 0), (90, 0), (180, 0), (270, 0), (0, 4), (0, -7), (90, 3), (180, -2)])
def test_turned_and_skewed_scans_are_read_and_boxes_fit_the_page_as_shown(turn: int, skew: int) -> None:
    page, word = (
        image.rotate(turn + skew, Image.Resampling.BICUBIC, True, fillcolor=255) for image in (note(), only_most())
    )
    content = read(page)
    assert (text_of(content), content.rotation) == (TEXT, turn)
    sides = page.size * 2
    assert np.multiply(box_of(content, "Most"), sides) == pytest.approx(np.multiply(ink_box(word), sides), abs=12)


def test_boxes_fit_a_pdf_with_rotate_and_an_offset_crop_box(tmp_path: Path) -> None:
    with pymupdf.open(scanned_pdf(note(), tmp_path / "plain.pdf", points_a_pixel=1)) as pdf:
        pdf[0].set_cropbox(pymupdf.Rect(40, 30, 640, 330))
        pdf[0].set_rotation(90)
        pdf.save(tmp_path / "turned.pdf")
    content = read_file(tmp_path / "turned.pdf")
    shown = only_most().crop((40, 30, 640, 330)).rotate(-90, expand=True)
    assert (text_of(content), content.rotation) == (TEXT, 270)
    assert box_of(content, "Most") == pytest.approx(ink_box(shown), abs=0.03)


@pytest.mark.parametrize(
    "page",
    [
        ImageOps.invert(note()),
        grainy(write(paper(note().size, 120), LINES, tone=70), 3),
        note().point(lambda tone: 255 * (tone > 128)),
    ],
    ids=["negative", "dark paper", "bilevel"],
)
def test_tone_of_ink_and_paper_does_not_matter(page: Image.Image) -> None:
    assert text_of(read(page)) == TEXT


def test_chinese_needs_no_other_model() -> None:
    lines = ["港口的管理员把每一艘船都记在账上", "大多数的船从北方运来木材"]
    assert text_of(read(note(lines, "cjk"))).replace(" ", "") == "".join(lines)


def test_formula_is_latex_with_its_scripts() -> None:
    page, left = paper((704, 352)), 150
    for text, drop, size_px in (("E = mc", 0, 40), ("2", -4, 26), (" + x", 0, 40), ("1", 22, 26), (" + y", 0, 40)):
        write(page, [text], (left, 150 + drop), size_px)
        left += round(font(size_px).getlength(text))
    (block,) = read(page).blocks
    assert (block.type, block.text) == ("formula", "E = m c^{2} + x_{1} + y")


def test_ruled_table_keeps_its_cells() -> None:
    rows = [["Ship", "Cargo", "Tons"], ["Heron", "Timber", "120"], ["Petrel", "Salt", "85"], ["Tern", "Wool", "47"]]
    (table,) = read(ruled_table(rows, paper((704, 352)))).blocks
    assert table.type == "table"
    assert [row.split("\t") for row in table.text.splitlines()] == rows


def test_label_that_runs_up_the_margin_stays_out_of_the_lines() -> None:
    page = note()
    page.paste(write(paper((260, 44)), ["Harbour Office"], (10, 6), 28).rotate(90, expand=True), (620, 30))
    assert text_of(read(page)) in (f"Harbour Office {TEXT}", f"{TEXT} Harbour Office")


def test_long_strip_is_read(tmp_path: Path) -> None:
    strip = write(write(paper((36_000, 90)), LINES[:1], (50, 20), 44), LINES[3:], (35_000, 20), 44)
    text = text_of(read_file(saved(strip, tmp_path / "tape.png")))
    assert sorted(text.split()) == sorted(f"{LINES[0]} {LINES[3]}".split())


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 300)])
def test_noise_gives_no_text(shape: tuple[int, int]) -> None:
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert text_of(ocr_reader().read(Scan(noise))) == ""


def test_confidence_falls_as_the_scan_worsens() -> None:
    sharp, soft, ruined = (read(grainy(note().filter(ImageFilter.GaussianBlur(blur)), 6)) for blur in (0, 3.5, 4.5))
    assert sharp.confidence > soft.confidence > ruined.confidence
    assert ruined.confidence < LOW
    assert {UNCERTAIN, ILLEGIBLE} & set(ruined.doubts)


def test_sharp_show_through_is_told_by_its_mirrored_letters() -> None:
    behind = ImageOps.mirror(write(paper(note().size, 235), LINES, tone=185))
    assert read(behind).blocks == ()
    assert read(grainy(showing_through(note(), 0.35), 2)).blocks == ()
    assert text_of(read(ImageOps.mirror(behind))) == TEXT


def test_illegible_page_is_not_blank() -> None:
    content = read(note().filter(ImageFilter.GaussianBlur(6)).point(lambda tone: 255 * (tone > 225)))
    assert content.blocks and not set(text_of(content).split()) & set(TEXT.split())


def test_cut_off_image_is_read_as_far_as_it_goes(tmp_path: Path) -> None:
    whole = encoded(grainy(note(), 4), "JPEG")
    (tmp_path / "cut.jpg").write_bytes(whole[: len(whole) // 2])
    content = read_file(tmp_path / "cut.jpg")
    assert text_of(content).startswith(LINES[0])
    assert (content.confidence, content.doubts[0]) == (0.5, TRUNCATED)
