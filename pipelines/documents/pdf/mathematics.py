"""Finds a page's formulas among its glyphs, and puts a word of LaTeX in the place of each."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from statistics import median_high
from typing import NamedTuple

from pymupdf import TEXT_FONT_BOLD, TEXT_FONT_ITALIC, mupdf

from pipelines.documents.pdf.glyphs import UNMAPPED, from_symbol_font
from pipelines.documents.pdf.images import Placement
from pipelines.documents.pdf.spans import (
    ASCENT,
    DESCENT,
    LEVEL,
    Char,
    Line,
    Path,
    Span,
    blank,
    has_true_size,
    is_painted,
    respell,
)
from pipelines.layout.atoms import AXIS_EM, Atom, AtomKind
from pipelines.layout.formulas import find_formulas
from pipelines.layout.geometry import union
from pipelines.layout.latex import FUNCTIONS, spelled, spelled_word
from pipelines.layout.sheet import Rect, Token

NEAR_EM = 2.6  # From the baseline of a formula to that of its limits or its denominator.
BAR_PT = 1.6
LONGEST_BAR_EM = 30
SHORT_BAR_PT = 2.0, 14.0  # That of a fraction of figures, which has no other sign of mathematics.
TALL_EM = 1.15
MOST_GLYPHS, MOST_BARS = 6000, 300  # With more, the page is a chart or a table.

_MATH_FONT = re.compile(
    r"(?i)math|cm(?:mi|sy|ex|bsy)|ms[ab]m|mt(?:mi|sy|ex)|[tp]x(?:mi|sy|ex)|euclid|mtextra|rsfs|eufm"
)
_ITALIC_FONT = re.compile(r"(?i)cmmi|mtmi|[tp]xmi|ital")
_EXTENSION_FONT = re.compile(r"(?i)cmex|[tp]xex|mtex(?!tra)|mathextension")
_SIGN = re.compile("[=≠≈≡≤≥∝∈⊂∑∏∫∮√∂∇\uf03d\uf0e5\uf0f2\U0001d400-\U0001d7ff]")
_PIECE = re.compile("[\u239b-\u23b3\uf8e5-\uf8fe]")  # Of a bracket that is built up.
_UNIT = re.compile(r"[A-Za-zÀ-ɏЀ-ӿ]{2,}|[^\s\u200b\u2061-\u2064]")
_SHORT_WORDS = frozenset(re.findall(r"\w+", "a an as at be by do if in is it no of on or so to up we"))
_ACCENTS = {"ˆ": "hat", "\u0302": "hat", "˜": "tilde", "\u0303": "tilde", "¯": "bar", "\u0304": "bar", "˙": "dot"}
_ACCENTS |= {"\u0307": "dot", "\u20d7": "vec"}
_BRACKETS = "()[]{}|"
_OPERATORS, _WITH_LIMITS = "∑∏∫∬∮⋃⋂", ("lim", "max", "min", "sup", "inf")
# TeX's font of large signs seldom says what they are, but they have always had these codes.
_EXTENSION = dict(enumerate("()[]⌊⌋⌈⌉{}⟨⟩\ufffd\ufffd/\\()()[]⌊⌋⌈⌉{}⟨⟩/\\()[]⌊⌋⌈⌉{}⟨⟩"))
_EXTENSION |= dict(zip(b"HIPQRSTXYZ[\\hinopqrs", "∮∮∑∏∫⋃⋂∑∏∫⋃⋂[]{}√√√√", strict=True))


class Mathematics(NamedTuple):
    tokens: list[Token]
    bars: set[Rect]  # The paths that are part of them.
    unwritten: int


def take_formulas(lines: Sequence[Line], bars: Sequence[Rect]) -> Mathematics:
    """The glyphs of those that it returns become spaces."""
    level = [line for line in lines if line["dir"][0] > LEVEL and not line["wmode"]]
    heights = sorted(_heights_of_interest(level, bars))
    near = [line for line in level if _is_near(line, heights)] if heights else []
    spans = [span for line in near for span in line["spans"] if is_painted(span) and has_true_size(span)]
    if not spans or not _has_depth(near, bars, heights):
        return Mathematics([], set(), 0)
    signed = [span for span in spans if "=" in span["text"]] or spans
    em = median_high([span["size"] for span in signed for _ in span["text"][::4]])
    glyphs: list[tuple[Span, Char]] = []
    atoms = [atom for span in spans for atom in _atoms(span, em, glyphs)]
    bars = [bar for bar in bars if bar[2] - bar[0] < LONGEST_BAR_EM * em and _within(bar[1], NEAR_EM * em, heights)]
    if len(atoms) > MOST_GLYPHS:
        return Mathematics([], set(), int(any(_is_math_font(span["font"]) for span in spans)))
    found = find_formulas(atoms, bars if len(bars) <= MOST_BARS else [])
    tokens = [_token(formula, glyphs[formula.glyphs[0]][0]) for formula in found.written]
    for formula in found.written:
        for number in formula.glyphs:
            blank(glyphs[number][1])
    for span in spans if tokens else ():
        respell(span)
    return Mathematics(tokens, set(found.bars), found.unwritten)


def bars_among(paths: Sequence[Path], images: Sequence[Placement]) -> list[Rect]:
    """A stroke's bounds are padded, and dvips draws a rule as an image."""
    shapes = [(path["bbox"], 2 * BAR_PT if path["stroked"] else BAR_PT) for path in paths if path["isrect"]]
    shapes += [(image.rect, BAR_PT) for image in images]
    return [rect for rect, thickest in shapes if rect[3] - rect[1] <= thickest < rect[2] - rect[0]]


