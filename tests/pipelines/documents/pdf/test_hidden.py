"""Each case draws `The payee is Farthingale of Holme` and does something about the name."""

import numpy as np
import pymupdf
import pytest
from PIL import Image

from pipelines.documents.pdf import searchable
from pipelines.layout.markdown import to_text
from pipelines.model.page import HIDDEN_TEXT
from tests.pdfs import Pdf, prose

NAME = 140, 289, 205, 304
START, END = "BT /helv 12 Tf 69 492 Td (The payee is) Tj ET", "BT /helv 12 Tf 210 492 Td (of Holme) Tj ET"
SECRET = "BT /helv 12 Tf 141 492 Td (Farthingale) Tj ET"
BOX = "140 488 65 15 re"


def page(operators=SECRET):
    pdf = Pdf().paragraph(72, 100, 450, prose(90))
    return pdf.operators(f"{START} q {operators} Q {END}")


def with_state(operators, state):
    pdf = page(operators)
    resources = int(pdf.file.xref_get_key(pdf.page.xref, "Resources")[1].split()[0])
    pdf.file.xref_set_key(resources, "ExtGState", f"<</S<<{state}>>>>")
    return pdf


def under_image(image):
    return page().image(NAME, image)


def over_image(image, colour=(0, 0, 0), **options):
    return page("").image(NAME, image).text(141, 300, "Farthingale", 12, color=colour, **options)


def annotated(kind, colour, **options):
    pdf = page()
    annotation = getattr(pdf.page, f"add_{kind}_annot")(pymupdf.Rect(NAME))
    annotation.set_colors(stroke=colour, **options)
    annotation.set_info(content="Farthingale" if colour == (0, 0, 0) else "")
    annotation.update()
    return pdf


def in_form(operators, opacity=1.0):
    pdf, inner = page(""), Pdf().operators(operators)
    form = pdf.page.show_pdf_page(pdf.page.rect, inner.file)
    if opacity < 1:
        pdf.file.xref_set_key(form, "Group", "<</S/Transparency>>")
        last = pdf.page.get_contents()[-1]
        pdf.file.update_stream(last, b"q /S gs " + pdf.file.xref_stream(last) + b" Q")
        resources = int(pdf.file.xref_get_key(pdf.page.xref, "Resources")[1].split()[0])
        pdf.file.xref_set_key(resources, "ExtGState", f"<</S<</ca {opacity}>>>>")
    return pdf


def turned(pdf):
    pdf.page.set_cropbox((20, 30, 600, 700))
    pdf.page.set_rotation(90)
    return pdf


