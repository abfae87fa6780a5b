"""Letter-spaced words, in which MuPDF sees a space after every letter."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from pipelines.documents.pdf.spans import LEVEL, Char, Line, Span, glyphs_of, respell, size_of
from pipelines.documents.pdf.words import font_traits

APART_EM = 0.05  # Kerning parts letters by less.
WORD_GAP_EM = 0.13  # Beyond the gap between letters.
SURE_EM = 0.5  # With wider gaps, or with typed spaces, the letters may be options or the heads of columns.
WIDEST_EM = 1.3
LEAST_LETTERS, LEAST_UNSURE_LETTERS = 4, 5

_SPACED = re.compile(r" \w \w ")
_VOWEL = re.compile(r"(?i)[aeiouy]|[^\x00-\x7f]")
_UNSPEAKABLE = re.compile(r"(?i)[b-df-hj-np-tv-xz]{5}|(.)\1\1")


class _Letter(NamedTuple):
    span: Span
    char: Char
    gap_em: float  # Before it.
    spaces: list[Char]  # In that gap.


def join_spaced(lines: Sequence[Line]) -> list[Line]:
    """Returns the lines, with those made one that were each a letter of the same word."""
    lines = list(_with_loose_letters_joined(lines))
    for line in lines:
        spans = line["spans"]
        text = spans[0]["text"] if len(spans) == 1 else "".join(span["text"] for span in spans)
        if _SPACED.search(text) and line["dir"][0] > LEVEL and not line["wmode"]:
            _close_up(line)
    return list(lines)


def _close_up(line: Line) -> None:
    stretches = list(_stretches(_letters(line)))
    sure = [median(letter.gap_em for letter in one[1:]) for one in stretches if _is_spaced_word(one)]
    gone: set[int] = set()
    for stretch in stretches if sure else ():
        usual = min(sure, key=lambda gap: abs(gap - stretch[1].gap_em))
        # A short word or a year is closed up along with a longer word that has the same spacing.
        if _is_spaced_word(stretch) or min(abs(letter.gap_em - usual) for letter in stretch[1:]) < APART_EM:
            typed = _is_typed(stretch)
            for letter in stretch[1:]:
                if letter.gap_em < usual + WORD_GAP_EM and (typed or all(c["synthetic"] for c in letter.spaces)):
                    gone.update(map(id, letter.spaces))
    for span in line["spans"] if gone else ():
        span["chars"] = [char for char in span["chars"] if id(char) not in gone]
        span["spaced"] = True
        respell(span)
    line["spans"] = [span for span in line["spans"] if span["chars"]]


def _letters(line: Line) -> list[_Letter]:
    letters: list[_Letter] = []
    spaces: list[Char] = []
    for span, char in glyphs_of(line):
        if char["c"].isspace():
            spaces.append(char)
        elif span["size"] > 0:
            gap = (char["bbox"][0] - letters[-1].char["bbox"][2]) / size_of(span) if letters else WIDEST_EM
            letters.append(_Letter(span, char, gap, spaces))
            spaces = []
    return letters


def _stretches(letters: Sequence[_Letter]) -> Iterator[list[_Letter]]:
    """Of letters that touch neither neighbour, though a stop may follow the last."""
    touched = [after.gap_em < APART_EM and after.char["c"].isalnum() for after in letters[1:]] + [False]
    alone = (letter.gap_em >= APART_EM and not touches for letter, touches in zip(letters, touched, strict=True))
    for is_alone, group in groupby(zip(letters, alone, strict=True), key=lambda pair: pair[1]):
        if is_alone and len(stretch := [letter for letter, _ in group]) > 1:
            yield stretch


def _is_typed(stretch: Sequence[_Letter]) -> bool:
    typed = sum(any(not space["synthetic"] for space in letter.spaces) for letter in stretch[1:])
    return typed > 0.7 * (len(stretch) - 1)


def _is_spaced_word(stretch: Sequence[_Letter]) -> bool:
    text = "".join(letter.char["c"] for letter in stretch)
    cased = [char for char in text if char.isupper() or char.islower()]
    if len(cased) < max(LEAST_LETTERS, 0.5 * len(text)) or any(sign in text for sign in "=+<>|"):
        return False
    if any(font_traits(letter.span["font"])[1] == "math" for letter in stretch):
        return False
    if not _is_typed(stretch) and median(letter.gap_em for letter in stretch[1:]) <= SURE_EM:
        return True
    return _is_word("".join(cased))


def _is_word(letters: str) -> bool:
    in_order = all(ord(after) - ord(before) in (0, 1) for before, after in pairwise(letters))
    varied = len(letters) >= LEAST_UNSURE_LETTERS and len(set(letters)) > 3 and not in_order
    return varied and 4 * len(_VOWEL.findall(letters)) > len(letters) and not _UNSPEAKABLE.search(letters)


def _with_loose_letters_joined(lines: Sequence[Line]) -> Iterator[Line]:
    """MuPDF starts a new line at a gap of 0.8 em."""
    row: list[Line] = []
    for line in lines:
        if row and not (_is_letter(line) and _follows(row[-1], line)):
            yield from _as_one(row)
            row = []
        if _is_letter(line):
            row.append(line)
        else:
            yield line
    yield from _as_one(row)


def _is_letter(line: Line) -> bool:
    spans = line["spans"]
    return (
        len(spans[0]["text"]) <= 2
        and len(spans) == 1
        and len(letter := spans[0]["text"].strip()) == 1
        and letter.isalpha()
    )


def _follows(before: Line, line: Line) -> bool:
    first, second = before["spans"][0], line["spans"][0]
    level = abs(first["origin"][1] - second["origin"][1]) < 0.1 * first["size"]
    return bool(level and 0 < second["bbox"][0] - first["bbox"][2] < WIDEST_EM * first["size"])


def _as_one(row: Sequence[Line]) -> Sequence[Line]:
    spans = [line["spans"][0] for line in row]
    if len(row) < LEAST_UNSURE_LETTERS or not _is_word("".join(span["text"].strip() for span in spans)):
        return row
    return [{**row[0], "spans": spans}]
