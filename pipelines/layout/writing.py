"""What differs between writing systems: direction, spaces between words, and words broken at a line's end."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from pipelines.layout.hyphens import is_break
from pipelines.layout.sheet import Token

T = TypeVar("T")

RIGHT_TO_LEFT = re.compile("[\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
UNSPACED = re.compile("[\u0e00-\u0eff\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uff65]")
HYPHENS = ("-", "\u2010", "¬", "⸗")
CONJUNCTIONS = ("and ", "und ", "oder ")
UNSPACED_GAP_EM = 0.5  # Ideographs further apart than this are set apart on purpose.


def is_right_to_left(text: str) -> bool:
    """A third of the letters is enough: such text often quotes Latin names, and the reverse is rare."""
    return not text.isascii() and 3 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))


def logical_order(visual: Sequence[T], text_of: Callable[[T], str]) -> list[T]:
    """Things that stand from left to right, in the order in which they are read."""
    texts = [text_of(thing) for thing in visual]
    backwards = is_right_to_left("".join(texts))
    directions = [_direction(text) for text in texts]
    # Each stretch that runs against the line, with the neutral things inside it, is turned round.
    against, along = ("L", "R") if backwards else ("R", "L")
    ordered, start = list(visual), 0
    while start < len(ordered):
        end = start
        if directions[start] == against:
            for index in range(start, len(ordered)):
                if directions[index] == along:
                    break
                if directions[index] == against or (backwards and directions[index] == "N"):
                    end = index
            ordered[start : end + 1] = reversed(ordered[start : end + 1])
        start = end + 1
    return ordered[::-1] if backwards else ordered


def _direction(text: str) -> str:
    """R, L, N for a number, or nothing."""
    if RIGHT_TO_LEFT.search(text):
        return "R"
    if any(unicodedata.bidirectional(char) == "L" for char in text):
        return "L"
    return "N" if any(map(str.isdigit, text)) else ""


def join_words(tokens: Sequence[Token]) -> str:
    text = " ".join([token.text for token in tokens])
    if text.isascii() or not UNSPACED.search(text):
        return text
    parts = [tokens[0].text]
    for before, token in pairwise(tokens):
        close = token.rect[0] - before.rect[2] < UNSPACED_GAP_EM * token.size
        parts.append(token.text if close and _run_together(before.text, token.text) else f" {token.text}")
    return "".join(parts)


def join_lines(lines: Iterable[str], seen: Collection[str] = ()) -> str:
    """Running text, with words that were broken over two lines mended. `seen` are the page's words in lower case."""
    text = ""
    for line in lines:
        if text.endswith(HYPHENS) and text[-2:-1].isalnum():
            if line.startswith(CONJUNCTIONS):  # As in "short- and long-term".
                text += f" {line}"
            else:
                text = text[:-1] + line if is_break(text[:-1], line, seen) else text + line
        elif not text or _run_together(text, line):
            text += line
        else:
            text += f" {line}"
    return text


def count_words(text: str) -> int:
    """Words, taking two ideographs for one."""
    return text.count(" ") + 1 + (0 if text.isascii() else len(UNSPACED.findall(text)) // 2)


def _run_together(before: str, after: str) -> bool:
    return bool(UNSPACED.match(before[-1:]) and UNSPACED.match(after))
