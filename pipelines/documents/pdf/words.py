"""From MuPDF's lines of glyphs to runs of words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from statistics import median
from typing import Any

import pymupdf
from msgspec.structs import replace
from pymupdf import mupdf

from pipelines.documents.pdf.glyphs import UNMAPPED, Glyph, clean, from_symbol_font, right_to_left_words
from pipelines.layout.geometry import union
from pipelines.layout.sheet import Rect, Run, Token, TokenKind
from pipelines.layout.writing import RIGHT_TO_LEFT

LEVEL = 0.985  # The cosine of the steepest slope, 10 degrees, that still counts as level.
ASCENT, DESCENT = 0.8, 0.2  # Fonts state their own, but often wildly.
THIN_SPACE_EM = 0.08
PAINTED = mupdf.FZ_STEXT_FILLED | mupdf.FZ_STEXT_STROKED

_WORD = re.compile(r"\S+")
_RUN_TOGETHER = re.compile(r"[A-Za-z]{18}")
_BOLD = re.compile(r"(?i)bold|black|heavy|demi|-medi(?:ital)?$|cmbx|sfbx|[-.]bd?(?:it)?$")
_MATH = re.compile(
    r"(?i)math|cm(?:mi|sy|ex|bsy)|ms[ab]m|mt(?:mi|sy|ex)|[tp]x(?:mi|sy|ex)|stix|euclid|mtextra|rsfs|eufm"
)
_CODE = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|cmtt|sftt|nimbusmon|typewriter")

Line = dict[str, Any]
Span = dict[str, Any]
Char = dict[str, Any]


@dataclass
class Words:
    runs: tuple[Run, ...] = ()
    sideways: tuple[Run, ...] = ()
    characters: int = 0
    unmapped: int = 0
    invisible: int = 0


def quarter_turn(line: Line) -> int | None:
    """The clockwise turn that would set a line upright, or None if it is aslant."""
    x, y = line["dir"]
    return 0 if x > LEVEL else 90 if y < -LEVEL else 180 if x < -LEVEL else 270 if y > LEVEL else None


def read_words(lines: Sequence[Line]) -> Words:
    words = Words()
    runs: list[Run] = []
    sideways: list[Run] = []
    seen: set[tuple[str, int, int]] = set()
    for line in lines:
        texts = [_span_text(span, words) for span in line["spans"]]
        upright = quarter_turn(line) == 0
        if upright and any(not text.isascii() and RIGHT_TO_LEFT.search(text) for text in texts):
            tokens = _right_to_left(line, texts)
        else:
            tokens = _left_to_right(line, texts, upright)
        if run := tuple(_unseen(tokens, seen)):
            (runs if upright else sideways).append(run)
    words.runs, words.sideways = tuple(runs), tuple(sideways)
    return words


def _span_text(span: Span, counts: Words) -> str:
    """One character for each glyph."""
    text = "".join([char["c"] for char in span["chars"]])
    if _RUN_TOGETHER.search(text):
        span["chars"] = list(_with_thin_spaces(span["chars"], span["size"]))
        text = "".join([char["c"] for char in span["chars"]])
    printed = len(text) - text.count(" ")
    if not (text.isascii() and text.isprintable()):
        text = from_symbol_font(text, span["font"])
    counts.characters += printed
    guessed = span["char_flags"] & mupdf.FZ_STEXT_UNICODE_IS_CID
    if _font_traits(span["font"])[1] != "math":  # Large brackets and the like seldom have a mapping, and need none.
        counts.unmapped += printed if guessed else len(UNMAPPED.findall(text))
    if not span["alpha"] or not span["char_flags"] & PAINTED:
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
    for span, text in zip(line["spans"], texts, strict=True):
        chars, style = span["chars"], _style(span, upright)
        for match in _WORD.finditer(text):
            first, last = chars[match.start()], chars[match.end() - 1]
            if upright:
                left, right = first["bbox"][0], last["bbox"][2]
                rect = _upright_rect(min(left, right), max(left, right), first["origin"][1], style.size)
            else:
                rect = union((first["bbox"], last["bbox"]))
            token = replace(style, text=match[0], rect=rect)
            if open_word and match.start() == 0:
                token = _glued(tokens.pop(), token)
            tokens.append(token)
        open_word = bool(text) and not text[-1].isspace()
    return tokens


def _right_to_left(line: Line, texts: Sequence[str]) -> list[Token]:
    glyphs = [
        Glyph(letter, char["bbox"][0], char["bbox"][2])
        for span, text in zip(line["spans"], texts, strict=True)
        for char, letter in zip(span["chars"], text, strict=True)
        if not char["synthetic"]
    ]
    span = max(line["spans"], key=lambda span: len(span["chars"]))
    style = _style(span, upright=True)
    return [
        replace(style, text=word.text, rect=_upright_rect(word.left, word.right, span["origin"][1], style.size))
        for word in right_to_left_words(glyphs, style.size)
    ]


def _upright_rect(left: float, right: float, baseline: float, size: float) -> Rect:
    return left, baseline - ASCENT * size, right, baseline + DESCENT * size


def _style(span: Span, upright: bool) -> Token:
    """A token with the span's looks and no text."""
    bold, kind = _font_traits(span["font"])
    size, (left, _, right, _) = span["size"], span["bbox"]
    pitch = (right - left) / max(len(span["chars"]), 1)
    if upright and span["font"].startswith("Type3") and pitch and not 0.2 * size < pitch < 1.2 * size:
        size = 2 * pitch  # A Type 3 font chooses its own unit, so its nominal size can be anything.
    bold = bold or bool(span["flags"] & pymupdf.TEXT_FONT_BOLD or span["char_flags"] & mupdf.FZ_STEXT_BOLD)
    italic = bool(span["flags"] & pymupdf.TEXT_FONT_ITALIC)
    font = span["font"].encode(errors="replace").decode()
    return Token("", span["bbox"], round(size, 2), bold, 1.0, italic, font, span["color"], kind)


@lru_cache(maxsize=1024)
def _font_traits(name: str) -> tuple[bool, TokenKind]:
    return bool(_BOLD.search(name)), "math" if _MATH.search(name) else "code" if _CODE.search(name) else "text"


def _glued(first: Token, second: Token) -> Token:
    style = max(first, second, key=lambda token: (sum(map(str.isalpha, token.text)), token.size))
    rect = min(first.rect[0], second.rect[0]), style.rect[1], max(first.rect[2], second.rect[2]), style.rect[3]
    if first.size == second.size:
        rect = union((first.rect, second.rect))
    kind = "math" if "math" in (first.kind, second.kind) else style.kind
    return replace(style, text=first.text + second.text, rect=rect, kind=kind)


def _unseen(tokens: Sequence[Token], seen: set[tuple[str, int, int]]) -> Iterator[Token]:
    """Clean words, less those printed again in nearly the same place to fake bold or a shadow."""
    for token in tokens:
        if not (token.text.isascii() and token.text.isprintable()):
            token = replace(token, text=unicodedata.normalize("NFC", clean(token.text)))
        if not token.text or token.size <= 0:
            continue
        step = min(0.12 * token.size, max((token.rect[2] - token.rect[0]) / 3, 0.01))
        x, y = int(token.rect[0] / step), int(token.rect[1] / step)
        if not any((token.text, x + dx, y + dy) in seen for dx in (0, -1, 1) for dy in (0, -1, 1)):
            seen.add((token.text, x, y))
            yield token
