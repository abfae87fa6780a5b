from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.extraction.values import as_printed, typed

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.mark.parametrize(
    ("text", "language", "value", "unit"),
    [
        ("$14,694 million", "en", 14_694_000_000, "$"),
        ("$(5,053) million", "en", -5_053_000_000, "$"),
        ("($4.1) billion", "en", -4_100_000_000, "$"),
        ("−£3.2m", "en", -3_200_000, "£"),
        ("about 12 m of rope", "en", 12, None),
        ("USD 1,250.50", None, 1250.5, "USD"),
        ("1.234,50 €", None, 1234.5, "€"),
        ("2,5 Mio. EUR", "de", 2_500_000, "EUR"),
        ("1 200 000", "fr", 1_200_000, None),
        ("12.5 per cent", "en", 12.5, "%"),
        ("0", "en", 0, None),
    ],
)
def test_numbers(text, language, value, unit):
    found = typed(text, "number", language)
    assert (found.value, found.unit) == (value, unit)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("$10 to $11", "number"),
        ("1,200", "number"),
        ("007", "number"),
        ("3/4", "number"),
        ("10-12", "number"),
        ("2.5", "integer"),
        ("March 1911", "date"),
        ("3 March 11", "date"),
        ("31 February 1911", "date"),
        ("03/04/1911", "date"),
        ("12 Ships 1911", "date"),
        ("1 May 1911 to 2 May 1911", "date"),
        ("Yes ☐ No ☐", "boolean"),
        ("Yes No", "boolean"),
        ("no ships", "boolean"),
        ("____", "text"),
    ],
)
def test_what_is_uncertain_is_not_read(text, kind):
    assert typed(text, kind, None) is None


@pytest.mark.parametrize(
    ("text", "language", "context"),
    [
        ("on April 3, 1911, at noon", "en", ""),
        ("the 3rd day of April, 1911", "en", ""),
        ("3 Apr. 1911", None, ""),
        ("den 3. April 1911", "de", ""),
        ("le 3 avril 1911", "fr", ""),
        ("3 de abril de 1911", "es", ""),
        ("1911年4月3日", "ja", ""),
        ("1911-04-03", None, ""),
        ("3.4.1911", "en", ""),
        ("03/04/1911", "fr", ""),
        ("03/04/1911", "en", "paid 25/04/1911"),
        ("04/03/1911", "en", "paid 04/25/1911"),
    ],
)
def test_dates(text, language, context):
    assert typed(text, "date", language, context).value == "1911-04-03"


@pytest.mark.parametrize(("text", "value"), [("Yes ☐ No ☒", False), ("☒ Yes ☐ No", True), ("yes", True)])
def test_the_ticked_box_counts(text, value):
    assert typed(text, "boolean", "en").value is value


@pytest.mark.parametrize(
    ("copied", "kind", "printed"),
    [
        ("14694", "number", "$14,694 million"),
        ("694", "number", None),
        ("2023-06-30", "date", "June 30, 2023"),
        ("2023-06-29", "date", None),
        ("acme  ltd", "text", "ACME Ltd"),
        ("me", "text", None),
    ],
)
def test_a_models_copy_is_traced_to_the_printed_words(copied, kind, printed):
    assert as_printed(copied, "ACME Ltd sold $14,694 million by June 30, 2023.", kind) == printed


@seeded
@given(st.integers(-(10**12), 10**12), st.sampled_from([("en", ",."), ("de", ".,"), ("fr", " ,")]))
def test_a_sum_reads_back_in_any_notation(cents, notation):
    language, marks = notation
    text = f"{cents / 100:,.2f} €".translate(str.maketrans(",.", marks))
    assert typed(text, "number", language).value == cents / 100


@seeded
@given(st.dates(date(1500, 1, 1), date(2100, 1, 1)), st.sampled_from(["%d %B %Y", "%b %d, %Y", "%Y-%m-%d", "%d.%m.%Y"]))
def test_a_date_reads_back(day, form):
    assert typed(day.strftime(form), "date", "en").value == day.isoformat()


@seeded
@given(st.text("0123456789.,/-()$ mMay年月日%٣²"), st.sampled_from(["number", "integer", "date", "boolean", "text"]))
def test_any_text_gives_a_part_of_itself_or_nothing(text, kind):
    found = typed(text, kind, "xx", text)
    assert found is None or found.printed in " ".join(text.split())