HIDING = {
    "black box": lambda: page(f"{SECRET} {BOX} f"),
    "white patch": lambda: page(f"{SECRET} 1 g {BOX} f"),
    "coloured box": lambda: page(f"{SECRET} 0.8 0 0 rg {BOX} f"),
    "box drawn first": lambda: page(f"{BOX} f {SECRET}"),
    "box that spares the tips": lambda: page(f"{SECRET} 140 491.5 65 7.5 re f"),
    "polygon": lambda: page(f"{SECRET} 139 487 m 206 488 l 207 504 l 138 503 l f"),
    "marker": lambda: page(f"{SECRET} 14 w 140 496 m 205 496 l S"),
    "wavering marker": lambda: page(f"{SECRET} 16 w 1 J 143 495 m 160 498 180 493 200 496 c S"),
    "nearly opaque box": lambda: with_state(f"{SECRET} /S gs {BOX} f", "/ca 0.98"),
    "white on white": lambda: page(f"1 g {SECRET}"),
    "nearly white": lambda: page(f"0.98 g {SECRET}"),
    "white in CMYK": lambda: page(f"0 0 0 0 k {SECRET}"),
    "white outline": lambda: page(f"1 G 1 Tr {SECRET}"),
    "blue on blue": lambda: page(f"0 0 0.6 rg {BOX} f {SECRET}"),
    "invisible": lambda: page(f"3 Tr {SECRET}"),
    "invisible on a rule": lambda: page(f"100 495 200 1 re f 3 Tr {SECRET}"),
    "white across a rule": lambda: page(f"139 495 68 0.5 re 170 480 0.5 30 re f 1 g {SECRET}"),
    "transparent": lambda: with_state(f"/S gs {SECRET}", "/ca 0"),
    "speck": lambda: page(SECRET.replace("12 Tf", "0.5 Tf")),
    "white over other text": lambda: page("1 g " + SECRET.replace("141 492", "73 491")),
    "inline image": lambda: page(f"{SECRET} 65 0 0 15 140 488 cm BI /W 1/H 1/BPC 8/CS/G/F/AHx ID 00> EI"),
    "black image": lambda: under_image(Image.new("L", (8, 8))),
    "photograph": lambda: under_image(Image.radial_gradient("L")),
    "on a black image": lambda: over_image(Image.new("L", (8, 8))),
    "invisible on a photograph": lambda: over_image(Image.radial_gradient("L"), render_mode=3),
    "square annotation": lambda: annotated("rect", (0, 0, 0), fill=(0, 0, 0)),
    "black highlight": lambda: annotated("highlight", (0, 0, 0)),
    "in a form": lambda: in_form(f"{SECRET} {BOX} f"),
    "transparent group": lambda: in_form(SECRET, opacity=0),
    "turned page": lambda: turned(page(f"{SECRET} {BOX} f")),
}
SHOWING = {
    "plain": page,
    "white on a bar": lambda: page(f"{BOX} f 1 g {SECRET}"),
    "white on a lozenge": lambda: page(f"139 487 m 206 488 l 207 504 l 138 503 l f 1 g {SECRET}"),
    "white on an image": lambda: over_image(Image.new("L", (8, 8), 40), (1, 1, 1)),
    "pale grey": lambda: page(f"0.8 g {SECRET}"),
    "tinted": lambda: with_state(f"{SECRET} /S gs 1 1 0 rg {BOX} f", "/ca 0.4"),
    "multiplied": lambda: with_state(f"{SECRET} /S gs 1 1 0 rg {BOX} f", "/BM/Multiply"),
    "highlighted": lambda: annotated("highlight", (1, 1, 0)),
    "framed": lambda: page(f"{SECRET} 3 w 138 486 70 20 re S"),
    "in a ring": lambda: page(f"{SECRET} 137 485 71 21 re {BOX} f*"),
    "underlined": lambda: page(f"{SECRET} 140 489 65 1 re f"),
    "outlined": lambda: page(f"1 g 0.4 w 2 Tr {SECRET}"),
    "filled through": lambda: page(f"7 Tr {SECRET} 0 0 1 rg {BOX} f"),
    "with a halo": lambda: page(f"1 g {SECRET.replace('141 492', '141.5 491.5')} 0 g {SECRET}"),
    "drawn again on a shade": lambda: page(f"{SECRET} 0.9 g {BOX} f 0 g {SECRET}"),
    "under a clear image": lambda: under_image(Image.new("RGBA", (8, 8), (255, 0, 0, 30))),
}


def exported(pdf, tmp_path):
    source = pdf.save(tmp_path / "source.pdf")
    searchable.copy_pages(source, [1], tmp_path / "copy.pdf", (), lambda: None)
    return pymupdf.open(source), pymupdf.open(tmp_path / "copy.pdf")


@pytest.mark.parametrize("way", HIDING)
def test_hidden_text_is_left_out_and_the_page_says_so(way):
    survey = HIDING[way]().survey()
    assert " ".join(to_text(survey.content.blocks).split()).endswith("The payee is of Holme")
    assert survey.content.hidden_text
    assert HIDDEN_TEXT in survey.route.reasons


@pytest.mark.parametrize("way", SHOWING)
def test_text_that_shows_is_kept(way):
    content = SHOWING[way]().survey().content
    assert to_text(content.blocks).count("Farthingale") == 1
    assert not content.hidden_text


