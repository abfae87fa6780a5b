"""Tells the language and the script of a reading."""

from collections import Counter
from functools import cache

import pycld2
import regex
from msgspec.structs import replace

from pipelines.model.page import ILLEGIBLE, Content

_SAMPLE_CHARACTERS = 3000
_MIN_LETTERS = 20  # With fewer, CLD2 names a language for any string of initials.
_FAIR_PERCENT = 10
_NOT_PROSE = ("formula", "code")
_NOT_TEXT = regex.compile(r"\p{C}")  # CLD2 refuses control characters and unassigned code points.

# ISO 15924 codes, which are also Unicode's names for the scripts.
_SCRIPTS = (
    "Latn Hani Hira Kana Hang Cyrl Arab Grek Hebr Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh "
    "Thai Laoo Khmr Mymr Tibt Mong Geor Armn Ethi Syrc Thaa Cher Cans Copt"
)
_SCRIPT_PATTERN = regex.compile("|".join(rf"(?P<{code}>\p{{Script={code}}})" for code in _SCRIPTS.split()))
_SYLLABIC = ("Hani", "Hira", "Kana", "Hang")
_LETTERS_A_SYLLABLE = 3
_MIN_KANA_SHARE = 0.1  # Of the Han characters. Japanese prose has far more.

_ISO_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}  # Where CLD2's differ.


def with_language(content: Content, hint: str | None = None) -> Content:
    """`hint` is the language that the catalogue gives. It decides only where the text does not."""
    text = " ".join(block.text for block in content.blocks if block.type not in _NOT_PROSE)[:_SAMPLE_CHARACTERS]
    letters = count_scripts(text)
    if not letters:
        return content
    if ILLEGIBLE in content.doubts:
        return replace(content, language=hint)
    language = _language(text) if letters.total() >= _MIN_LETTERS else None
    return replace(content, language=language or hint or content.language, script=letters.most_common(1)[0][0])


def likely_languages(text: str) -> list[str]:
    """Those that make up a fair part of a text, the chief one first. It guesses even from a few words."""
    _, _, guesses = pycld2.detect(_NOT_TEXT.sub(" ", text), isPlainText=True, bestEffort=True)
    codes = (_ISO_CODES.get(code, code) for _, code, percent, _ in guesses if percent >= _FAIR_PERCENT)
    return [code for code in codes if len(code) == 2 and code != "un"]


def main_script(text: str) -> str | None:
    if text.isascii():  # As most words are.
        return "Latn" if any(map(str.isalpha, text)) else None
    return next((script for script, _ in count_scripts(text).most_common(1)), None)


def count_scripts(text: str) -> Counter[str]:
    """How much of the text each script holds, in letters of an alphabet."""
    letters: Counter[str] = Counter()
    for character, count in Counter(text).items():
        if script := _script(character):
            letters[script] += count * (_LETTERS_A_SYLLABLE if script in _SYLLABIC else 1)
    if (kana := letters["Hira"] + letters["Kana"]) > _MIN_KANA_SHARE * letters["Hani"]:
        letters["Jpan"] = kana + letters["Hani"]
        del letters["Hira"], letters["Kana"], letters["Hani"]
    return letters


@cache
def _script(character: str) -> str | None:
    match = _SCRIPT_PATTERN.match(character)
    return match.lastgroup if match else None


def _language(text: str) -> str | None:
    reliable, _, guesses = pycld2.detect(_NOT_TEXT.sub(" ", text), isPlainText=True)
    code: str = guesses[0][1]
    code = _ISO_CODES.get(code, code)
    return code if reliable and len(code) == 2 and code != "un" else None
