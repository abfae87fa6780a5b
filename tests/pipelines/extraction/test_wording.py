"""Descriptions as people write them, who have not read how a document labels the value."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipelines.extraction.fields import TYPES, Field
from pipelines.extraction.labels import Labels
from pipelines.extraction.wording import wording_of


@pytest.mark.parametrize(
    ("name", "description", "label"),
    [
        ("x", "The name of the company that filed the document", "Exact name of registrant"),
        ("x", "What was total revenue, in millions of US dollars?", "Net sales"),
        ("totalAssets", "", "TOTAL ASSETS"),
        ("net_income_usd_m", "", "Net (loss)/earnings"),
        ("x", "Profit for the year", "Net loss"),
        ("x", "Gross profit for the year", "Gross profit"),
        ("x", "Net income attributable to the company's shareholders", "Net earnings attributable to Bell, Inc."),
        ("x", "Net income attributable to shareholders", "Net income"),
        ("x", "GAAP diluted EPS, not adjusted", "Net loss per common share, basic and diluted"),
        ("x", "Sales, such as takings or fares", "Fares"),
        ("x", "Our purchase order reference if they quote one, e.g. PO-12345", "Customer P.O."),
        ("x", "When payment is due", "Pay by"),
        ("x", "Total income", "Total incoming resources"),
        ("x", "Company's telephone number", "Tel."),
        ("supplier", "", "Vendor name"),
    ],
)
def test_a_label_in_other_words_names_the_field(name, description, label):
    assert Labels(Field(name, "number", description), "en").fit(label)


@pytest.mark.parametrize(
    ("name", "description", "label"),
    [
        ("x", "Revenue", "Deferred revenue"),
        ("x", "Revenue", "Cost of sales"),
        ("x", "Revenue", "Sales tax"),
        ("x", "Net income", "Net income attributable to noncontrolling interests"),
        ("x", "Net income", "Net income per share"),
        ("x", "Diluted EPS, not adjusted", "Adjusted diluted EPS"),
        ("x", "Basic earnings per share", "Diluted earnings per share"),
        ("profit_after_tax", "Profit for the year", "Tax on profit"),
        ("x", "Total income for the year, all funds", "Total funds"),
        ("x", "Who the invoice is from", "This invoice"),
        ("x", "Date on which the ship sailed", "Date"),
        ("x", "Cash spent on land, plant and equipment this year or last", "Plant and equipment"),
        ("x", "Our reference", "Your ref"),
    ],
)
def test_a_label_of_something_else_does_not(name, description, label):
    assert not Labels(Field(name, "number", description), "en").fit(label)


@pytest.mark.parametrize(
    ("name", "description", "scale", "length"),
    [
        ("x", "Revenue for the quarter, in millions of dollars", "million", "quarter"),
        ("x", "Annual revenue ($m)", "million", "year"),
        ("x", "Debt, excluding leases, in $ billions", "billion", None),
        ("cash_thousands", "", "thousand", None),
        ("x", "Dividend in pence", "cent", None),
        ("x", "Share in per cent", None, None),
        ("x", "Revenue in dollars, not millions", None, None),
        ("x", "Revenue in whole dollars. Tables are in millions", None, None),
        ("x", "Revenue for the full year if it is annual, and otherwise for the quarter", None, None),
        ("x", "Revenue for the fiscal year or reporting period", None, None),
        ("x", "Revenue for the year, not the quarter", None, "year"),
    ],
)
def test_the_unit_and_the_period_that_it_asks_for(name, description, scale, length):
    wording = wording_of(Field(name, "number", description))
    assert (wording.scale, wording.length) == (scale, length)


PIECES = ["e.g.", "or", "(", ")", ",", "/", "in millions", "not", "who", "the", "?", "net sales", ":", "$", "年", "if"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=8).map(" ".join)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, st.sampled_from(sorted(set(TYPES.values()))), TEXTS)
def test_any_description_gives_a_question_and_fits_no_empty_label(description, kind, label):
    field = Field("x", kind, description)
    labels = Labels(field, "en")
    assert wording_of(field).question.endswith("?")
    assert not labels.fit("") and labels.fit_on_form(label) >= 0
