"""A table's printed figure as a number, with the Excel format that shows it as it was printed."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

MOST_DIGITS = 15  # Excel's limit.

_POINT_LANGUAGES = {"en", "zh", "ja", "ko", "he", "hi", "th"}
_COMMA_LANGUAGES = {
    "cs",
    "da",
    "de",
    "el",
    "fi",
    "fr",
    "hu",
    "it",
    "nl",
    "no",
    "pl",
    "pt",
    "ro",
    "ru",
    "sv",
    "tr",
    "uk",
}
CURRENCY = r"(?:[A-Z]{1,2}(?=\$))?[$€£¥₹]|\b(?:USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN)\b"
_FIGURE = re.compile(
    rf"(?P<lead>(?:[-−–+(]|{CURRENCY}| )*)(?P<digits>[.,]?[0-9]+(?:[.,'’ ][0-9]+)*)(?P<tail>(?:[%)]|{CURRENCY}| )*)"
)
_SHAPES = {
    mark: re.compile(
        rf"(?P<whole>|0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}'’ ])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*"
        rf"|[1-9][0-9]?(?:{re.escape(other)}[0-9]{{2}})+{re.escape(other)}[0-9]{{3}})"  # In lakhs.
        rf"(?:{re.escape(mark)}(?P<decimals>[0-9]+))?"
    )
    for mark, other in (".,", ",.")
}


class Amount(NamedTuple):
    value: float
    format: str


def decimal_mark(texts: Iterable[str], language: str | None) -> str | None:
    """That of a table: by its figures that can be read in one way only, or else by its language."""
    votes = Counter[str]()
    for figure in filter(None, map(_figure, texts)):
        marks = [mark for mark, shape in _SHAPES.items() if shape.fullmatch(figure["digits"])]
        votes.update(marks if len(marks) == 1 else ())
    if votes["."] != votes[","]:
        return max(".,", key=votes.__getitem__)
    return "." if language in _POINT_LANGUAGES else "," if language in _COMMA_LANGUAGES else None


def cell_amount(text: str, is_first_column: bool, mark: str | None) -> Amount | None:
    """In the first column, (1) and (2) number the rows."""
    return None if is_first_column and text.startswith("(") else amount_of(text, mark)


def amount_of(text: str, mark: str | None) -> Amount | None:
    """None for codes such as 007, and for 1,200 where the decimal mark is not known."""
    if not (figure := _figure(text)) or sum(map(str.isdigit, text)) > MOST_DIGITS:
        return None
    lead, digits, tail = figure.groups()
    shapes = {one: shape for one, pattern in _SHAPES.items() if (shape := pattern.fullmatch(digits))}
    if not shapes or (len(shapes) > 1 and not mark and not digits.isdigit()):
        return None
    shape = shapes.get(mark or "") or next(iter(shapes.values()))
    brackets, signs = (lead.count("("), tail.count(")")), re.findall("[-−–+]", lead)
    currencies = re.findall(CURRENCY, lead + tail)
    if brackets not in ((0, 0), (1, 1)) or brackets[0] + len(signs) > 1 or len(currencies) + tail.count("%") > 1:
        return None
    whole, decimals = re.sub("[^0-9]", "", shape["whole"]), shape["decimals"] or ""
    is_negative = bool(brackets[0] or (signs and signs != ["+"]))
    value = float(f"{'-' * is_negative}{whole or 0}.{decimals or 0}e{-2 * tail.count('%')}")
    shown = (
        ("0" if whole == shape["whole"] else "#,##0")
        + (f".{'0' * len(decimals)}" if decimals else "")
        + "%" * tail.count("%")
    )
    if currencies:
        shown = f'"{currencies[0]}"{shown}' if currencies[0] in lead else f'{shown} "{currencies[0]}"'
    return Amount(value, f"{shown};({shown})" if brackets[0] else f"+{shown};-{shown}" if signs == ["+"] else shown)


def _figure(text: str) -> re.Match[str] | None:
    return _FIGURE.fullmatch(" ".join(text.split()))
