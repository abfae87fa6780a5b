"""Tesseract's line recognisers. Its own search for lines and columns is not used."""

import hashlib
import logging
import os
import statistics
import threading
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import itemgetter
from pathlib import Path

import cv2
import numpy as np
import regex
import tesserocr

from pipelines.imaging.ink import Pixels, scaled
from pipelines.layout.writing import logical_order
from pipelines.readers.ocr.recognition.placing import place_words
from pipelines.readers.ocr.recognition.scripts import LANGUAGE_MODELS, script_of
from pipelines.readers.ocr.recognition.tessdata import find_model
from pipelines.readers.ocr.recognition.transcript import Spelling, Transcript, spaced, spell
from pipelines.readers.ocr.strip import Strip, cut_out

_HEADROOM = 1.15  # A detected strip clips accents and tails, which these models are less used to than PP-OCR.
_MAX_HEIGHT_PX = 96
_MAX_WIDTH_PX = 30_000  # Its coordinates have 16 bits.
_SUREST = 96.5  # Of 100. It gives no more to a flawless word.
_CHANCES = 0.01, 0.995
_PIECES_A_WORD = 4
_NEGATIVE = 0.6  # With more of a line dark than this, its ink is the light part.

_INVISIBLE = regex.compile(r"[\u200c\u200e\u200f\u202a-\u202e]")
_MODERN = str.maketrans({"ſ": "s", "⸗": "-", "ﬁ": "fi", "ﬂ": "fl", "᾽": "’", "᾿": "’"})
_LIGATURES = {"frk": str.maketrans({"<": "ch", ">": "ck"})}  # Its training texts stood these in for ligatures.
_DOUBLE_HYPHEN = regex.compile(r"(?<=\p{L}{2})(?:=-?|-[-=])$")

# Its models for Latin scripts are sure of figures, signs and raised marks that they have wrong.
_LATIN_MODELS = {model for language, model in LANGUAGE_MODELS.items() if not script_of(language)}
_WEAK_POINT = regex.compile(r"[^\p{L}\p{M}.,;:()'’“”\"-]|\p{L}[’'”]$|\p{L}[.,;:]\p{L}{2}")
_WEAK_CHANCE = 0.5

_VARIABLES = {
    "invert_threshold": "0",  # Or every unsure line is read again as a negative.
    "tessedit_load_sublangs": "",  # Or a model loads others that it names.
    "preserve_interword_spaces": "1",  # Or Thai and Korean get a space after each syllable.
    "debug_file": os.devnull,
}


class TesseractRecogniser:
    def __init__(self, path: Path) -> None:
        """Raises RuntimeError if the file is no model."""
        self.model = path.stem
        self.name = f"tesseract-{path.stem}"
        self.revision = hashlib.sha256(path.read_bytes()).hexdigest()
        self._api = tesserocr.PyTessBaseAPI(
            str(path.parent),
            path.stem,
            psm=tesserocr.PSM.RAW_LINE,
            oem=tesserocr.OEM.LSTM_ONLY,
            variables=_VARIABLES,
        )
        self._lock = threading.Lock()

    def read(self, pixels: Pixels, strips: Sequence[Strip]) -> list[Transcript]:
        return [Transcript(strip, spaced(self._read_words(pixels, strip)), self.name) for strip in strips]

    def can_write(self, text: str) -> bool:
        with self._lock:
            return all(map(self._api.IsValidCharacter, text))

    def _read_words(self, pixels: Pixels, strip: Strip) -> list[Spelling]:
        line, ink = _line_image(pixels, strip)
        height, width = line.shape
        with self._lock:
            self._api.SetImageBytes(line.tobytes(), width, height, 1, width)
            texts, pieces = _INVISIBLE.sub("", self._api.GetUTF8Text()).split(), list(self._pieces())
        chances = _chances(texts, pieces)
        found = logical_order(list(zip(map(self._as_printed, texts), chances, strict=True)), itemgetter(0))
        words = []
        for (text, chance), (left, right) in zip(found, place_words([text for text, _ in found], ink), strict=True):
            if self.model in _LATIN_MODELS and _WEAK_POINT.search(text):
                chance = min(chance, _WEAK_CHANCE)
            inset = (right - left) / len(text) / 2
            words.append(spell(text, (left + inset) / width, (right - inset) / width, chance))
        return words

    def _pieces(self) -> Iterator[tuple[int, float]]:
        """The length of each of Tesseract's words, with its chance. In Thai and Korean they are syllables."""
        level = tesserocr.RIL.WORD
        for word in tesserocr.iterate_level(self._api.GetIterator(), level):
            if word and not word.Empty(level):
                length = len("".join(_INVISIBLE.sub("", word.GetUTF8Text(level)).split()))
                yield length, min(max(word.Confidence(level) / _SUREST, _CHANCES[0]), _CHANCES[1])

    def _as_printed(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text.translate(_MODERN).translate(_LIGATURES.get(self.model, {})))
        return _DOUBLE_HYPHEN.sub("-", text).replace("\u0e4d\u0e32", "\u0e33")  # Thai's vowel am comes in two parts.


class TesseractModels:
    """Loads each model when it is first needed. One that is fetched meanwhile is found by the next page."""

    def __init__(self) -> None:
        self._loaded: dict[Path, TesseractRecogniser | None] = {}
        self._lock = threading.Lock()

    def installed(self, names: Sequence[str]) -> Iterator[TesseractRecogniser]:
        for path in filter(None, map(find_model, names)):
            with self._lock:
                if path not in self._loaded:
                    self._loaded[path] = _load(path)
            if recogniser := self._loaded[path]:
                yield recogniser


def _load(path: Path) -> TesseractRecogniser | None:
    try:
        return TesseractRecogniser(path)
    except (OSError, RuntimeError):
        logging.getLogger(__name__).warning("cannot load the OCR model %s; delete it and run `pecia models pull`", path)
        return None


def _chances(words: Sequence[str], pieces: Sequence[tuple[int, float]]) -> Iterator[float]:
    ends, start = list(accumulate(length for length, _ in pieces)), 0
    for word in words:
        own = [chance for _, chance in pieces[bisect_right(ends, start) : bisect_left(ends, start + len(word)) + 1]]
        yield statistics.geometric_mean(own) ** min(len(own), _PIECES_A_WORD) if own else _CHANCES[0]
        start += len(word)


def _line_image(pixels: Pixels, strip: Strip) -> tuple[Pixels, Pixels]:
    """Dark on light, and the mask of its ink."""
    line = cut_out(pixels, strip._replace(height=_HEADROOM * strip.height))
    if (scale := min(_MAX_HEIGHT_PX / line.shape[0], _MAX_WIDTH_PX / line.shape[1])) < 1:
        line = scaled(line, scale)
    cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX)
    dark = np.asarray(cv2.threshold(line, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1], np.uint8)
    return (255 - line, 1 - dark) if cv2.mean(dark)[0] > _NEGATIVE else (line, dark)
