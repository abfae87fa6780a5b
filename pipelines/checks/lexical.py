"""Whether words look like language, in any language and without a dictionary."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from string import ascii_lowercase

# The commonest letters across the languages of each script. They make up two thirds of real text,
# and about two fifths of text whose letters were exchanged for others.
COMMON_LETTERS = {
    "LATIN": "aeinorstlu",
    "CYRILLIC": "оеаинтсрвлі",
    "GREEK": "αοιετσςνηυρ",
    "ARABIC": "اليیمونرتبهد",
    "HEBREW": "יוהלארתמםבש",
}
LEAST_LETTERS = 60  # With fewer, the shares say nothing.
USUAL_SHARE, CHANCE_SHARE = 0.58, 0.42
USUAL_IDEOGRAPHS, CHANCE_IDEOGRAPHS = 0.85, 0.5
USUAL_ALTERNATION, CHANCE_ALTERNATION = 0.62, 0.47  # Of neighbouring letters, between vowel and consonant.
MOST_ACCENTED = 0.55  # Vietnamese has a third; Cyrillic or Greek read as Latin-1 has nearly all.
EVERYDAY_CHARSETS = ("gb2312", "big5", "shift_jis", "euc_kr")

_SOUNDS = str.maketrans({letter: "v" if letter in "aeiouy" else "c" for letter in ascii_lowercase})
_EDGES = "\"'“”„‘’«»‹›()[]{}<>.,;:!?¿¡*†‡•·…-–—/%‰°®™©§$€£¥#+±=~_|"
_ADDRESS = re.compile(r"://|www\.|\w@\w+\.|\.(?:com|org|net|gov|edu)\b")
_STRAY = re.compile(r"[^\W\d_][!\"#$%*;<>?@\\^`{|}~«»■•£€¬¦§¤]+[^\W_]|[^\W\d_]{2}\d[^\W\d_]{2}|\ufffd|[\^\\{}■¬¦¤]")
_CASE_FLIP = re.compile(r"[a-zа-я][A-ZА-Я](?![a-zа-я]{2})|^[a-zа-я]{1,2}[A-ZА-Я][a-zа-я]{5}")
_MIXED_SCRIPTS = re.compile(r"[a-z][а-я]+[a-z]|[а-я][a-z]+[а-я]")
_NO_VOWEL = re.compile(r"[A-Z]?[b-df-hj-km-np-qs-tv-xz]{5,}")
# Not a leader, the border of a typed table, a closing quotation or the end of a line of code.
_PUNCTUATION = re.compile(r"(?![-+=_|.:*]+$|[.,;!?]*[)\]}\"']+[.,;:]?$|[$(]+[-)]+$|\W*\.{3})[!-/:-@\[-`{-~]{3,}")
_SYMBOLS = re.compile(r"(?=.*[!\"#&*+;<=>?@])(?=.*\d)(?:\d*([^\w\s.,])(?!\1)){3,}\d*")


def malformed_share(words: Sequence[str]) -> float:
    """The share of words that no writer would spell so."""
    return sum(map(_is_malformed, words)) / max(len(words), 1)


def strangeness(words: Sequence[str]) -> float:
    """From 0 where letters are as frequent as in real text, to 1 where they are as chance would have them."""
    # Words count once each, or a table that repeats one code would outweigh its labels.
    distinct = [word for word in set(words) if len(word) > 2 and not _is_code(word)]
    if sum(map(len, distinct)) < LEAST_LETTERS:
        return 0.0
    letters = Counter("".join({word.lower() for word in distinct}))
    total: Counter[str] = Counter()
    common: Counter[str] = Counter()
    accented = 0
    for letter, count in letters.items():
        script, is_common, is_accented = _classify(letter)
        total[script] += count
        common[script] += count * is_common
        accented += count * is_accented
    scores = [0.0]
    for script, count in total.items():
        if script and count >= LEAST_LETTERS and 4 * count > total.total():
            usual, chance = (USUAL_SHARE, CHANCE_SHARE) if script != "CJK" else (USUAL_IDEOGRAPHS, CHANCE_IDEOGRAPHS)
            scores.append((usual - common[script] / count) / (usual - chance))
            scores.append(float(script == "LATIN" and accented > MOST_ACCENTED * count))
    return min(max(*scores, unpronounceability(distinct)), 1.0)


def unpronounceability(words: Iterable[str]) -> float:
    """1 or more where vowels and consonants alternate no more than by chance, as in a shifted Latin alphabet."""
    sounds = " ".join(w for w in set(words) if len(w) > 2 and w.isascii() and w.isalpha() and w[1:].islower())
    sounds = sounds.lower().translate(_SOUNDS)
    pairs = len(sounds) - 2 * sounds.count(" ") - 1
    if pairs < LEAST_LETTERS:
        return 0.0
    alternation = (sounds.count("vc") + sounds.count("cv")) / pairs
    return (USUAL_ALTERNATION - alternation) / (USUAL_ALTERNATION - CHANCE_ALTERNATION)


@lru_cache(maxsize=20_000)
def _is_code(word: str) -> bool:
    """An abbreviation, a part number or a term such as f(x)."""
    return "(" in word[1:] or (word.isascii() and word.isupper() and (len(word) < 5 or not word.isalpha()))


@lru_cache(maxsize=20_000)
def _is_malformed(word: str) -> bool:
    if word.isascii() and word.isalpha() and word[1:].islower():  # As most are.
        return len(word) > 4 and _NO_VOWEL.fullmatch(word) is not None
    if _SYMBOLS.fullmatch(word) or (_PUNCTUATION.fullmatch(word) and len(set(word)) > 1):
        return True
    core = word.strip(_EDGES)
    if _ADDRESS.search(word) or (len(core) < 4 and core.isalpha()):
        return False
    return bool(
        _STRAY.search(core) or _CASE_FLIP.search(core) or _MIXED_SCRIPTS.search(core) or _NO_VOWEL.fullmatch(core)
    )


@lru_cache(maxsize=20_000)
def _classify(letter: str) -> tuple[str, bool, bool]:
    """A letter's script if it is one that can be judged, whether it is common there, and whether it is Latin-1's."""
    script = unicodedata.name(letter, "").partition(" ")[0] if letter.isalpha() else ""
    if script in ("CJK", "HANGUL"):
        return "CJK", any(len(letter.encode(charset, "ignore")) == 2 for charset in EVERYDAY_CHARSETS), False
    if script not in COMMON_LETTERS:
        return "", False, False
    return script, unicodedata.normalize("NFKD", letter)[0] in COMMON_LETTERS[script], "\xc0" <= letter <= "\xff"
