"""Raised figures, told from the ink. Recognisers run them into the number before: 1887¹² comes out as 188712."""

import statistics

from pipelines.layout.marks import as_script
from pipelines.readers.ocr.recognition.glyphs import SMALL, Glyph, LineInk
from pipelines.readers.ocr.recognition.transcript import Transcript

CLOSING = ".,;:)]"
_TALL_CLOSING = ";:)]"  # These count as glyphs.

# In heights of a figure.
_RAISED = 0.3
_NEAR = 6


def with_superscripts(line: Transcript, ink: LineInk) -> Transcript:
    words = list(line.words)
    for index, word in enumerate(words):
        body = word.text.rstrip(CLOSING)
        closing = word.text[len(body) :]
        own = ink.between(*line.extent(index, index))
        own = own[: len(own) - sum(sign in _TALL_CLOSING for sign in closing)]
        if own and any(map(str.isdecimal, body)):
            words[index] = word.respelled(_raise(body, _raised(own, ink)) + closing)
    return line.with_words(words)


def _raised(own: list[Glyph], ink: LineInk) -> list[bool]:
    near = [
        one for one in ink.glyphs if abs(one.left - own[0].left) < _NEAR * ink.figure and one.height > ink.figure / 2
    ]
    baseline = statistics.median(glyph.bottom for glyph in near or own)
    return [one.height <= SMALL[1] * ink.figure and one.bottom <= baseline - _RAISED * ink.figure for one in own]


def _raise(text: str, raised: list[bool]) -> str:
    """`raised` is for each glyph. Only figures at the word's start and end are changed."""
    if all(raised):
        return text
    lead, trail = raised.index(False), raised[::-1].index(False)
    if 0 < trail < len(text) and text[-trail:].isnumeric():
        text = text[:-trail] + as_script(text[-trail:], "raised")
    if lead and text[:lead].isnumeric() and text[lead : lead + 1].isalpha():
        text = as_script(text[:lead], "raised") + text[lead:]
    return text
