"""From MuPDF's lines of glyphs to runs of words."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from operator import itemgetter
from statistics import median

import pymupdf
from msgspec.structs import replace
from pymupdf import mupdf

from pipelines.documents.pdf.glyphs import UNMAPPED, Glyph, clean, from_symbol_font, right_to_left_words
from pipelines.documents.pdf.spans import (
    ASCENT,
    DESCENT,
    Char,
    Line,
    Span,
    band,
    is_painted,
    quarter_turn,
    respell,
    size_of,
)
from pipelines.layout.geometry import union
from pipelines.layout.marks import STROKE
from pipelines.layout.sheet import Rect, Run, Token, TokenKind
from pipelines.layout.writing import RIGHT_TO_LEFT

THIN_SPACE_EM = 0.08
TWIN_EM = 0.2

_STYLE_KEYS = itemgetter("font", "flags", "char_flags", "color", "alpha")
_WORD = re.compile(r"\S+")
_RUN_TOGETHER = re.compile(r"[A-Za-z]{18}")
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|[-.]bd?(?:it)?$")
_MATH = re.compile(
    r"(?i)math|cm(?:mi|sy|ex|bsy)|ms[ab]m|mt(?:mi|sy|ex)|[tp]x(?:mi|sy|ex)|stix|euclid|mtextra|rsfs|eufm"
)
_CODE = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|nimbusmon|typewriter")

Places = dict[tuple[str, int], list[tuple[float, float]]]  # Where each word stands, by narrow strips of the page.


@dataclass
class Words:
    runs: tuple[Run, ...] = ()
    sideways: tuple[Run, ...] = ()
    characters: int = 0
    unmapped: int = 0
    invisible: int = 0


def read_words(lines: Sequence[Line], overprinted: bool) -> Words:
    """`overprinted` says that some words may be printed twice."""
    words = Words()
    runs: list[Run] = []
    sideways: list[Run] = []
    seen: Places = {}
    for line in lines:
        texts = [_span_text(span, words) for span in line["spans"]]
        upright = quarter_turn(line) == 0
        if upright and any(not text.isascii() and RIGHT_TO_LEFT.search(text) for text in texts):
            tokens = _right_to_left(line, texts)
        else:
            tokens = _left_to_right(line, texts, upright)
        if not all(text.isascii() and text.isprintable() for text in texts):
            tokens = _cleaned(tokens)
        if run := tuple(_unseen(tokens, seen) if overprinted else tokens):
            (runs if upright else sideways).append(run)
    words.runs, words.sideways = tuple(runs), tuple(sideways)
    return words


def _span_text(span: Span, counts: Words) -> str:
    """One character for each glyph."""
    if "spaced" not in span and _RUN_TOGETHER.search(span["text"]):
        span["chars"] = list(_with_thin_spaces(span["chars"], span["size"]))
        respell(span)
    text: str = span["text"]
    printed = len(text) - text.count(" ")
    plain = text.isascii() and text.isprintable()
    text = text if plain else from_symbol_font(text, span["font"])
    counts.characters += printed
    guessed = span["char_flags"] & mupdf.FZ_STEXT_UNICODE_IS_CID
    # Large brackets and the like seldom have a mapping, and need none.
    if (guessed or not plain) and font_traits(span["font"])[1] != "math":
        counts.unmapped += printed if guessed else len(UNMAPPED.findall(text))
    if not is_painted(span) and not span["char_flags"] & mupdf.FZ_STEXT_CLIPPED:
        counts.invisible += printed
    return text


def _with_thin_spaces(chars: Sequence[Char], size: float) -> Iterator[Char]:
    """MuPDF sees a space only in a gap of 0.15 em, and tightly justified lines have less."""
    gaps = [char["bbox"][0] - before["bbox"][2] for before, char in pairwise(chars)]
    least = max(median(gaps), 0) + THIN_SPACE_EM * size
    yield chars[0]
    for gap, char in zip(gaps, chars[1:], strict=True):
        if gap > least:
            yield {**char, "c": " ", "synthetic": True}
        yield char


def _left_to_right(line: Line, texts: Sequence[str], upright: bool) -> list[Token]:
    tokens: list[Token] = []
    open_word = False  # Whether the last span ended within a word, as before a superscript or a change of font.
    spaced = False  # Whether the gap since the last word lies in such a span.
    for span, text in zip(line["spans"], texts, strict=True):
        spaced = spaced or "spaced" in span
        if text.isspace():
            open_word = False
            continue
        chars, size, looks = span["chars"], round(size_of(span, upright), 2), _looks(*_STYLE_KEYS(span))
        above, below, marked = ASCENT * size, DESCENT * size, "struck" in span or "suspect" in span
        for match in _WORD.finditer(text) if size > 0 else ():
            start, end = match.span()
            first, last = chars[start], chars[end - 1]
            if upright:
                left, right, baseline = first["bbox"][0], last["bbox"][2], first["origin"][1]
                left, right = (left, right) if left <= right else (right, left)
                token = Token(match[0], (left, baseline - above, right, baseline + below), size, *looks)
            else:
                token = Token(match[0], band(line, first, last, size), size, *looks)
            if marked:
                token = _with_marks(token, chars[start:end])
            if spaced:
                token, spaced = replace(token, follows=True), "spaced" in span
            if open_word and start == 0 and tokens:
                token = _glued(tokens.pop(), token)
            tokens.append(token)
        open_word = bool(text) and not text[-1].isspace()
    return tokens


def _with_marks(token: Token, chars: Sequence[Char]) -> Token:
    text = "".join(
        letter + STROKE if "struck" in char else letter for letter, char in zip(token.text, chars, strict=True)
    )
    return replace(token, text=text, suspect=any("suspect" in char for char in chars))


def _right_to_left(line: Line, texts: Sequence[str]) -> list[Token]:
    glyphs = [
        Glyph(letter, char["bbox"][0], char["bbox"][2])
        for span, text in zip(line["spans"], texts, strict=True)
        for char, letter in zip(span["chars"], text, strict=True)
        if not char["synthetic"]
    ]
    span = max(line["spans"], key=lambda span: len(span["chars"]))
    style = Token("", span["bbox"], round(size_of(span), 2), *_looks(*_STYLE_KEYS(span)))
    struck = [char["bbox"] for one in line["spans"] if "struck" in one for char in one["chars"] if "struck" in char]
    tokens = []
    for word in right_to_left_words(glyphs, style.size) if style.size > 0 else ():
        crossed = sum(right - left for left, _, right, _ in struck if word.left <= (left + right) / 2 <= word.right)
        text = "".join(letter + STROKE for letter in word.text) if 2 * crossed > word.right - word.left else word.text
        tokens.append(
            replace(style, text=text, rect=_upright_rect(word.left, word.right, span["origin"][1], style.size))
        )
    return tokens


def _upright_rect(left: float, right: float, baseline: float, size: float) -> Rect:
    return left, baseline - ASCENT * size, right, baseline + DESCENT * size


@lru_cache(maxsize=1024)
def _looks(
    font: str, flags: int, char_flags: int, colour: int, alpha: int
) -> tuple[bool, float, bool, str, int, TokenKind]:
    """A token's fields from `bold` to `kind`. Its colour is the one that it has on white."""
    bold, kind = font_traits(font)
    bold = bold or bool(flags & pymupdf.TEXT_FONT_BOLD or char_flags & mupdf.FZ_STEXT_BOLD)
    if 0 < alpha < 255:
        colour = int.from_bytes(bytes(255 - (255 - part) * alpha // 255 for part in (colour & 0xFFFFFF).to_bytes(3)))
    return bold, 1.0, bool(flags & pymupdf.TEXT_FONT_ITALIC), font.encode(errors="replace").decode(), colour, kind


@lru_cache(maxsize=1024)
def font_traits(name: str) -> tuple[bool, TokenKind]:
    return bool(_BOLD.search(name)), "math" if _MATH.search(name) else "code" if _CODE.search(name) else "text"


def _glued(first: Token, second: Token) -> Token:
    style = max(first, second, key=lambda token: (sum(map(str.isalpha, token.text)), token.size))
    rect = min(first.rect[0], second.rect[0]), style.rect[1], max(first.rect[2], second.rect[2]), style.rect[3]
    if first.size == second.size:
        rect = union((first.rect, second.rect))
    kind = "math" if "math" in (first.kind, second.kind) else style.kind
    return replace(
        style,
        text=first.text + second.text,
        rect=rect,
        kind=kind,
        suspect=first.suspect or second.suspect,
        follows=first.follows,
    )


def _cleaned(tokens: Sequence[Token]) -> list[Token]:
    cleaned = []
    for token in tokens:
        if not (token.text.isascii() and token.text.isprintable()):
            token = replace(token, text=unicodedata.normalize("NFC", clean(token.text)))
        if token.text.strip(STROKE):
            cleaned.append(token)
    return cleaned


def _unseen(tokens: Sequence[Token], seen: Places) -> Iterator[Token]:
    """Less the words that are printed again in nearly the same place, to fake bold or a shadow."""
    for token in tokens:
        x, y, right, _ = token.rect
        near = min(TWIN_EM * token.size, max((right - x) / 2, 0.01))
        cell = x / (2 * near)
        places = seen.get((token.text, math.floor(cell - 0.5)), []) + seen.get((token.text, math.floor(cell + 0.5)), [])
        if not places or not any(abs(y - top) < near and abs(x - left) < near for left, top in places):
            seen.setdefault((token.text, math.floor(cell)), []).append((x, y))
            yield token
