"""A document's text, made safe to put in markup and in spreadsheets."""

import html
import re

# Escaping is what keeps HTML inert. This is for the day that it fails.
POLICY = (
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\" />"
)

LONGEST_CELL = 32_767  # Excel's limit, in UTF-16 units.
CUT = " [cut short]"

# XML 1.0 has no way to write most of these, even escaped, and terminals act on them.
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"[\s\ufeff]*[-=+@＝＋－＠]|[\t\r\n]")
# With no letter, quote or operator after the sign, there is nothing to call and no other cell to refer to.
_SIGNED_FIGURE = re.compile(r"[-+] ?[$€£¥]?[\d.,]*\d(?: \d[\d.,]*)*(?:[eE][-+]?\d+)? ?[%$€£¥]?|-+|\+")
# Where the list separator is a semicolon or a tab, a spreadsheet starts a new cell there, in spite of quotes.
_AFTER_SEPARATOR = re.compile(r"(?<=[;\t\r\n])(?=[ \"]*(?:[=@]|[-+][^;\t\r\n]*[(|!]))")


def writable(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def escaped(text: str) -> str:
    """For the content or a quoted attribute of an HTML or XML element."""
    return html.escape(writable(text))


def csv_cell(text: str) -> str:
    """With an apostrophe before anything that a spreadsheet would run."""
    runs = _FORMULA.match(text) and not _SIGNED_FIGURE.fullmatch(text)
    return ("'" if runs else "") + _AFTER_SEPARATOR.sub("'", writable(text))


def excel_text(text: str) -> str:
    text = writable(text)
    if text.startswith("<r>"):
        text = f" {text}"  # XlsxWriter takes such a string for its own rich text, and writes it as raw XML.
    units = text.encode("utf-16-le")
    if len(units) <= 2 * LONGEST_CELL:
        return text
    return units[: 2 * (LONGEST_CELL - len(CUT))].decode("utf-16-le", "ignore") + CUT
