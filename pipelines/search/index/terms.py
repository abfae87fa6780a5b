"""From text to the terms that keyword search matches. Pages and questions go through the same steps."""

import unicodedata
from functools import cache, lru_cache

import regex
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

from pipelines.layout.marks import LOWERED_DIGITS, RAISED_DIGITS, RAISED_LETTERS

LONGEST_WORD = 64
DEFAULT_LANGUAGE = "en"  # Of a page whose own is not known.
# Snowball's stemmers, by ISO 639-1 code. Other languages are matched word for word.
STEMMERS = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
_WITH_STOPWORDS = frozenset(STEMMERS) - {"ar", "el", "ro", "ta", "tr"}
# Tantivy's English list is short. It lacks the words that are common in questions, and so rare in pages.
_ENGLISH_STOPWORDS = frozenset(
    regex.findall(
        r"\w+",
        "what which who whom whose when where why how many much do does did has have had were been can could would "
        "should from about any its his her he she we you your our me my i s than those them so please",
    )
)

# These scripts put no spaces between words, or join particles to them. Each character is a term.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_LETTERS = rf"[[\p{{L}}\p{{M}}]--{_UNSPACED}]+"
_WORD = regex.compile(
    rf"[{_UNSPACED}&&\p{{L}}]\p{{M}}*"
    r"|\d{1,3}(?:,\d\d)*(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?"
    rf"|(?=\p{{L}}){_LETTERS}(?:\d{_LETTERS})*",  # A lone digit inside a word is likely a slip of OCR.
    regex.V1,
)
_IS_UNSPACED = regex.compile(_UNSPACED).match
_INVISIBLE = regex.compile(r"[\u00ad\u200c\u200d\u2060\u0640]")
# Accents, and Hebrew's and Arabic's optional vowels. In Indic scripts and kana, marks tell words apart.
_DIACRITICS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]")
# NFKC would make 2503 of 250³, and one word of a name and its footnote's letter. H₂O and H2O stay alike.
_SCRIPT = regex.compile(
    rf"[{RAISED_DIGITS}]+|[{RAISED_LETTERS}]+(?!\p{{L}})|(?<=\d)[{LOWERED_DIGITS}]+|(?<=\d)[¼-¾⅐-⅞]"
)
_PLAIN = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i", "ß": "ss"})


def words_of(text: str) -> list[str]:
    """In lower case, with their accents."""
    text = (
        text if text.isascii() else _INVISIBLE.sub("", unicodedata.normalize("NFKC", _SCRIPT.sub(r" \g<0> ", text)))
    ).lower()
    words: list[str] = []
    for piece in text.split():  # Most pieces are plain words, and the pattern is slow.
        words += (piece,) if piece.isascii() and piece.isalpha() else _WORD.findall(piece)
    return [word[:LONGEST_WORD] for word in words]


@lru_cache(maxsize=1 << 17)
def plain(word: str) -> str:
    """Without accents. A number has ASCII digits and no separators of thousands."""
    if word[0].isdecimal():
        return "".join(str(unicodedata.decimal(character, character)) for character in word if character != ",")
    bare = _DIACRITICS.sub("", unicodedata.normalize("NFD", word.casefold()))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN) or word


@lru_cache(maxsize=1 << 17)
def stem(word: str, language: str) -> str:
    stems = _analyzer(language, stemming=True).analyze(word) if language in STEMMERS and word.isalpha() else []
    return plain("".join(stems) or word)


def is_stopword(word: str, language: str) -> bool:
    if language == "en" and word in _ENGLISH_STOPWORDS:
        return True
    return language in _WITH_STOPWORDS and not _analyzer(language, stemming=False).analyze(word)


def telling_stems(text: str, language: str | None) -> set[str]:
    """The stems of the words that are not stopwords."""
    language = language or DEFAULT_LANGUAGE
    return {stem(word, language) for word in words_of(text) if not is_stopword(word, language)}


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED(word) is not None


@cache
def _analyzer(language: str, stemming: bool) -> TextAnalyzer:
    step = Filter.stemmer if stemming else Filter.stopword
    return TextAnalyzerBuilder(Tokenizer.raw()).filter(step(STEMMERS[language])).build()
