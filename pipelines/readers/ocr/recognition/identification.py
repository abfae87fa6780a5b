"""Tells a page's script and kind of type, by which recogniser reads a few of its lines best."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import regex

from pipelines.checks.language import count_scripts, likely_languages, main_script
from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.models import RECOGNISER
from pipelines.readers.ocr.recognition.paddle import PaddleRecogniser
from pipelines.readers.ocr.recognition.scripts import BLACK_LETTER, LANGUAGE_MODELS, SCRIPTS, Script, script_of
from pipelines.readers.ocr.recognition.tesseract import TesseractModels, TesseractRecogniser
from pipelines.readers.ocr.recognition.transcript import Recogniser, Transcript
from pipelines.readers.ocr.strip import Strip, is_long

# Of `quality`.
SURE = 0.88
LEGIBLE = 0.5  # Some model always reaches 0.4 or so, on handwriting and upside down alike.
_CLEAR = 0.75  # No model of another script does this well, so the rest need not be tried.
_MIXED = 0.66
_SKIPPING = 0.2
_FLAWLESS = 0.97  # The rest of the sample need not be read.
_LOOKALIKE = 0.6  # PP-OCR does this well only on letters that are shaped like its own.
_LIKE_LATIN = ("Latn", "Cyrl", "Grek")
_HEAD_START = 0.05

_SAMPLE_LINES = 6
_FIRST_LINES = 3
_SURE_LINES = 2
_SQUEEZE = 0.8
_SCREENING_LINES = 2
_SAMPLE_LENGTH = 10  # In heights of a line.

_HABIT = 0.05  # By this PP-OCR overrates itself on black letter.
_VIETNAMESE = regex.compile("[ơưƠƯ]")
_FINALISTS = 2
_OWN_LETTERS = 0.6  # Many models read English too, which is no sign of their script.


class Choice(NamedTuple):
    first: Recogniser
    seconds: tuple[Recogniser, ...]  # For the words that the first is unsure of.
    quality: float
    language: str | None = None  # As far as PP-OCR's reading tells.


class Recognisers:
    """All that are at hand, and the choice between them."""

    def __init__(self, paddle: PaddleRecogniser, languages: Sequence[str], thrifty: bool) -> None:
        """The scripts of `languages` are tried first. `thrifty` gives clean print to Tesseract, which spares a core."""
        self.thrifty = thrifty
        self.paddle, self._tesseract = paddle, TesseractModels()
        self._scripts = list(dict.fromkeys([*filter(None, map(script_of, languages)), *SCRIPTS]))

    def for_long_s(self) -> Recogniser | None:
        return next(self._tesseract.installed(BLACK_LETTER.models), None)

    def for_language(self, language: str | None) -> TesseractRecogniser | None:
        return next(self._tesseract.installed([LANGUAGE_MODELS[language]] if language in LANGUAGE_MODELS else []), None)

    def first_look(self, pixels: Pixels, sample: Sequence[Strip]) -> Choice:
        """For the scripts that PP-OCR reads. Another recogniser may do better unless the quality is SURE."""
        lines = self._glance(pixels, sample[:_FIRST_LINES])
        if quality(lines) < _FLAWLESS:
            lines += self._glance(pixels, sample[_FIRST_LINES:])
        found, text = _sample_quality(list(map(_line_quality, lines))), " ".join(line.text for line in lines)
        language = next(iter(likely_languages(text)), None)
        return Choice(self.paddle, (), found, language)

    def best_script(self, pixels: Pixels, sample: Sequence[Strip], standing: Choice) -> Choice:
        """`standing`, unless the models of some script read the sample better than it does."""
        ordered = sorted(self._scripts, key=lambda script: standing.language not in script.languages)
        scripts = [one for one in ordered if standing.quality < _LOOKALIKE or one.code in _LIKE_LATIN]
        rivals = [
            rival
            for script in self._screen(pixels, list(map(_opening, sample[:_SCREENING_LINES])), scripts)
            for rival in self._compete(pixels, sample, script)
        ]
        rivals.sort(key=lambda rival: -rival[0])
        if not rivals or rivals[0][0] < LEGIBLE:
            return standing
        (found, script, model), *others = rivals
        if found + _HABIT * (script is BLACK_LETTER) <= standing.quality:
            return standing
        runner_up = [other for _, its_script, other in others if its_script == script][:1]
        return Choice(model, (self.paddle, *runner_up) if script.code == "Latn" else (*runner_up,), found)

    def _glance(self, pixels: Pixels, sample: Sequence[Strip]) -> list[Transcript]:
        return self.paddle.read_narrowed(pixels, [(strip, _SQUEEZE if is_long(strip) else 1) for strip in sample])

    def _compete(
        self, pixels: Pixels, sample: Sequence[Strip], script: Script
    ) -> list[tuple[float, Script, Recogniser]]:
        """A model is as sure of a sister language as it is wrong, so the one for the language has a head start."""
        readings = {model: model.read(pixels, sample) for model in self._tesseract.installed(script.models)}
        found = {model: _quality_in(script, lines) for model, lines in readings.items()}
        best = max(found, key=lambda model: found[model])
        language = next(iter(likely_languages(" ".join(line.text for line in readings[best]))), "")
        expected = next((one for one in found if one.model == LANGUAGE_MODELS.get(language)), next(iter(found)))
        handicap = 0 if script is BLACK_LETTER else _HEAD_START
        return [(quality - handicap * (model is not expected), script, model) for model, quality in found.items()]

    def _screen(self, pixels: Pixels, sample: Sequence[Strip], scripts: Sequence[Script]) -> list[Script]:
        found: dict[Script, float] = {}
        for script in scripts:
            if model := next(self._tesseract.installed(script.models), None):
                found[script] = _quality_in(script, model.read(pixels, sample))
                if found[script] >= _CLEAR:
                    return [script]
        return sorted(found, key=lambda script: -found[script])[:_FINALISTS]


def sample_of(strips: Sequence[Strip]) -> list[Strip]:
    """From the longer half, but not only its top: the very longest are often rules, dot leaders or formulas."""
    longest = sorted(strips, key=lambda strip: -strip.length / strip.height)
    spread = longest[:: max(1, len(longest) // (2 * _SAMPLE_LINES))][:_SAMPLE_LINES]
    return [_opening(strip) for strip in (*spread[1::2], *spread[::2])]


def quality(lines: Sequence[Transcript]) -> float:
    """About the share of the letters that stand in right words, of those that the lines have room for."""
    return statistics.fmean(map(_line_quality, lines)) if lines else 0.0


def _line_quality(line: Transcript) -> float:
    words = line.words[:-1] if len(line.words) > 2 else line.words  # A sample ends within its last word.
    letters = sum(len(word.letters) for word in words)
    right = sum(len(word.letters) * word.chance for word in words) / max(1, letters)
    return right * (_SKIPPING if line.is_sparse or language_beyond(line) else 1)


def language_beyond(line: Transcript) -> str | None:
    """PP-OCR has Greek letters for formulas, and some of Vietnamese. It skips the others, and is sure of the rest."""
    if line.model != RECOGNISER or line.text.isascii() or line.is_formula or not is_long(line.strip):
        return None
    if main_script(line.text) == "Grek":
        return "el"
    return "vi" if _VIETNAMESE.search(line.text) or likely_languages(line.text)[:1] == ["vi"] else None


def _sample_quality(qualities: Sequence[float]) -> float:
    """A page may be in two scripts. Lines that are read surely then count for more than those that are not."""
    is_at_home = sum(found >= SURE for found in qualities) >= _SURE_LINES
    return max(statistics.fmean(qualities or [0]), _MIXED if is_at_home else 0)


def _quality_in(script: Script, lines: Sequence[Transcript]) -> float:
    return _sample_quality([_line_quality(line) * _is_in(script.code, line.text) for line in lines])


def _is_in(script: str, text: str) -> bool:
    letters = count_scripts(text)
    return letters[script] > _OWN_LETTERS * (letters.total() + sum(digit in "0123456789" for digit in text))


def _opening(strip: Strip) -> Strip:
    return strip.part(0, min(1.0, _SAMPLE_LENGTH * strip.height / strip.length))
