"""What stands in a table's cells: figures, and the marks round them that only guide the eye."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from msgspec.structs import replace

from pipelines.layout.patterns import CURRENCY, NUMBER
from pipelines.layout.pieces import Piece, rows_of
from pipelines.layout.sheet import Token

MOST_UNIT_LETTERS = 3  # As in "12 kg", or a figure with a note's letter.
MARK_REACH_EM = 5.0

_CLOSING_MARKS = ("%", ")", ")%", "%)")
_FIGURE_START = re.compile(r"[^\w\"“]{0,4}\d")
_PLACEHOLDER = re.compile(r"[†‡#*x×✓✔✗✘]{1,3}|-{2,3}|\.{2,3}|…|N\.?[MA]\.?|n\.a\.")
_YEAR = re.compile(r"(?:19|20)\d\d(?:[-–/]\d{2,4})?[^\d,.%]{0,3}(?:\d\)?)?")
_DOTS = re.compile(r"[.·…]+")
_TRAILING_DOTS = re.compile(r"(?<=[^.·…])[.·…]{4,}$")
_TYPED_RULE = re.compile(r"[-_=─━—]{8,}")


@lru_cache(maxsize=4096)
def is_figure(text: str) -> bool:
    """A number, perhaps with its unit, its error or a note's mark, or a sign that stands in for one."""
    if _FIGURE_START.match(text):
        return sum(map(str.isalpha, text)) <= MOST_UNIT_LETTERS and not text.endswith(",")
    return bool(NUMBER.fullmatch(text) or _PLACEHOLDER.fullmatch(text))


def is_value(text: str) -> bool:
    """A figure that would not head a column, as a year does."""
    return is_figure(text) and not _YEAR.fullmatch(text)


def is_typed_rule(piece: Piece) -> bool:
    return len(piece.tokens) == 1 and bool(_TYPED_RULE.fullmatch(piece.tokens[0].text))


def tidy_rows(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The level pieces in rows, without dot leaders and typed rules, and each currency sign with its own amount."""
    level = (piece for piece in pieces if not piece.sideways and not is_typed_rule(piece))
    rows = [[part for piece in row for part in without_leaders(piece)] for row in rows_of(level)]
    return [_with_signs_moved(_with_marks_joined(row)) for row in rows if row]


def without_leaders(piece: Piece) -> list[Piece]:
    """What stands before and after the dots that lead from a label to its figures."""
    text = piece.text
    if "...." not in text and ". . ." not in text and "……" not in text:
        return [piece]
    groups: list[list[Token]] = [[]]
    for token in piece.tokens:
        if _DOTS.fullmatch(token.text):
            if groups[-1] and len(token.text) == 1 and (word := groups[-1][-1].text.removesuffix(".")):
                groups[-1][-1] = replace(groups[-1][-1], text=word)  # Spaced dots may begin right at the label.
            groups.append([])
        elif dots := _TRAILING_DOTS.search(token.text):
            left, top, right, bottom = token.rect
            end = min(right, left + 0.5 * token.size * dots.start())
            groups[-1].append(replace(token, text=token.text[: dots.start()], rect=(left, top, end, bottom)))
            groups.append([])
        else:
            groups[-1].append(token)
    return [Piece(tokens) for tokens in groups if tokens]


def _with_marks_joined(row: list[Piece]) -> list[Piece]:
    """Accounts give a closing bracket or a per cent sign a column of its own."""
    joined = row[:1]
    for piece in row[1:]:
        before = joined[-1]
        is_near = piece.left - before.right < MARK_REACH_EM * piece.size
        if piece.text in _CLOSING_MARKS and is_near and before.text[-1].isdigit() and is_value(before.text):
            joined[-1] = Piece([*before.tokens, *piece.tokens])
        else:
            joined.append(piece)
    return joined


def _with_signs_moved(row: list[Piece]) -> list[Piece]:
    """Accounts set the sign at the left of its cell, where it is nearer to the amount before it than to its own."""
    if not any(token.text in CURRENCY for piece in row for token in piece.tokens[1:] or piece.tokens):
        return row
    tokens = [token for piece in row for token in piece.tokens]
    if tokens[-1].text in CURRENCY:  # Here the signs follow their amounts.
        return row
    starts = {id(piece.tokens[0]) for piece in row}
    groups = [[tokens[0]]]
    for before, token in pairwise(tokens):
        follows_sign = before.text in CURRENCY and is_figure(token.text)
        follows_amount = token.text in CURRENCY and is_value(before.text)
        if follows_amount or (id(token) in starts and not follows_sign):
            groups.append([])
        elif follows_sign and len(groups[-1]) > 1 and id(token) in starts:
            groups.append([groups[-1].pop()])
        groups[-1].append(token)
    if [len(group) for group in groups] == [len(piece.tokens) for piece in row]:
        return row
    return [Piece(group) for group in groups]
