"""Glyphs whose ink is not that of the character which their font says they are."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipelines.documents.pdf.glyphs import UNMAPPED
from pipelines.documents.pdf.spans import LEVEL, Char, Line, Span, has_true_size, is_painted, respell
from pipelines.layout.marks import as_script

# In ems, and heights above the baseline.
AFLOAT = 0.09  # Every figure and letter comes down at least this far.
DASH_THICKNESS, DASH_HEIGHT, DASH_WIDTH = 0.14, (0.15, 0.45), 0.28
SUPERIOR_FOOT, SUPERIOR_HEIGHT = 0.2, 0.27
SIGN_WIDTH = 0.76  # A figure is narrower, unless it is taller too.
LETTER_HEIGHT = 0.38
LIGATURE_WIDTH, LIGATURE_HEIGHT = 0.45, 0.55
OTHER_GLYPH = 0.04  # Two glyphs that differ by this much are not the same one.
SECOND_LETTER = 0.15
BRACKET_HEIGHT = 0.85
LEAST_TEXT = 200  # Characters, for a pair of letters to be missed.
LEAST_WORDS = 3  # That hold the same odd character, for it to be no name such as McAdam.

LATIN_END = "\u0250"  # Other scripts have letters that are flat.

_DIGIT = re.compile(r"[0-9]")
_DIGITS = frozenset("0123456789")
_BEFORE_NUMBER = re.compile(r"(?<![^\s(\[=$£€])[^\d$-](?=[ $£€]?\.?\d)")
# No word has a capital, a figure or a sign between small letters, nor a sign or a figure before them.
_WITHIN_WORD = re.compile(r"[^a-z\s/](?:(?<=[a-z].)[^a-z\s]?(?=[a-z])|(?<![A-Z])(?<!\S.)(?=[a-z]{2}))")
_PUNCTUATION_ONLY = re.compile(r"[!-/:-@\[-`{-~ ]{8,}")
_ADDRESS = re.compile(r"@[\w-]+\.\w|://|www\.")
_NAMES_OF_TI, _NAMES_OF_FI = re.compile(r"[a-z ](?=[a-z])"), re.compile(r"f(?=[a-z])|(?<=[a-z]) (?=[a-z])")
_SIGNS = re.compile(r" ?[¼þðÞ½=]+ ?")
_TALL_SIGNS = {"ð": "(", "Þ": ")", "½": "[", "=": "/"}
_SMALL_MARKS = ".,'`\"-_~^"
_NARROW_MARKS = "()[]{}!|:;\"`'’.,-"
_JOINING_SIGNS = "@&%+=*#<>\\×$?"  # As in code, addresses and R&d.
_ODD_LETTERS = "ƟƩƫŌƞƪƨƬƭ"  # The numbers of the ligatures in Calibri, taken for code points.
_FLAT_BY_NATURE = "~·•∙⋅¬…_=→←∼¯"
_PICTURE_FONT = re.compile(r"(?i)dings|dingbat|awesome|(?<!maths)symbol|icon|cmex|[tp]xex|mtex|extension|barcode")


def mark_misnamed(lines: Sequence[Line]) -> None:
    """Renames a sign or a raised figure whose ink leaves no doubt. Sets `suspect` on other such glyphs."""
    spans = [span for line in lines if line["dir"][0] > LEVEL and not line["wmode"] for span in line["spans"]]
    odd: defaultdict[tuple[str, str], list[tuple[Span, int]]] = defaultdict(list)
    for span in spans:
        text = span["text"]
        if _DIGIT.search(text):
            _check_figures(span)
        elif _PUNCTUATION_ONLY.fullmatch(text):
            _check_punctuation(span)
        elif len(text) <= 3 and _SIGNS.fullmatch(text):
            _rename_signs(span)
        elif len(text) <= 3 and len(sign := text.strip()) == 1 and sign < LATIN_END and sign not in "$%()":
            _check_figures(span)
        for match in _WITHIN_WORD.finditer(text):
            odd[span["font"], text[match.start()]].append((span, match.start()))
    for (_, letter), places in odd.items():
        for span, char in _ligatures(letter, places, spans) if _is_measurable(places[0][0]) else ():
            span["suspect"] = char["suspect"] = True
    for span, char in _halved_ligatures(spans):
        span["suspect"] = char["suspect"] = True


def _is_measurable(span: Span) -> bool:
    return is_painted(span) and has_true_size(span) and not _PICTURE_FONT.search(span["font"])


def _shape(span: Span, char: Char) -> tuple[float, float, float]:
    """Its advance, and the foot and the head of its ink."""
    (left, top, right, bottom), baseline, em = char["bbox"], char["origin"][1], span["size"]
    return (right - left) / em, (baseline - bottom) / em, (baseline - top) / em


def _check_figures(span: Span) -> None:
    chars, text, afloat = span["chars"], span["text"], AFLOAT * span["size"]
    found = [char for char in chars if char["c"] in _DIGITS and char["origin"][1] - char["bbox"][3] > afloat]
    if not text[0].isdecimal() or " " in text:
        found += [chars[match.start()] for match in _BEFORE_NUMBER.finditer(text)]
    if len(text.strip()) == 1:  # A sign from a font of its own.
        found += [char for char in chars if not char["c"].isspace()]
    found = [char for char in found if not char["synthetic"]]
    if not found or not _is_measurable(span):
        return
    for char in found:
        letter, (width, foot, head) = char["c"], _shape(span, char)
        flat = 0 < head - foot < DASH_THICKNESS and DASH_HEIGHT[0] < foot < DASH_HEIGHT[1] and width > DASH_WIDTH
        if (
            flat
            and (letter < LATIN_END or UNMAPPED.match(letter))
            and letter not in _FLAT_BY_NATURE
            and unicodedata.category(letter) != "Pd"
        ):
            char["c"] = "−"
        elif letter in _DIGITS and foot > SUPERIOR_FOOT and head - foot > SUPERIOR_HEIGHT:
            char["c"] = as_script(letter, "raised")
        elif (
            letter in _DIGITS
            and head > foot
            and (foot > AFLOAT or max(SIGN_WIDTH, 1.15 * (head - foot)) < width < 0.95)
        ):
            span["suspect"] = char["suspect"] = True
    respell(span)


def _check_punctuation(span: Span) -> None:
    for char in span["chars"] if _is_measurable(span) else ():
        _, foot, head = _shape(span, char)
        if char["c"] in _SMALL_MARKS and head - foot > LETTER_HEIGHT and foot < AFLOAT < LETTER_HEIGHT < head:
            span["suspect"] = char["suspect"] = True


def _ligatures(letter: str, places: Sequence[tuple[Span, int]], spans: Sequence[Span]) -> list[tuple[Span, Char]]:
    """Every use of a glyph that stands within words, if it has the shape of a ligature and not that of its name."""
    wide = [(span, position) for span, position in places if _is_like_ligature(span, span["chars"][position])]
    if not wide or (letter.isalpha() and not letter.isascii() and letter not in _ODD_LETTERS):
        return []
    first, position = wide[0]
    width = _shape(first, first["chars"][position])[0]
    own = [span for span in spans if span["font"] == first["font"]]
    uses = [(span, char) for span in own if letter in span["text"] for char in span["chars"] if char["c"] == letter]
    alike = [(span, char) for span, char in uses if abs(_shape(span, char)[0] - width) < OTHER_GLYPH / 2]
    if UNMAPPED.match(letter) or letter in _ODD_LETTERS or (letter in _NARROW_MARKS and not _is_fixed_width(first)):
        return alike
    contexts = (span["text"][max(n - 1, 0) : n + 3] for span, n in wide if not _ADDRESS.search(span["text"]))
    inner = {context for context in contexts if context[0].islower()}
    has_namesake = len(alike) < len(uses)
    if not letter.isalnum():
        return alike if inner and (has_namesake or letter not in _JOINING_SIGNS) else []
    # A ligature takes the place of its letters, so text that has them too does not use one.
    text = " ".join(span["text"] for span in own)
    if "ti" in text and "fi" in text:
        return []
    if has_namesake:
        return alike if len(inner) >= (2 if letter.isalpha() else 1) else []
    return alike if len(inner) >= LEAST_WORDS and len(text) > LEAST_TEXT else []


def _is_like_ligature(span: Span, char: Char) -> bool:
    width, foot, head = _shape(span, char)
    return width > LIGATURE_WIDTH and head > LIGATURE_HEIGHT and abs(foot) < AFLOAT / 2


def _halved_ligatures(spans: Sequence[Span]) -> Iterator[tuple[Span, Char]]:
    """Those that are named by one of their letters, or as a space. Text that lacks a common pair may have them."""
    text = " ".join([span["text"] for span in spans])
    names = _NAMES_OF_TI if "ti" not in text else _NAMES_OF_FI if "fi" not in text else None
    if not names or len(text) < LEAST_TEXT:
        return
    # Each size apart, since a browser's small capitals are shrunken capitals under the names of small letters.
    uses: defaultdict[tuple[str, int, str], list[tuple[float, Span, Char]]] = defaultdict(list)
    for span in spans:
        chars = span["chars"]
        for match in names.finditer(span["text"]):
            char, after = chars[match.start()], chars[match.end()]
            (left, top, right, bottom), step = char["bbox"], after["origin"][0] - char["origin"][0]
            # The further letters of a ligature that is named in full have no width.
            if top < bottom and not char["synthetic"] and span["size"] > 0 and after["bbox"][2] > after["bbox"][0]:
                width = min(right - left, step) / span["size"]
                uses[span["font"], round(10 * span["size"]), match[0]].append((width, span, char))
    for (_, _, letter), found in uses.items():
        usual = min(width for width, _, _ in found) if letter.strip() else 0
        for width, span, char in found:
            if width > usual + SECOND_LETTER and _is_like_ligature(span, char) and _is_measurable(span):
                char["c"] = letter.strip() or "\ufffd"
                respell(span)
                yield span, char


def _rename_signs(span: Span) -> None:
    """Journals' fonts of signs are often taken for Latin-1, and TeX's italic one for ASCII."""
    for char in span["chars"] if _is_measurable(span) else ():
        width, foot, head = _shape(span, char)
        letter, tall = char["c"], head - foot > BRACKET_HEIGHT
        if letter == "¼" and foot > AFLOAT:
            char["c"] = "="
        elif letter == "þ" and width > SIGN_WIDTH:
            char["c"] = "+"
        elif letter in "ðÞ½=" and tall and (width < LIGATURE_WIDTH or letter == "="):
            char["c"] = _TALL_SIGNS[letter]
    respell(span)


def _is_fixed_width(span: Span) -> bool:
    widths = [char["bbox"][2] - char["bbox"][0] for char in span["chars"] if not char["c"].isspace()]
    return bool(widths) and max(widths) - min(widths) < OTHER_GLYPH * span["size"]
