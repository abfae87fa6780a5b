"""Pages in every script and in old type, read with no option."""

import re
from html import escape
from itertools import pairwise
from pathlib import Path

import pytest
from rapidfuzz import fuzz

from pipelines.checks.language import with_language
from pipelines.model.page import ILLEGIBLE, Content
from pipelines.readers.ocr.confidence import MISSING_MODELS
from pipelines.readers.ocr.reader import OcrReader
from tests.scans import ocr_reader, scan_of, settings, text_of, typeset
from tests.script_samples import ENGLISH, GERMAN, LATIN, SAMPLES

LOW = settings().low_confidence
BLACK_LETTER = Path("/usr/share/fonts/truetype/blankenburg/Blankenburg_UNZ1A.ttf")


def paragraph(language: str, text: str | None = None) -> str:
    script, sample = SAMPLES[language]
    return f"<p dir={'rtl' if script in ('Arab', 'Hebr') else 'ltr'}>{escape(text or sample)}</p>"


def read(html: str, turn: int = 0, reader: OcrReader | None = None, font: Path | None = None) -> Content:
    return with_language((reader or ocr_reader()).read(scan_of(typeset(html, font).rotate(turn, expand=True))))


def with_long_s(text: str) -> str:
    return re.sub(r"s(?=[a-zäöü])", "ſ", text)


@pytest.mark.parametrize("language", SAMPLES)
def test_script_is_told_from_the_page(language: str) -> None:
    script, text = SAMPLES[language]
    content = read(paragraph(language))
    assert (content.script, content.language, content.rotation) == (script, language, 0)
    assert fuzz.ratio(text_of(content).replace(" ", ""), text.replace(" ", "")) >= 95


@pytest.mark.parametrize(("language", "turn"), [("ru", 180), ("ar", 180), ("hi", 90), ("he", 270)])
def test_turned_page_in_another_script_is_set_upright(language: str, turn: int) -> None:
    content = read(paragraph(language), turn)
    assert content.rotation == turn
    assert fuzz.ratio(text_of(content), SAMPLES[language][1]) >= 95


@pytest.mark.parametrize("language", ["ru", "el", "he", "vi"])
def test_one_line_in_another_script_is_read_in_it(language: str) -> None:
    line = " ".join(SAMPLES[language][1].split()[:9]).rstrip(",")
    content = read(f"<p>{ENGLISH}</p>{paragraph(language, line)}<p>{ENGLISH}</p>")
    assert fuzz.partial_ratio(line, text_of(content)) >= 95
    assert text_of(content).count(ENGLISH) == 2


def test_page_in_two_scripts_has_both() -> None:
    content = read(f"{paragraph('ru')}<p>{ENGLISH}</p>")
    assert fuzz.ratio(text_of(content), f"{SAMPLES['ru'][1]} {ENGLISH}") >= 98


def test_words_of_a_right_to_left_line_have_their_own_boxes() -> None:
    words = read(paragraph("he")).blocks[0].lines[0].words
    assert [word.text for word in words[:3]] == SAMPLES["he"][1].split()[:3]
    assert all(after.box[2] <= before.box[0] for before, after in pairwise(words))


@pytest.mark.parametrize("text", [ENGLISH, LATIN], ids=["with a lexicon", "without"])
def test_long_s_is_an_s(text: str) -> None:
    found = text_of(read(f"<p>{with_long_s(text)}</p>"))
    assert "ſ" not in found
    assert abs(found.count("f") - text.count("f")) <= 1
    assert fuzz.ratio(found, text) >= 99


def test_real_f_stays_on_a_modern_page() -> None:
    text = f"{ENGLISH} The fame of the fleet is left to the fifty who fought, and they fell off the foil in the fold."
    assert text_of(read(f"<p>{text}</p>")) == text


@pytest.mark.skipif(not BLACK_LETTER.exists(), reason="needs Debian's fonts-blankenburg")
def test_black_letter_is_read_by_a_model_that_knows_it() -> None:
    content = read(f"<p>{with_long_s(GERMAN)}</p>", font=BLACK_LETTER)
    assert re.search("tesseract-(Fraktur|frk)", content.model)
    assert fuzz.ratio(text_of(content), GERMAN) >= 97


@pytest.mark.usefixtures("no_models")
@pytest.mark.parametrize("language", ["ru", "el", "ar", "vi"])
def test_page_whose_model_is_missing_is_flagged_with_the_command(language: str) -> None:
    content = read(paragraph(language))
    assert content.confidence < LOW and MISSING_MODELS in content.doubts
    assert content.script in (None, SAMPLES[language][0])


@pytest.mark.usefixtures("no_models")
@pytest.mark.parametrize("language", ["ru", "el"])
def test_line_whose_model_is_missing_flags_its_page(language: str) -> None:
    line = " ".join(SAMPLES[language][1].split()[:10])
    content = read(f"<p>{ENGLISH}</p><p>{ENGLISH}</p>{paragraph(language, line)}")
    assert content.confidence < LOW and MISSING_MODELS in content.doubts


def test_english_needs_no_model_and_a_damaged_one_is_passed_over(no_models: Path, caplog) -> None:
    for name in ("eng", "Cyrillic"):
        (no_models / f"{name}.traineddata").write_bytes(b"a login page")
    reader = OcrReader(settings())
    content = read(f"<p>{ENGLISH}</p>", reader=reader)
    assert (text_of(content), content.doubts) == (ENGLISH, ())
    assert ILLEGIBLE in read(paragraph("ru"), reader=reader).doubts
    assert "Cyrillic.traineddata; delete it" in caplog.text
