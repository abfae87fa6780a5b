import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.exports.amounts import amount_of, decimal_mark


@pytest.mark.parametrize(
    ("text", "mark", "value", "shown"),
    [
        ("(3,115)", ".", -3115, "#,##0;(#,##0)"),
        ("$ 3,226,888", None, 3226888, '"$"#,##0'),
        ("$ (.50)", ".", -0.5, '"$"0.00;("$"0.00)'),
        ("12.5%", ".", 0.125, "0.0%"),
        ("(0.3)%", ".", -0.003, "0.0%;(0.0%)"),
        ("1.234,50 €", None, 1234.5, '#,##0.00 "€"'),
        ("−1\u202f200,5", ",", -1200.5, "#,##0.0"),
        ("1,200", ",", 1.2, "0.000"),
        ("12,34,567", ".", 1234567, "#,##0"),
        ("EUR 7.018,00", None, 7018, '"EUR"#,##0.00'),
        ("+4", None, 4, "+0;-0"),
    ],
)
def test_a_figure_becomes_a_number_that_is_shown_as_printed(text, mark, value, shown):
    assert amount_of(text, mark) == (value, shown)


@pytest.mark.parametrize(
    "text", ["007", "1,200", "1.2.3", "12.05.1911", "1911-12", "12 34", "(5", "--5", "$5%", "—", "5 m", "1" * 16, ""]
)
def test_a_code_a_date_or_what_may_be_read_two_ways_stays_text(text):
    assert amount_of(text, None) is None


def test_a_tables_own_figures_outweigh_its_language():
    marks = [decimal_mark(texts, "de") for texts in (["1,200"], ["1,200", "3.5"], ["1,200,000"])]
    assert (marks, decimal_mark(["1,200", "7"], None)) == ([",", ".", "."], None)


@settings(derandomize=True, max_examples=200)
@given(st.integers(-(10**12), 10**12), st.integers(0, 3), st.sampled_from([",.", ".,", " ,", "'."]), st.booleans())
def test_any_number_comes_back_however_it_is_printed(units, places, marks, brackets):
    value = units / 10**places
    text = f"{abs(value):,.{places}f}".translate(str.maketrans(",.", marks))
    text = text if value >= 0 else f"({text})" if brackets else f"-{text}"
    assert amount_of(text, marks[1]).value == value
