"""Turning what fonts call their glyphs into the characters that a reader sees."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.layout.writing import RIGHT_TO_LEFT, logical_order

UNMAPPED = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ud800-\uf8ff\ufffd-\uffff\U000f0000-\U0010ffff]")
WORD_GAP_EM = 0.17

# Symbol fonts put their glyphs at U+F000 plus the code that the font has always had.
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_SYMBOL = {
    **dict(zip("abcdefghijklmnopqrstuvwxyz", "αβχδεφγηιϕκλμνοπθρστυϖωξψζ", strict=True)),
    **dict(zip("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True)),
    **dict(zip("\xa3\xa5\xac\xae\xb0\xb1\xb3\xb4\xb6\xb7\xb8\xb9\xbb\xd6\xe5\xf2", "≤∞←→°±≥×∂•÷≠≈√∑∫", strict=True)),
    **{char: char for char in " !#%&()+,-./0123456789:;<=>?[]{|}"},
}
_DINGBATS = dict(zip(" \x6f\x70\x71\xa8\x78\xfd\xfe\xfb\xfc\xe0\xe8", " ☐☐☐☐☒☒☒✗✓→→", strict=True))
_DINGBAT_FONT = re.compile(r"(?i)dings|dingbat|awesome")

_ACCENTS = dict(zip("´¨ˆ˜ˇ˘˙˚¯˝", "\u0301\u0308\u0302\u0303\u030c\u0306\u0307\u030a\u0304\u030b", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fdf]")
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]|\xad(?!$)")
_MIRRORED = str.maketrans("()[]{}", ")(][}{")
_LAM, _ALEFS = "ل", "اأإآ"


@dataclass
class Glyph:
    text: str
    left: float
    right: float


def from_symbol_font(text: str, font: str) -> str:
    """As long as `text`. A lone private character is taken for a bullet; a word of them stays unmapped."""
    if not _PRIVATE.search(text):
        return text
    if "symbol" in font.lower():
        return _PRIVATE.sub(lambda match: _SYMBOL.get(chr(ord(match[0]) & 0xFF), "•"), text)
    if _DINGBAT_FONT.search(font) or len(text.strip()) == 1:
        return _PRIVATE.sub(lambda match: _DINGBATS.get(chr(ord(match[0]) & 0xFF), "•"), text)
    return text


def clean(word: str) -> str:
    word = _INVISIBLE.sub("", UNMAPPED.sub("\ufffd", word)).replace("\xad", "-")
    word = _PRESENTATION_FORM.sub(lambda match: unicodedata.normalize("NFKC", match[0]), word)
    return _LOOSE_ACCENT.sub(_accented, word)


def _accented(match: re.Match[str]) -> str:
    """TeX draws an accent and then its letter. `it´s` is an apostrophe, though, and not an ś."""
    if match[0] in ("´s", "´t"):
        return match[0]
    letter = unicodedata.normalize("NFC", match[2].replace("ı", "i") + _ACCENTS[match[1]])
    return letter if len(letter) == 1 else match[0]


def right_to_left_words(glyphs: Sequence[Glyph], size: float) -> list[Glyph]:
    """The words of a line in reading order, from where the glyphs stand: producers write them in any order."""
    words: list[list[Glyph]] = [[]]
    for glyph in sorted(_clusters(glyphs, size), key=lambda glyph: glyph.left + glyph.right):
        if words[-1] and (glyph.text.isspace() or glyph.left - words[-1][-1].right > WORD_GAP_EM * size):
            words.append([])
        if not glyph.text.isspace():
            words[-1].append(glyph)
    spelled = [Glyph(_spell(word), word[0].left, word[-1].right) for word in words if word]
    return logical_order(spelled, lambda word: word.text)


def _clusters(glyphs: Sequence[Glyph], size: float) -> list[Glyph]:
    """Give each vowel mark, and each further letter of a ligature, to the glyph that carries it."""

    def is_carried(glyph: Glyph) -> bool:
        return glyph.right - glyph.left < 0.01 * size or unicodedata.combining(glyph.text) > 0

    bases = {index: Glyph(g.text, g.left, g.right) for index, g in enumerate(glyphs) if not is_carried(g)}
    letters = [index for index, base in bases.items() if not base.text.isspace()]
    for index, glyph in enumerate(glyphs):
        if index in bases or glyph.text.isspace() or not letters:
            continue
        if unicodedata.combining(glyph.text):
            x = (glyph.left + glyph.right) / 2 + 0.05 * size
            bases[min(letters, key=lambda i: max(bases[i].left - x, x - bases[i].right))].text += glyph.text
            continue
        # MuPDF puts a ligature's further letters at its right edge, and reverses them along with the line.
        owner = min(letters, key=lambda i: abs(bases[i].right - glyph.left))
        text = bases[owner].text
        text = text[0] + glyph.text + text[1:] if index < owner else text + glyph.text
        bases[owner].text = text[::-1] if len(text) == 2 and text[0] in _ALEFS and text[1] == _LAM else text
    return list(bases.values())


def _spell(visual: Sequence[Glyph]) -> str:
    text = "".join(glyph.text for glyph in visual)
    if not RIGHT_TO_LEFT.search(text):
        # Punctuation that follows a Latin word or a number in a right-to-left line stands at its left.
        return text[1:] + text[0] if len(text) > 1 and text[0] in ".,:;،؛؟" and not text[1].isdigit() else text
    units: list[str] = []
    for glyph in visual:
        inner = bool(units) and units[-1][-1].isalnum() and not RIGHT_TO_LEFT.search(units[-1])
        within_number = len(units) > 1 and units[-1] in ".,:/" and units[-2][-1].isdigit() and glyph.text.isdigit()
        if within_number:
            units[-2:] = ["".join(units[-2:]) + glyph.text]
        elif inner and glyph.text.isalnum() and not RIGHT_TO_LEFT.search(glyph.text):
            units[-1] += glyph.text
        else:
            units.append(glyph.text)
    text = "".join(reversed(units))
    # Some producers name a bracket by its shape, and others by its meaning.
    return text.translate(_MIRRORED) if text[0] in ")]}" or text.rstrip(".,:;،")[-1:] in ("(", "[", "{") else text