def _heights_of_interest(lines: Sequence[Line], bars: Sequence[Rect]) -> Iterator[float]:
    """Where mathematics may stand."""
    small: list[Rect] = []
    for line in lines:
        for span in line["spans"]:
            text = span["text"]
            if _is_math_font(span["font"]) or (("=" in text or not text.isascii()) and _SIGN.search(text)):
                yield span["chars"][-1]["origin"][1]
            elif len(text) <= 3 and bars and text.strip().isdecimal():
                small.append(span["bbox"])
    short = [bar for bar in bars if SHORT_BAR_PT[0] < bar[2] - bar[0] < SHORT_BAR_PT[1]] if small else []
    for left, top, right, _ in short if len(short) <= MOST_BARS else ():
        if any(
            0 < rect[1] - top < SHORT_BAR_PT[1] / 3 and left - 1 < rect[0] and rect[2] < right + 1 for rect in small
        ):
            yield top


def _is_near(line: Line, heights: Sequence[float]) -> bool:
    span = line["spans"][0]
    return _within(span["origin"][1], NEAR_EM * max(span["size"], 10), heights)


def _within(y: float, reach: float, heights: Sequence[float]) -> bool:
    position = bisect_left(heights, y - reach)
    return position < len(heights) and heights[position] <= y + reach


def _has_depth(lines: Sequence[Line], bars: Sequence[Rect], heights: Sequence[float]) -> bool:
    """Whether anything there is off the line. `n = 45` needs no closer look."""
    spans = [span for line in lines for span in line["spans"]]
    sizes = [span["size"] for span in spans]
    if min(sizes) < 0.9 * max(sizes) or any(span["bbox"][3] - span["bbox"][1] > 1.5 * span["size"] for span in spans):
        return True
    return any(_within(bar[1], max(sizes), heights) for bar in bars)


