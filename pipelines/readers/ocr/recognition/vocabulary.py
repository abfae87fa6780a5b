"""Which of a page's words its language has."""

from collections.abc import Sequence

import numpy as np

from pipelines.checks.language import likely_languages, main_script
from pipelines.checks.lexicon import WORD, Lexicon
from pipelines.layout.writing import HYPHENS
from pipelines.readers.ocr.recognition.transcript import Transcript

_SAMPLE_CHARACTERS = 3000
_MIN_LETTERS = 40  # Fewer do not tell the language.
_USUAL_UNKNOWN, _STRANGE = 0.15, 0.3  # Of the words of a page, and of a line.
_MIN_STRANGE = 3
_LINE_PITCH = 0.4, 2.0  # In heights of a line.


class Vocabulary:
    def __init__(self, lines: Sequence[Transcript]) -> None:
        text = " ".join(line.text for line in lines if not line.is_formula)[:_SAMPLE_CHARACTERS]
        self.languages = likely_languages(text) if len(text) >= _MIN_LETTERS else []
        self.lexicon = Lexicon(self.languages)
        self._script = main_script(text)

    def knows(self, text: str, before: str = "", after: str = "") -> bool | None:
        """None where it has no say. `before` and `after` are the other parts of a word that is broken over lines."""
        whole = before + (text[:-1] if after and text.endswith(HYPHENS) else text) + after
        words = WORD.findall(whole)
        if not self.lexicon or not words or any(map(str.isdigit, whole)) or main_script(whole) != self._script:
            return None
        if all(map(self.lexicon.has, words)):
            return True
        if before or after:  # The hyphen may be the word's own, or the other part may be the misread one.
            return True if all(map(self.lexicon.has, WORD.findall(text))) and len(text) > 4 else None
        return None if text.endswith(HYPHENS) else False

    def strangers(self, lines: Sequence[Transcript]) -> list[int]:
        """The positions of the lines that are in another language, on a page that is mostly in its own."""
        verdicts = [[self.knows(word.text) for word in line.words] for line in lines]
        if sum(line.count(False) for line in verdicts) > _USUAL_UNKNOWN * sum(map(len, verdicts)):
            return []
        unknown = (line.count(False) >= max(_MIN_STRANGE, _STRANGE * len(line)) for line in verdicts)
        return [position for position, is_strange in enumerate(unknown) if is_strange]


def broken_words(lines: Sequence[Transcript]) -> dict[int, int]:
    """For each line that ends within a word, the position of the line under it."""
    if not lines:
        return {}
    ys, lefts, rights = np.array([(line.strip.y, line.strip.left, line.strip.right) for line in lines]).T
    has_words = np.array([bool(line.words) for line in lines])
    below = {}
    for position, line in enumerate(lines):
        if line.text.endswith(HYPHENS) and line.text[-2:-1].isalpha():
            drop = (ys - line.strip.y) / line.strip.height
            under = (
                (drop > _LINE_PITCH[0]) & (drop < _LINE_PITCH[1]) & (lefts < line.strip.x) & (rights > lefts[position])
            )
            if (found := np.flatnonzero(under & has_words)).size:
                below[position] = int(found[drop[found].argmin()])
    return below
