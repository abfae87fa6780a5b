from pathlib import Path

import pymupdf
import pytest

from tests.misnaming import with_ligature
from tests.pdfs import Pdf, prose
from tests.scans import LINES, encoded, note, paper, read_file, scanned_pdf, settings, text_of, write

TEXT = " ".join(LINES)
LOW = settings().low_confidence
TYPED = "This survey of the port was typed on a computer, and a page of the ledger is shown below."


def born_digital(path: Path, picture: bytes, rotation: int = 0) -> Path:
    with pymupdf.open() as pdf:
        page = pdf.new_page(width=600, height=800)
        page.insert_text((60, 100), TYPED)
        page.insert_image((100, 200, 452, 376), stream=picture)
        page.set_rotation(rotation)
        pdf.save(path)
    return path


def test_earlier_ocr_that_the_pixels_bear_out_is_kept_and_trusted(tmp_path: Path) -> None:
    content = read_file(scanned_pdf(note(), tmp_path / "scan.pdf", layer=LINES))
    assert (text_of(content), content.model, content.doubts) == (TEXT, "text-layer", ())
    assert content.confidence > LOW


def test_layer_of_real_but_wrong_words_is_replaced(tmp_path: Path) -> None:
    wrong = [line.replace("e", "a").replace("m", "rn") for line in LINES]
    content = read_file(scanned_pdf(note(), tmp_path / "scan.pdf", layer=wrong))
    assert (text_of(content), content.model) == (TEXT, "PP-OCRv6_rec_small")


def test_faults_in_one_corner_of_a_layer_are_found(tmp_path: Path) -> None:
    printed = [*LINES * 4, *["and salt from Lisbon"] * 3]
    page = write(paper((704, 1000)), printed)
    content = read_file(scanned_pdf(page, tmp_path / "scan.pdf", layer=[*LINES * 4, *["an.d salt fr,om Li,sbou"] * 3]))
    assert text_of(content) == " ".join(printed)


def test_layer_that_covers_part_of_the_scan_is_completed(tmp_path: Path) -> None:
    assert text_of(read_file(scanned_pdf(note(), tmp_path / "scan.pdf", layer=LINES[:2]))) == TEXT


RUSSIAN = ["Начальник порта вёл толстую книгу,", "куда записывал каждый корабль,", "его груз и имя его капитана."]


def test_layer_in_another_script_is_checked_in_that_script(tmp_path: Path) -> None:
    sound = read_file(scanned_pdf(note(RUSSIAN), tmp_path / "sound.pdf", layer=RUSSIAN))
    assert (text_of(sound), sound.model, sound.doubts) == (" ".join(RUSSIAN), "text-layer", ())
    slips = [line.replace("а", "о").replace("и", "н") for line in RUSSIAN]
    assert "записывал каждый" in text_of(read_file(scanned_pdf(note(RUSSIAN), tmp_path / "poor.pdf", layer=slips)))


@pytest.mark.usefixtures("no_models")
def test_layer_in_a_script_that_ocr_lacks_is_kept_with_a_doubt(tmp_path: Path) -> None:
    content = read_file(scanned_pdf(note(RUSSIAN), tmp_path / "scan.pdf", layer=RUSSIAN))
    assert text_of(content) == " ".join(RUSSIAN)
    assert content.confidence < LOW
    assert "pecia models pull" in content.doubts[0]


@pytest.mark.parametrize(("rotation", "picture"), [(0, (0.16, 0.25, 0.76, 0.47)), (90, (0.53, 0.16, 0.75, 0.76))])
def test_text_in_a_picture_joins_the_layer(tmp_path: Path, rotation: int, picture: tuple[float, ...]) -> None:
    content = read_file(born_digital(tmp_path / "report.pdf", encoded(note()), rotation))
    assert text_of(content) == f"{TYPED} {TEXT}"
    assert content.model == "text-layer+PP-OCRv6_rec_small"
    assert content.confidence > LOW
    (box,) = (w.box for block in content.blocks for line in block.lines for w in line.words if w.text == "timber")
    assert picture[0] < box[0] < box[2] < picture[2] and picture[1] < box[1] < box[3] < picture[3]


@pytest.mark.parametrize("name", "(5f")
def test_misnamed_words_are_read_from_the_pixels_and_the_rest_stays(tmp_path, name):
    content = read_file(with_ligature(name).save(tmp_path / "report.pdf"))
    assert text_of(content) == f"{prose(80)} the office confirmed the deficit of the firm, 5 UK"
    assert content.confidence > LOW and content.model.startswith("text-layer+")


def test_garbled_font_is_mended_beside_a_script_that_ocr_lacks(tmp_path):
    russian = "Начальник порта вёл толстую книгу, куда записывал каждый корабль, его груз и имя капитана. " * 3
    pdf = Pdf().paragraph(72, 100, 450, prose(60)).misname_letters(0x21).html((72, 300, 520, 400), russian)
    content = read_file(pdf.save(tmp_path / "mixed.pdf"))
    assert "записывал каждый" in text_of(content)
    assert content.confidence < LOW or "wooden bridge" in text_of(content)


def test_hidden_text_does_not_come_back_with_the_text_of_a_picture(tmp_path):
    pdf = Pdf().text(60, 100, TYPED).text(60, 130, "Farthingale").shade((58, 118, 130, 134), 0)
    content = read_file(pdf.image((100, 200, 452, 376), note()).save(tmp_path / "report.pdf"))
    assert (text_of(content), content.hidden_text) == (f"{TYPED} {TEXT}", True)