def _atoms(span: Span, em: float, glyphs: list[tuple[Span, Char]]) -> Iterator[Atom]:
    """Numbers each glyph by its place in `glyphs`, to which it adds them."""
    chars, size, math_font = span["chars"], span["size"], _is_math_font(span["font"])
    italic = bool(span["flags"] & TEXT_FONT_ITALIC or _ITALIC_FONT.search(span["font"]))
    bold = bool(span["flags"] & TEXT_FONT_BOLD) and len(span["text"].strip()) == 1
    first = len(glyphs)
    glyphs += [(span, char) for char in chars]
    for match in _UNIT.finditer(_meant(span)):
        text, start, end = match[0], match.start(), match.end()
        is_product = italic and text not in FUNCTIONS and len(text) <= (5 if math_font else 3 if size < 0.9 * em else 2)
        is_prose = text in _SHORT_WORDS and not math_font and len(span["text"].strip()) > len(text) + 2
        if (len(text) > 1 and not is_product) or is_prose:
            left, top, _, bottom = union(char["bbox"] for char in chars[start:end])
            rect = left, top, chars[end - 1]["bbox"][2], bottom
            kind: AtomKind = "operator" if text in _WITH_LIMITS else "sign" if text in FUNCTIONS else "word"
            numbers = tuple(range(first + start, first + end))
            yield Atom(spelled_word(text), rect, chars[start]["origin"][1], size, kind, numbers)
            continue
        for position, letter in enumerate(text, start):
            atom = _atom(letter, chars[position], size, em, italic or math_font)
            if bold and letter.isascii() and letter.isalpha():
                atom.latex, atom.kind = f"\\mathbf{{{letter}}}", "variable"
            atom.glyphs, atom.mathematical = (first + position,), math_font or bool(_SIGN.match(letter))
            yield atom


def _atom(letter: str, char: Char, size: float, em: float, italic: bool) -> Atom:
    rect, baseline = char["bbox"], char["origin"][1]
    kind: AtomKind = "sign"
    if letter in _ACCENTS:
        return Atom(f"\\{_ACCENTS[letter]}", rect, baseline, size, "accent")
    enlarged = size > 1.2 * em and (letter in _OPERATORS or letter in _BRACKETS)  # By their font's size.
    if enlarged or letter in _OPERATORS or rect[3] - rect[1] > TALL_EM * size:
        size = em if enlarged else size
        baseline = (rect[1] + rect[3]) / 2 + AXIS_EM * size
        kind = "operator" if letter in _OPERATORS else "sign"
    elif letter.isdecimal():
        kind = "digit"
    elif letter.isalpha() and (italic or letter >= "Α"):
        kind = "variable"
    unknown = bool(UNMAPPED.match(letter) or _PIECE.match(letter))
    return Atom(spelled(letter), rect, baseline, size, kind, unknown=unknown)


def _meant(span: Span) -> str:
    """A character for each glyph."""
    guessed = span["char_flags"] & mupdf.FZ_STEXT_UNICODE_IS_CID
    if _EXTENSION_FONT.search(span["font"]):
        return "".join(" " if char["synthetic"] else _large_sign(char["c"], guessed) for char in span["chars"])
    if guessed and _is_math_font(span["font"]):
        return "".join(" " if char["synthetic"] else "\ufffd" for char in span["chars"])
    return from_symbol_font(span["text"], span["font"])


def _large_sign(name: str, guessed: bool) -> str:
    is_named = not guessed and (name in _BRACKETS or not name.isascii())
    return name if is_named else _EXTENSION.get(ord(name), "\ufffd")


def _token(formula: Atom, span: Span) -> Token:
    left, _, right, _ = formula.rect
    line = left, formula.baseline - ASCENT * formula.size, right, formula.baseline + DESCENT * formula.size
    font = span["font"].encode(errors="replace").decode()
    rect = union((line, formula.rect))
    return Token(f"\\({formula.latex}\\)", rect, round(formula.size, 2), font=font, colour=span["color"], kind="math")


@lru_cache(maxsize=1024)
def _is_math_font(name: str) -> bool:
    return bool(_MATH_FONT.search(name))
