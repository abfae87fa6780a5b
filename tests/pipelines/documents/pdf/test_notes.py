"""Comments, XFA forms, portfolios' covers and drawn tick boxes."""

from xml.sax.saxutils import escape

import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.documents.pdf.xfa import entries_of
from pipelines.layout.markdown import to_text
from pipelines.model.page import HIDDEN_TEXT, Block, Content, Route
from pipelines.pages.notes import with_notes
from tests.pdfs import Pdf, prose

TEMPLATE = (
    '<template><subform><field name="who"><caption><value><text>Applicant:</text></value></caption></field>'
    '<field name="pin" presence="hidden"/></subform></template>'
)


def xdp(data):
    datasets = f"<xfa:datasets><xfa:data><form>{data}</form></xfa:data></xfa:datasets>"
    return ["<xdp:xdp>", TEMPLATE, datasets, "</xdp:xdp>"]


def xfa_form(packets):
    pdf, streams = Pdf().text(72, 100, "Please wait..."), []
    for packet in packets:
        streams.append(pdf.file.get_new_xref())
        pdf.file.update_object(streams[-1], "<<>>")
        pdf.file.update_stream(streams[-1], packet.encode())
    xfa = f"[{' '.join(f'(part) {n} 0 R' for n in streams)}]" if len(streams) > 1 else f"{streams[0]} 0 R"
    pdf.file.xref_set_key(pdf.file.pdf_catalog(), "AcroForm", f"<</Fields[]/XFA {xfa}>>")
    return pdf


def test_comments_are_read_once_after_the_page():
    pdf = Pdf().text(72, 300, "forty yards")
    pdf.page.add_text_annot((300, 300), "It was\rninety.").set_info(title="Ann")
    pdf.page.add_highlight_annot(pymupdf.Rect(72, 290, 120, 303)).set_info(content="Measured?")
    pdf.page.add_text_annot((400, 300), "Withdrawn").set_flags(pymupdf.PDF_ANNOT_IS_HIDDEN)
    pdf.page.add_freetext_annot((72, 500, 300, 530), "Seen by the clerk")
    texts = ["forty yards", "Seen by the clerk", "Comment by Ann: It was ninety.", "Comment: Measured?"]
    assert [block.text for block in pdf.blocks() if block.text] == texts


def test_reading_from_pixels_gets_the_notes_and_the_doubts_too():
    pdf = Pdf().text(72, 300, prose(9)).scanned()
    pdf.page.add_text_annot((300, 300), "Misfiled")
    facts, route = pdf.survey().facts, Route("ocr", "ocr", (HIDDEN_TEXT,))
    content = with_notes(Content((Block("paragraph", "Read", (0, 0, 1, 1)),)), facts, route)
    assert (to_text(content.blocks), content.hidden_text) == ("Read\n\nComment: Misfiled", True)
    assert with_notes(content, facts, route) == content


@pytest.mark.parametrize("whole", [True, False])
def test_entries_of_an_xfa_form_are_read_and_its_page_is_flagged(whole):
    packets = xdp("<who>Osier Holt</who><pin>4471</pin><part><acres>12</acres><empty/></part>")
    content = xfa_form(["".join(packets)] if whole else packets).survey().content
    assert content.blocks[-1].text == "Applicant: Osier Holt\nacres: 12"
    assert content.confidence < 0.85 and "XFA" in content.doubts[0]


@pytest.mark.parametrize("xml", ["<xdp:xdp><templ", '<!DOCTYPE x [<!ENTITY a "b">]>' + "".join(xdp("<who>&a;</who>"))])
def test_xfa_form_that_cannot_be_read_is_flagged(xml):
    content = xfa_form([xml]).survey().content
    assert content.confidence < 0.85 and "no entries" in content.doubts[0]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=40), st.integers(0, 400))
def test_any_value_comes_back_and_a_cut_file_gives_nothing(value, cut):
    xml = "".join(xdp(f"<who>{escape(value)}</who>")).encode()
    assert entries_of(xml) == [f"Applicant: {value}"]
    assert entries_of(xml[: min(cut, len(xml) - 1)]) == []


def test_cover_of_a_portfolio_is_flagged():
    pdf = Pdf().text(72, 100, "Open this in a viewer for portfolios.")
    pdf.file.xref_set_key(pdf.file.pdf_catalog(), "Collection", "<</View/D>>")
    content = pdf.survey().content
    assert content.confidence < 0.85 and "portfolio" in content.doubts[0]


FRAMES = {
    "square": "0 0 10 10 re S",
    "four lines": "0 0 m 10 0 l S 10 0 m 10 10 l S 10 10 m 0 10 l S 0 10 m 0 0 l S",
    "four bars": "0 0 10 .6 re f 0 9.4 10 .6 re f 0 0 .6 10 re f 9.4 0 .6 10 re f",
    "ring of a fill": "0 0 10 10 re .7 .7 8.6 8.6 re f*",
    "circle": "0 5 m 0 7.8 2.2 10 5 10 c 7.8 10 10 7.8 10 5 c 10 2.2 7.8 0 5 0 c 2.2 0 0 2.2 0 5 c S",
}
MARKS = {
    "cross": "2 2 m 8 8 l 2 8 m 8 2 l S",
    "tick": "2 5 m 4.5 2.5 l 12 13 l S",
    "letter": "BT /helv 9 Tf 2 1.8 Td (X) Tj ET",
    "dot": "3 3 4 4 re f",
    "filled in": "0 0 10 10 re f",
}


def choices(*drawings):
    rows = zip(drawings, ["Licence granted", "Licence refused", "Fee paid"], strict=False)
    return Pdf().operators(
        " ".join(
            f"q 1 0 0 1 72 {500 - 22 * n} cm .8 w {drawing} BT /helv 11 Tf 19 1 Td ({label}) Tj ET Q"
            for n, (drawing, label) in enumerate(rows)
        )
    )


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("frame", FRAMES)
def test_drawn_tick_boxes_are_read(frame, mark):
    pdf = choices(FRAMES[frame], f"{FRAMES[frame]} {MARKS[mark]}", FRAMES[frame])
    assert to_text(pdf.blocks()).split() == ["☐", "Licence", "granted", "☒", "Licence", "refused", "☐", "Fee", "paid"]


@pytest.mark.parametrize("drawing", ["1 0 0 rg 0 0 10 10 re f 0 g", FRAMES["circle"]])
def test_keys_of_a_chart_and_bullets_are_no_tick_boxes(drawing):
    assert to_text(choices(drawing, drawing, drawing).blocks()).split()[:3] == ["Licence", "granted", "Licence"]


def test_column_of_boxes_far_from_its_questions_is_read():
    pdf = choices("300 0 10 10 re S", "300 0 10 10 re S 302 2 m 308 8 l 302 8 m 308 2 l S", "300 0 10 10 re S")
    assert [word for word in to_text(pdf.blocks()).split() if word in "☐☒"] == ["☐", "☒", "☐"]
