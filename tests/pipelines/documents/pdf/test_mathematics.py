import pymupdf
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.layout.atoms import Atom
from pipelines.layout.formulas import find_formulas
from pipelines.layout.markdown import to_markdown
from tests.pdfs import Pdf, prose


def typeset(*glyphs, bars=()):
    """Each of `glyphs` is text, its x, its height above the baseline, and its size if that is not 12."""
    pdf = Pdf().paragraph(72, 100, 450, prose(60))
    for text, x, rise, *size in glyphs:
        writer = pymupdf.TextWriter(pdf.page.rect)
        font = pymupdf.Font("symb" if not text.isascii() else "tiit" if text.isalpha() and len(text) == 1 else "tiro")
        writer.append((200 + x, 300 - rise), text, font, *(size or [12]))
        writer.write_text(pdf.page)
    for left, right in bars:
        pdf.line(200 + left, 297, 200 + right, 297)
    return pdf


@pytest.mark.parametrize(
    ("glyphs", "bars", "latex"),
    [
        (
            [
                ("a", 0, 0),
                ("+", 13, 0),
                ("b", 23, 0),
                ("=", 36, 0),
                ("c", 46, 0),
                *[("2", x, 5, 8) for x in (6, 29, 52)],
            ],
            [],
            "a^{2}+b^{2}=c^{2}",
        ),
        ([("x", 0, 0), ("i", 5.5, -3, 8), ("2", 6, 5, 8), ("=", 14, 0), ("π", 24, 0)], [], r"x_{i}^{2}=\pi"),
        (
            [("y", 0, 0), ("=", 9, 0), ("a", 20, 7), ("+", 28, 7), ("1", 37, 7), ("b", 28.5, -8)],
            [(19, 44)],
            r"y=\frac{a+1}{b}",
        ),
        (
            [("s", 0, 0), ("=", 8, 0), ("∑", 19, -1), ("n", 21, 11, 8), ("k", 21.5, -9, 8), ("k", 30, 0)],
            [],
            r"s=\sum_{k}^{n}k",
        ),
    ],
)
def test_formula_is_written_from_the_places_of_its_glyphs(glyphs, bars, latex):
    content = typeset(*glyphs, bars=bars).survey().content
    assert (content.blocks[-1].type, content.blocks[-1].text, content.doubts) == ("formula", latex, ())


def test_formula_within_a_sentence_stays_in_it():
    pdf = typeset(
        ("where", -34, 0), ("x", 0, 0), ("i", 5.5, -3, 8), ("=", 11, 0), ("0", 21, 0), ("holds always", 31, 0)
    )
    assert to_markdown(pdf.blocks()).endswith("where $x_{i}=0$ holds always")


def test_plain_relations_and_sums_under_a_rule_stay_text():
    pdf = typeset(("n = 45", 0, 0), ("120", 100, 7), ("165", 100, -8), bars=[(99, 119)])
    assert "$" not in to_markdown(pdf.blocks())


def test_page_with_a_matrix_is_flagged():
    rows = [("a", 33, 7), ("b", 48, 7), ("c", 33, -7), ("d", 48, -7)]
    content = typeset(("A", 0, 0), ("=", 10, 0), ("(", 20, -4.5, 30), *rows, (")", 56, -4.5, 30)).survey().content
    assert content.confidence < 0.85
    assert "some formulas could not be written as LaTeX" in content.doubts


PLACES = st.tuples(st.sampled_from(["variable", "digit", "operator", "word"]), st.integers(0, 60), st.integers(0, 30))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(PLACES, st.sampled_from([5, 7, 10])), max_size=14), st.lists(PLACES, max_size=3))
def test_no_glyph_is_written_twice_and_braces_match(glyphs, bars):
    atoms = [
        Atom("x", (x, y - 0.7 * size, x + size / 2, y), y, size, kind, (number,), mathematical=True)
        for number, ((kind, x, y), size) in enumerate(glyphs)
    ]
    written = find_formulas(atoms, [(x, y, x + 8, y + 0.4) for _, x, y in bars]).written
    used = [glyph for formula in written for glyph in formula.glyphs]
    assert len(used) == len(set(used)) == sum(formula.latex.count("x") for formula in written)
    assert all(formula.latex.count("{") == formula.latex.count("}") for formula in written)
