"""Superscripts, struck-out words and misnamed glyphs."""

import pytest

from pipelines.layout.markdown import to_markdown, to_text
from pipelines.model.reading import Reading
from pipelines.search.chunks import chunks_of
from pipelines.search.index.terms import words_of
from tests.misnaming import renamed, with_ligature
from tests.pdfs import Pdf, prose


def shown(operators):
    return Pdf().operators(f"BT /helv 12 Tf 72 500 Td {operators} ET")


@pytest.mark.parametrize(
    ("operators", "text"),
    [
        ("(lost 48) Tj /helv 8 Tf 4 Ts (1) Tj /helv 12 Tf 0 Ts ( men) Tj", "lost 48¹ men"),
        ("(lost 48) Tj 5 Ts (1) Tj 0 Ts ( men) Tj", "lost 48¹ men"),
        ("(in 1887) Tj /helv 7 Tf 5 Ts (12,13) Tj /helv 12 Tf 0 Ts (.) Tj", "in 1887¹²,¹³."),
        ("(by 10) Tj /helv 8 Tf 4 Ts (-3) Tj", "by 10⁻³"),
        ("(was 250) Tj /helv 8 Tf 4 Ts (a) Tj", "was 250ᵃ"),
        ("(the 21) Tj /helv 8 Tf 4 Ts (st) Tj", "the 21st"),
        ("(of CO) Tj /helv 8 Tf -2 Ts (2) Tj /helv 12 Tf 0 Ts ( gas) Tj", "of CO₂ gas"),
        ("/helv 8 Tf 4 Ts (3) Tj /helv 12 Tf 0 Ts (1887 was wet) Tj", "³1887 was wet"),
        ("[(48) -650 (men were lost)] TJ /helv 8 Tf 13.4 4 Td (1) Tj", "48¹ men were lost"),
        ("(A) Tj /helv 9 Tf (CT 12) Tj", "ACT 12"),
    ],
)
def test_scripts_are_written_as_such(operators, text):
    assert to_text(shown(operators).blocks()) == text


@pytest.mark.parametrize(
    ("text", "terms"),
    [("£250³ in 1887¹²", "250 3 in 1887 12"), ("Alderᵃ", "alder a"), ("H₂O", "h2o"), ("98½", "98 1 2")],
)
def test_number_is_found_without_its_mark(text, terms):
    assert words_of(text) == terms.split()


def lease(line):
    """`line` is drawn over `The tenant shall not keep cattle`, in which `not` runs from 194 to 216."""
    return Pdf().operators(f"BT /helv 12 Tf 108 500 Td (The tenant shall) Tj 88 0 Td (not keep cattle) Tj ET {line}")


def struck_by_annotation():
    pdf = lease("")
    pdf.page.add_strikeout_annot(pdf.page.search_for("not")[0])
    return pdf


@pytest.mark.parametrize(
    "make",
    [
        lambda: lease("196 503 17 0.7 re f"),
        lambda: lease("1 0 0 RG 196 503.5 m 213 503.5 l S"),
        lambda: lease("0.4 w 196 502.5 m 213 502.5 l 196 504.5 m 213 504.5 l S"),
        lambda: lease("195 503 m 200 505 208 502 214 504 c S"),
        struck_by_annotation,
    ],
)
def test_struck_words_are_marked_and_are_no_live_text(make):
    survey = make().survey()
    (chunk,) = chunks_of(Reading(1, "text", survey.route, survey.content))
    assert to_markdown(survey.content.blocks) == "The tenant shall ~~not~~ keep cattle"
    assert to_text(survey.content.blocks) == chunk.text == "The tenant shall keep cattle"


@pytest.mark.parametrize(
    "line",
    [
        "196 498 17 0.7 re f",
        "196 510 17 0.7 re f",
        "20 503 560 0.5 re f",
        "0 0 9 9 re 300 600 9 9 re W n 196 503 17 1 re f",
    ],
)
def test_underlines_rules_and_lines_that_do_not_show_strike_nothing(line):
    assert to_text(lease(line).blocks()) == "The tenant shall not keep cattle"


def test_struck_cell_is_deleted_in_html():
    pdf = (
        Pdf()
        .table([72, 200, 300], 200, [["Item", "Rent"], ["Barn", "40 & 5"], ["Mill", "65"]])
        .line(204, 230, 233, 230)
    )
    assert "<td><del>40 &amp; 5</del></td>" in to_markdown(pdf.blocks())


@pytest.mark.parametrize("name", "2K) \ue001")
def test_misnamed_minus_is_told_by_its_ink(name):
    pdf = renamed(shown(r"(from \22612.4 to 21.5) Tj"), {0o226: name})
    assert to_text(pdf.blocks()) == "from −12.4 to 21.5"


def test_sign_named_as_a_figure_is_flagged():
    survey = renamed(shown("(the count n = 45) Tj"), {ord("="): "5"}).survey()
    assert survey.content.confidence < 0.85
    assert (survey.route.fallback, survey.route.reasons) == ("ocr", ("misnamed glyphs",))


@pytest.mark.parametrize("name", "(5U,®Ɵ\ue001f ")
def test_misnamed_ligature_is_suspect(name):
    suspects = [token.text for run in with_ligature(name).layer().sheet.runs for token in run if token.suspect]
    assert len(suspects) >= 3 and "UK" not in suspects


@pytest.mark.parametrize(
    "text", ["McAdam and MacIver had an iPhone", "write to ann@example.org or f(x)", "H2O and 3rd"]
)
def test_odd_but_true_spellings_are_not_suspect(text):
    assert Pdf().paragraph(72, 100, 450, prose(80)).text(72, 400, text).survey().content.doubts == ()


@pytest.mark.parametrize("marks", ["!#$%&*+,./:;?", ".", "-_"])
def test_layer_of_punctuation_is_unusable(marks):
    names = {ord("a") + n: marks[n % len(marks)] for n in range(26)}
    pdf = renamed(Pdf().paragraph(72, 100, 450, prose(80, "then")), names)
    assert pdf.survey().content is None


def test_leaders_are_no_layer_of_punctuation():
    pdf = Pdf()
    for row in range(12):
        pdf.text(72, 100 + 20 * row, "Tides").text(120, 100 + 20 * row, "." * 80, font="tiro").text(
            400, 100 + 20 * row, "7"
        )
    assert pdf.survey().route.fallback == "text"


def test_shrunken_capitals_under_the_names_of_small_letters_are_no_ligatures():
    pdf = Pdf().paragraph(72, 100, 450, prose(80).replace("until", "before")).text(72, 300, "WQ WQX", 7)
    assert renamed(pdf, {ord("W"): "r", ord("Q"): "e", ord("X"): "d"}).survey().content.doubts == ()
