"""Kinds of text that can be told by their looks, such as a telephone number."""

import re

from pipelines.extraction.fields import Field
from pipelines.extraction.labels import Labels, labels_of
from pipelines.extraction.wording import wording_of

_EXCHANGES = "NYSE(?: American)?|NASDAQ|Nasdaq|TSX|ASX|LSE|AIM|SIX|JSE|NSE|BSE|HKEX|SGX|Euronext(?: [A-Z][a-z]+)?"
_TICKER = r"[A-Z]{1,5}(?:\.[A-Z]{1,2})?\b"
# By the standard term of `synonyms`.
_SHAPES = {
    "telephone": re.compile(r"(?<![\w/-])(?=(?:\D{0,2}\d){7})[+(]?\d+(?:[ ().–-]{1,2}\d+){1,6}(?!\w)"),
    "email": re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+"),
    "website": re.compile(r"(?:https?://|www\.)[\w./-]+\w"),
    "ticker": re.compile(rf"^{_TICKER}$"),
    "stock_exchange": re.compile(rf"(?:[A-Z]\w+ )*(?:Stock Exchange|{_EXCHANGES})(?: [A-Z]\w+)*"),
}
# As in "Bell Inc. (NYSE: BEL)".
LISTING = re.compile(rf"\b(?P<stock_exchange>{_EXCHANGES})[A-Za-z ]{{0,20}}: ?(?P<ticker>{_TICKER})")
SYMBOL = re.compile(rf"\bunder the (?:ticker |trading )?symbol [\"“'‘]?(?P<ticker>{_TICKER})")
_CODES = ("reference", "invoice_number", "purchase_order", "company_number", "charity_number")
_ROLES = """auditor supplier customer landlord tenant signer recipient chair donor grantee policyholder insured
shipper consignor consignee exporter importer carrier owner employer contractor agent"""
_ASKS_A_NAME = re.compile(r"who\b|(?:the )?name of\b", re.I)
_ONLY_A_CODE = re.compile(r"\S*\d{3}\S*")


def is_possible(field: Field, language: str | None, text: str) -> bool:
    """A reference has a digit, and a name is no code."""
    if labels_of(field, language).is_only_for(_CODES):
        return any(map(str.isdecimal, text))
    is_name = any(map(str.isalpha, text)) and not _ONLY_A_CODE.fullmatch(text)
    return is_name or not is_for_name(field, language)


def is_for_name(field: Field, language: str | None) -> bool:
    labels = labels_of(field, language)
    is_named = labels.is_only_for(_ROLES.split()) or _ASKS_A_NAME.match(wording_of(field).text)
    return bool(is_named) and not labels.is_for("address")


def shape_of(labels: Labels) -> re.Pattern[str] | None:
    return next((shape for term, shape in _SHAPES.items() if labels.is_only_for([term])), None)