@pytest.mark.parametrize("way", [*HIDING, "clipped", "off the page"])
def test_searchable_pdf_looks_the_same_and_holds_no_trace(way, tmp_path):
    others = {
        "clipped": lambda: page(f"0 0 9 9 re W n {SECRET}"),
        "off the page": lambda: page(f"1 0 0 1 900 0 cm {SECRET}"),
    }
    source, copy = exported((HIDING | others)[way](), tmp_path)
    assert "Holme" in copy[0].get_text()
    streams = [copy.xref_stream(xref) or b"" for xref in range(1, copy.xref_length()) if copy.xref_is_stream(xref)]
    for data in (*streams, (tmp_path / "copy.pdf").read_bytes(), copy[0].get_text().encode()):
        assert b"thing" not in data and b"thing".hex().encode() not in data
    before, after = (np.frombuffer(pdf[0].get_pixmap().samples, np.uint8) for pdf in (source, copy))
    assert (np.abs(before.astype(int) - after) > 60).sum() < (1000 if "over other" in way else 100)


@pytest.mark.parametrize("patch", ["1 g 140 488 65 15 re f", "1 G 15 w 140 496 m 205 496 l S"])
def test_what_is_typed_on_a_patch_takes_the_place_of_what_is_under_it(patch, tmp_path):
    pdf = page(f"{SECRET} {patch} 0 g {SECRET.replace('Farthingale', 'Fairweather')}")
    assert to_text(pdf.blocks()).endswith("The payee is Fairweather of Holme")
    _, copy = exported(pdf, tmp_path)
    assert "Fairweather" in copy[0].get_text() and "thing" not in copy[0].get_text()


def test_part_of_a_word_can_be_hidden():
    pdf = Pdf().text(72, 100, "Account 12345678", 12, "cour").shade((129.6, 88, 158.4, 104), 0)
    assert to_text(pdf.blocks()) == "Account 5678"


@pytest.mark.parametrize("buried", [False, True])
@pytest.mark.parametrize("shade", [None, 0, 1])
def test_earlier_ocr_stays_except_where_the_scan_was_blacked_or_whited_out(buried, shade):
    printed = page() if shade is None else page(f"{SECRET} {shade} g {BOX} f")
    pdf = Pdf().paragraph(72, 100, 450, prose(90), render_mode=0 if buried else 3)
    pdf.text(72, 300, "The payee is Farthingale of Holme", 12, render_mode=0 if buried else 3)
    content = pdf.image((0, 0, 612, 792), printed.pixels(150)).survey().content
    assert prose(90) in to_text(content.blocks)
    assert ("Farthingale" in to_text(content.blocks), content.hidden_text) == (shade is None, shade is not None)


def test_page_that_hides_all_its_text_tells_the_lane_that_reads_it():
    survey = Pdf().operators(f"{SECRET} 139 487 m 206 488 l 207 504 l 138 503 l f").survey()
    assert (survey.content, HIDDEN_TEXT in survey.route.reasons) == (None, True)


def test_file_that_hides_nothing_is_copied_as_it_is(tmp_path):
    exported(SHOWING["highlighted"](), tmp_path)
    assert (tmp_path / "copy.pdf").read_bytes() == (tmp_path / "source.pdf").read_bytes()


def test_page_that_is_whited_out_and_typed_anew_has_only_its_new_text():
    old = " ".join(reversed(prose(150, "Farthingale").split()))
    pdf = Pdf().paragraph(72, 100, 450, old).shade((0, 0, 612, 792), 1).paragraph(72, 100, 450, prose(120))
    content = pdf.survey().content
    assert (to_text(content.blocks), content.hidden_text) == (prose(120), True)


def test_patch_that_is_a_typewriter_annotation_replaces_the_word(tmp_path):
    pdf = page()
    pdf.page.add_freetext_annot(NAME, "Fairweather", fontsize=11, fill_color=(1, 1, 1))
    text = to_text(pdf.blocks())
    assert "Fairweather" in text and "thing" not in text
    assert "thing" not in exported(pdf, tmp_path)[1][0].get_text()
