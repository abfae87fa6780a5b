import pytest

from pipelines.documents.pdf.glyphs import clean, from_symbol_font
from tests.pdfs import BOLD, Pdf, prose


def words(pdf: Pdf) -> list[str]:
    return [token.text for run in pdf.layer().sheet.runs for token in run]


def test_words_have_their_place_size_and_weight() -> None:
    ((first, second),) = Pdf().text(100, 200, "Harbour dues", 20, BOLD).layer().sheet.runs
    assert (first.text, second.text, first.size, first.bold) == ("Harbour", "dues", 20, True)
    assert first.rect == pytest.approx((100, 184, 177.8, 204), abs=0.1)


@pytest.mark.parametrize(("text", "font"), [("Annual report 1100", "helv"), ("年度报告", "china-s")])
def test_overprinted_bold_is_read_once(text: str, font: str) -> None:
    pdf = Pdf()
    for across, down in ((0, 0), (0.3, 0), (0, 0.3), (0.3, 0.3)):
        pdf.text(72 + across, 300 + down, text, 12, font)
    assert [block.text for block in pdf.blocks()] == [text]


def test_word_that_is_really_repeated_is_kept() -> None:
    assert words(Pdf().text(72, 100, "that that\nthat")) == ["that"] * 3


def test_thin_spaces_of_a_tight_line_part_its_words() -> None:
    line = "-120".join(f"({word})" for word in ("Composition", "of", "the", "council"))
    assert words(Pdf().operators(f"BT /helv 10 Tf 72 700 Td [{line}] TJ ET")) == ["Composition", "of", "the", "council"]


def test_long_word_stays_whole() -> None:
    assert words(Pdf().text(72, 100, "Donaudampfschifffahrtsgesellschaft")) == ["Donaudampfschifffahrtsgesellschaft"]


@pytest.mark.parametrize("text", ["שלום עולם בשנת 1948 בעיר", "השפה Python נוחה מאוד"])
def test_right_to_left_text_is_in_logical_order(text: str) -> None:
    assert [block.text for block in Pdf().html((72, 300, 540, 400), f'<p dir="rtl">{text}</p>').blocks()] == [text]


def test_arabic_shapes_and_ligatures_become_letters() -> None:
    shapes = "\ufeb3\ufefc\ufee1 \ufedb\ufe98\ufe8e\ufe8f"
    assert [block.text for block in Pdf().glyphs(300, 300, shapes[::-1]).blocks()] == ["سلام كتاب"]


def test_text_outside_the_crop_box_is_left_out() -> None:
    pdf = Pdf().text(20, 20, "printer's mark").text(200, 300, "inside")
    pdf.page.set_cropbox((100, 100, 500, 700))
    assert words(pdf) == ["inside"]


def test_fields_and_tick_boxes_are_read_beside_their_labels() -> None:
    pdf = Pdf().text(72, 200, "Name:").field((120, 188, 300, 204), "Ada Byron")
    pdf.field((72, 240, 84, 252), True).text(90, 250, "Member").field((72, 290, 84, 302), False).text(90, 300, "Guest")
    assert pdf.outline() == [("form_field", "Name: Ada Byron"), ("form_field", "☒ Member"), ("form_field", "☐ Guest")]


@pytest.mark.parametrize("mitre_limit", [10, 800_000])
def test_nearly_level_line_is_a_rule(mitre_limit: int) -> None:
    (rule,) = Pdf().operators(f"{mitre_limit} M 100 692 m 400 692.001 l S").layer().sheet.rules
    assert rule == pytest.approx((100, 100, 400, 100), abs=1)


def test_curve_on_a_rotated_page_is_a_picture_of_its_true_size() -> None:
    pdf = Pdf().operators("100 592 m 200 692 l 300 592 l S")
    pdf.page.set_rotation(90)
    (picture,) = pdf.layer().sheet.pictures
    assert picture == pytest.approx((592, 100, 692, 300), abs=1)


def test_paths_of_a_map_are_not_analysed_but_its_text_is_read() -> None:
    paths = "".join(f"{n % 500 + 50} {n // 500 + 50} m {n % 500 + 52} {n // 500 + 53} l S\n" for n in range(120_000))
    layer = Pdf().operators(paths).text(72, 100, prose(8)).layer()
    assert (layer.intricate, layer.sheet.rules, layer.sheet.pictures) == (True, (), ())
    assert " ".join(token.text for token in layer.sheet.runs[0]) == prose(8)


@pytest.mark.parametrize(
    ("found", "meant"),
    [
        ("oﬃce", "office"),
        ("caf´e", "café"),
        ("it´s", "it´s"),
        ("zero\u200bwidth", "zerowidth"),
        ("bro\xad", "bro-"),
        ("a\x01", "a\ufffd"),
    ],
)
def test_glyph_names_become_the_characters_seen(found: str, meant: str) -> None:
    assert clean(found) == meant


def test_symbol_fonts_are_translated() -> None:
    assert from_symbol_font("\uf061\uf0b1", "SymbolMT") == "α±"
    assert from_symbol_font("\uf0fe", "Wingdings") == "☒"
    assert from_symbol_font("\uf061\uf062", "Unknown") == "\uf061\uf062"
