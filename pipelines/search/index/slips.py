"""How OCR misreads a word. Search for every mention allows for these, on pages that were read from pixels."""

from functools import lru_cache

from rapidfuzz.distance import OSA

LEAST_LETTERS = 5
ANY_SLIP_LETTERS = 8  # A shorter word with any one letter changed is too often another word.

_ALIKE = "ceo ao0 il1tf nuh bh fs5 vy gq9 m:rn m:in m:ni d:cl w:vv u:ii h:li"
_NARROW = "ilt"  # These are dropped.


def _swaps() -> list[tuple[str, str]]:
    groups = (group.split(":") if ":" in group else group for group in _ALIKE.split())
    return [(a, b) for group in groups for a in group for b in group if a != b] + [(letter, "") for letter in _NARROW]


_SWAPS = _swaps()


@lru_cache(maxsize=1024)
def misreadings(word: str) -> frozenset[str]:
    """With one letter taken for another that looks like it."""
    if not word.isalpha() or len(word) < LEAST_LETTERS:
        return frozenset()
    places = ((at, a, b) for a, b in _SWAPS for at in range(len(word)) if word.startswith(a, at))
    return frozenset(word[:at] + b + word[at + len(a) :] for at, a, b in places if b or 0 < at < len(word) - 1)


def allows_any_slip(word: str) -> bool:
    return word.isalpha() and len(word) >= ANY_SLIP_LETTERS


def is_misreading(found: str, word: str) -> bool:
    return found in misreadings(word) or (allows_any_slip(word) and OSA.distance(found, word, score_cutoff=1) <= 1)
