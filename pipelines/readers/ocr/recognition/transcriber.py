"""Reads the lines of one page, each with the recogniser that suits it."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import regex

from pipelines.checks.language import main_script
from pipelines.imaging.ink import Pixels
from pipelines.readers.ocr.recognition.fractions import with_fractions
from pipelines.readers.ocr.recognition.glyphs import LineInk
from pipelines.readers.ocr.recognition.identification import (
    LEGIBLE,
    SURE,
    Choice,
    Recognisers,
    language_beyond,
    quality,
)
from pipelines.readers.ocr.recognition.long_s import has_long_s, mend_long_s, without_long_s
from pipelines.readers.ocr.recognition.narrowing import NarrowingReader
from pipelines.readers.ocr.recognition.orthography import Orthography
from pipelines.readers.ocr.recognition.scripts import script_of
from pipelines.readers.ocr.recognition.superscripts import with_superscripts
from pipelines.readers.ocr.recognition.transcript import Recogniser, Spelling, Transcript
from pipelines.readers.ocr.recognition.vocabulary import Vocabulary
from pipelines.readers.ocr.recognition.voting import Ballot
from pipelines.readers.ocr.strip import Strip, is_long

_FIGURE = regex.compile(r"[\p{N}%]")
_WITH_SMALL_FIGURES = (None, "Latn", "Cyrl", "Grek")  # Other scripts have letters of those shapes.
_UPRIGHT = 1.5  # A strip this many times as high as it is long may be a line that runs up or down.
_SURE = 0.96  # In a character's confidence.

# In quality.
_MISREAD = 0.55
_CLEAN = 0.94
_SETBACK = 0.25
_ADVANTAGE = 0.15  # For a line to be taken for another script than the page's.

_TRIAL_LINES, _ROUGH_LINES = 8, 2
_LENGTH_SLACK = 1.2
_TELLING_LENGTH = 7  # In heights. A shorter line can pass for any script.
_FRUITLESS_SEARCHES = 2  # Each tries every script, so a page has only so many.


class Transcriber:
    def __init__(self, recognisers: Recognisers, pixels: Pixels, choice: Choice | None = None, crisp: bool = False):
        """Without a `choice`, lines are taken for PP-OCR's until they prove otherwise."""
        self._recognisers, self._pixels, self._paddle = recognisers, pixels, recognisers.paddle
        self._choice = choice or Choice(self._paddle, (), 1)
        self._narrowing = NarrowingReader(self._paddle, pixels, crisp)
        self._choices = {self._choice.first.name: self._choice}  # One for each script that the page has shown.
        self._searches = _FRUITLESS_SEARCHES if self._choice.quality >= _MISREAD else 0
        self._voters: dict[str, Recogniser] = {}
        self.has_unread_fraction = False

    def credits(self, lines: Sequence[Transcript]) -> list[Recogniser]:
        """The recognisers behind these lines, the chief one first."""
        known = self._readers
        letters: defaultdict[str, float] = defaultdict(float)
        for line in lines:
            letters[line.model] += line.letters
        readers = {name: known[name] for name in sorted(letters, key=lambda name: -letters[name])}
        return list((readers | self._voters).values()) or [self._paddle]

    def read(self, strips: Sequence[Strip], known: Mapping[Strip, Transcript] = {}) -> list[Transcript]:
        """Once, and as they lie. `known` have been read already."""
        unread = [strip for strip in strips if strip not in known]
        first = self._choice.first
        # Short strips are mostly figures and labels, which PP-OCR reads best.
        own = [strip for strip in unread if first is self._paddle or (self._is_latin and not is_long(strip))]
        found = {**known, **{line.strip: line for line in self._narrowing.read(own)}}
        found |= {line.strip: line for line in first.read(self._pixels, [s for s in unread if s not in found])}
        qualities = {strip: quality([found[strip]]) for strip in strips}
        usual = float(np.quantile([qualities[strip] for strip in filter(is_long, strips)] or [0], 0.75))
        for strip in sorted(strips, key=lambda strip: -strip.length):
            # Tesseract's models make something of any script, so a line of theirs need only be worse than the rest.
            least = _MISREAD if found[strip].model == self._paddle.name else max(_MISREAD, usual - _SETBACK)
            if qualities[strip] < least and not found[strip].is_formula:
                found[strip] = self._in_best_script(found[strip])
        return [found[strip] for strip in strips]

    def transcribe(self, strips: Sequence[Strip]) -> list[Transcript]:
        """Each in the direction that suits it, and with its doubtful words checked."""
        level = [strip for strip in strips if strip.height < _UPRIGHT * strip.length]
        lines = self.read(level, self._try_clean_print(level))
        lines += [self._read_tall(strip) for strip in strips if strip.height >= _UPRIGHT * strip.length]
        if self._choice.quality < LEGIBLE:
            return lines
        ballot = self._vote(lines)
        return [
            self._with_small_figures(line) if _FIGURE.search(ballot.all_text(number)) else line
            for number, line in enumerate(ballot.result())
        ]

    @property
    def _readers(self) -> dict[str, Recogniser]:
        return {self._paddle.name: self._paddle} | {name: choice.first for name, choice in self._choices.items()}

    @property
    def _is_latin(self) -> bool:
        return self._paddle in (self._choice.first, *self._choice.seconds)

    def _try_clean_print(self, strips: Sequence[Strip]) -> dict[Strip, Transcript]:
        """Tesseract reads it as well as PP-OCR, at half the cost. If it is sure of some lines, it goes first."""
        long = [strip for strip in strips if strip.length >= _TELLING_LENGTH * strip.height]
        if not self._recognisers.thrifty or self._choice.quality < SURE or len(long) < _TRIAL_LINES:
            return {}
        if script_of(self._choice.language) or not (tesseract := self._recognisers.for_language(self._choice.language)):
            return {}
        trial: list[Transcript] = []
        for strip in (long[(2 * step + 1) * len(long) // (2 * _TRIAL_LINES)] for step in range(_TRIAL_LINES)):
            trial += tesseract.read(self._pixels, [strip])
            if sum(_plain_chance(line) < _CLEAN for line in trial) > _ROUGH_LINES:
                return {}
        self._choice = self._choices[tesseract.name] = Choice(tesseract, (self._paddle,), quality(trial))
        return {line.strip: line for line in trial}

    def _read_tall(self, strip: Strip) -> Transcript:
        """Vertical CJK and the spines of books run down, the labels of axes up, and a lone digit stands upright."""
        turned = [strip.turned(90), strip.turned(-90)]
        readings = [] if is_long(turned[0]) else self._paddle.read(self._pixels, [strip])
        if not readings or readings[0].confidence < _SURE:
            readings += self._paddle.read(self._pixels, turned)
        return max(readings, key=lambda reading: reading.evidence)

    def _in_best_script(self, line: Transcript) -> Transcript:
        """The scripts that the page has shown are tried first."""
        readers = self._readers
        rivals = [reader.read(self._pixels, [line.strip])[0] for name, reader in readers.items() if name != line.model]
        most = max(1, *(one.letters for one in (line, *rivals)))

        def merit(one: Transcript) -> float:
            """PP-OCR passes over most letters of a script that it lacks, and is sure of the rest."""
            found = quality([one]) * min(1, _LENGTH_SLACK * one.letters / most)
            is_home = one is line or one.model == self._choice.first.name or self._is_latin
            return found if is_home else found - _ADVANTAGE

        best = max([line, *rivals], key=merit)
        hint = next(filter(None, map(language_beyond, (line, *rivals))), None)
        is_settled = merit(best) >= (SURE if hint else _MISREAD)
        if is_settled or not self._searches or line.strip.length < _TELLING_LENGTH * line.strip.height:
            return best
        standing = Choice(readers[best.model], (), 0, hint)
        choice = self._recognisers.best_script(self._pixels, [line.strip], standing)
        if choice.first is standing.first or choice.quality < _MISREAD + _ADVANTAGE:
            self._searches -= 1
            return best
        self._choices[choice.first.name] = choice
        return choice.first.read(self._pixels, [line.strip])[0]

    def _vote(self, lines: list[Transcript]) -> Ballot:
        vocabulary = Vocabulary(lines)
        for position in vocabulary.strangers(lines):
            if lines[position].model != self._paddle.name:
                lines[position] = self._in_best_script(lines[position])
        lexicon, orthography = vocabulary.lexicon, Orthography(lines, vocabulary.lexicon)
        lines = [line.with_words(map(orthography.mend, line.words)) for line in lines]
        is_old = self._is_latin and has_long_s(lines, self._pixels, lexicon, self._recognisers.for_long_s)
        witness: Recogniser | None = None
        if is_old:
            witness = self._recognisers.for_long_s()
            lines = [mend_long_s(line, self._pixels, lexicon, witness) for line in lines]
        elif self._is_latin:
            witness = self._recognisers.for_language(next(iter(vocabulary.languages), None))

        def mend(word: Spelling) -> Spelling:
            return orthography.mend(without_long_s(word, lexicon) if is_old else word)

        ballot = Ballot(lines, vocabulary)
        doubtful = ballot.doubtful()
        for model in dict.fromkeys(line.model for line in lines):
            passages = [passage for passage in doubtful if lines[passage.line].model == model]
            for voter in self._voters_for(model, witness):
                own = [one for one in passages if voter.name != model or is_long(lines[one.line].strip)]
                ballot.ask(voter, self._pixels, own, mend)
                passages = ballot.open(passages)
                if voter.name in ballot.voters:
                    self._voters[voter.name] = voter
        return ballot

    def _with_small_figures(self, line: Transcript) -> Transcript:
        if line.is_formula or main_script(line.text) not in _WITH_SMALL_FIGURES:
            return line
        ink = LineInk(self._pixels, line.strip)
        line, unread = with_fractions(line, ink, self._pixels, self._paddle)
        self.has_unread_fraction |= unread
        return with_superscripts(line, ink)

    def _voters_for(self, model: str, witness: Recogniser | None) -> list[Recogniser]:
        """PP-OCR checks its own long lines too, since it read them narrowed."""
        if model == self._paddle.name:
            return [voter for voter in (witness, self._paddle) if voter]
        return list(self._choices[model].seconds)


def _plain_chance(line: Transcript) -> float:
    """Of its words that are only letters. The others are read again in any case."""
    return statistics.fmean([word.chance for word in line.words if word.text.rstrip(".,").isalpha()] or [_CLEAN])
