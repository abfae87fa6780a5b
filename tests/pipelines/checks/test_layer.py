import pytest

from pipelines.checks.layer import LayerVerdict, judge_layer
from tests.pdfs import HEIGHT, WIDTH, Pdf, prose

INVISIBLE = 3  # A text rendering mode.


def letter() -> Pdf:
    return Pdf().paragraph(72, 100, 460, prose(400))


def judge(pdf: Pdf) -> LayerVerdict:
    return judge_layer(pdf.layer())


def test_ordinary_text_is_sound() -> None:
    assert judge(letter()) == LayerVerdict("sound")


def test_page_of_figures_and_codes_is_sound() -> None:
    rows = [[f"GB{n:04d}X", f"{n * 37.5:,.2f}", f"({n})%", "n/a"] for n in range(30)]
    assert judge(Pdf().cells((72, 172, 272, 372), 80, rows)) == LayerVerdict("sound")


def test_font_that_names_the_wrong_letters_is_unusable() -> None:
    assert judge(letter().misname_letters(ord("a"))) == LayerVerdict("unusable", ("garbled text layer",))


def test_font_that_names_no_letters_is_unusable() -> None:
    verdict = judge(letter().misname_letters(0xE000))
    assert verdict.trust == "unusable"
    assert "fonts without a Unicode mapping" in verdict.reasons


def test_one_lying_font_among_sound_ones_raises_doubt() -> None:
    pdf = letter().paragraph(72, 600, 400, prose(30), font="tiro").misname_letters(ord("a"), "tiro")
    assert judge(pdf) == LayerVerdict("doubtful", ("garbled text layer",))


def test_italic_font_of_variables_is_sound() -> None:
    terms = " ".join(f"{factor}p{name}(h)" for factor in "2345" for name in "qfgwz")
    assert judge(letter().paragraph(72, 600, 400, terms, font="tiit")) == LayerVerdict("sound")


def test_clean_earlier_ocr_is_still_checked() -> None:
    pdf = letter().scanned().paragraph(72, 100, 460, prose(400), render_mode=INVISIBLE)
    assert judge(pdf) == LayerVerdict("doubtful", ("earlier OCR",))


def test_text_under_a_scan_is_earlier_ocr() -> None:
    assert judge(letter().image((0, 0, WIDTH, HEIGHT), letter().pixels())) == LayerVerdict("doubtful", ("earlier OCR",))


def test_faulty_earlier_ocr_is_unusable() -> None:
    faulty = prose(400).replace("river", "ri^er").replace("bridge", "br1dge").replace("carters", "cart;rs")
    pdf = letter().scanned().paragraph(72, 100, 460, faulty, render_mode=INVISIBLE)
    assert judge(pdf) == LayerVerdict("unusable", ("poor earlier OCR",))


def test_stamp_does_not_speak_for_a_scan() -> None:
    pdf = letter().scanned().text(400, 770, "Digitised by the county library")
    assert judge(pdf) == LayerVerdict("unusable", ("scan with only a stamp as text",))


def test_text_drawn_as_curves_is_unusable() -> None:
    assert judge(Pdf().paragraph(72, 100, 460, prose(60)).as_curves()) == LayerVerdict(
        "unusable", ("text drawn as curves",)
    )


def test_curves_among_real_text_are_marked_for_ocr() -> None:
    verdict = judge(Pdf().paragraph(72, 500, 460, prose(60)).as_curves().paragraph(72, 100, 460, prose(100)))
    assert (verdict.trust, verdict.reasons) == ("sound", ("text drawn as curves",))
    assert verdict.pictures == (pytest.approx((72, 490, 532, 530), abs=12),)


def test_picture_of_print_is_marked_for_ocr() -> None:
    verdict = judge(letter().image((72, 500, 372, 700), letter().pixels(clip=(72, 90, 372, 290))))
    assert (verdict.trust, verdict.reasons) == ("sound", ("pictures that may hold text",))
    assert verdict.pictures == (pytest.approx((72, 500, 372, 700), abs=0.1),)


def test_photograph_needs_no_ocr() -> None:
    assert judge(letter().photograph((72, 500, 372, 700))) == LayerVerdict("sound")
