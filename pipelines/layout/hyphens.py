"""Whether a hyphen at a line's end belongs to its word, or only breaks it.

The page's own spelling elsewhere decides best. Failing that, lists of words tell the usual compounds of English.
"""

import re
from collections.abc import Collection

from pipelines.layout.english import COMMON, COMPASS, ENDINGS, FIRST, LAST, PARTICLES, PREFIXES, SOLID

_LEAST_STEM = 3
_INFLECTION = re.compile(r"(?:ing|ed|er|s)$")
_HEAD = re.compile(r"[^\W\d_]+$")
_TAIL = re.compile(r"[^\W\d_]+(-[^\W\d_])?")


def is_break(before: str, after: str, seen: Collection[str] = ()) -> bool:
    """`before` is a line without its final hyphen. `seen` are the words of the page, in lower case."""
    head, tail = _HEAD.search(before[-40:]), _TAIL.match(after)
    if not head or not tail:
        return False
    first, last = head[0].lower(), tail[0].partition("-")[0].lower()
    if (first + last in seen) != (f"{first}-{last}" in seen):
        return first + last in seen
    if not after[0].islower():  # Capitals are broken too, in text that has nothing else.
        return head[0].isupper() and tail[0].isupper() and len(first) > 1 and last in ENDINGS
    if head[0].isupper() and len(first) > 1:
        return False
    if last in ENDINGS and last not in LAST:
        return True
    if len(first) == 1 or before[: -len(first)].endswith("-") or (tail[1] and last in PARTICLES | {"and", "the"}):
        return False
    if first == "ex":
        return last not in COMMON
    if head[0].istitle() and last not in LAST and last not in seen and first not in COMPASS | {"non", "self", "well"}:
        # More likely a name, such as Longfellow.
        is_compound = (first in FIRST or first in COMMON) and (last.endswith(("ed", "ing")) or last in COMMON)
        return first + last in SOLID or not is_compound
    return first + last in SOLID or not _is_compound(first, last, seen)


def _is_compound(first: str, last: str, seen: Collection[str]) -> bool:
    if first in COMPASS:
        return last in COMPASS or last.removesuffix("ern") in COMPASS or last in LAST
    if first in ("re", "pre", "co", "de") and last[0] == first[-1]:  # As in re-enter.
        return True
    if first in PREFIXES:
        return False
    if last in PARTICLES:
        return first in FIRST or first in seen or (len(first) > 4 and first.endswith(("ed", "ing")))
    if first in FIRST:
        return len(last) >= _LEAST_STEM
    if (len(first) >= _LEAST_STEM and last in LAST) or (
        len(first) > 5 and first.endswith("ly") and last.endswith("ed")
    ):
        return True
    return len(first) >= _LEAST_STEM and len(last) > _LEAST_STEM and _is_word(first, seen) and _is_word(last, seen)


def _is_word(word: str, seen: Collection[str]) -> bool:
    """The page's own words count only in English, since German and its like write such pairs solid."""
    stem = _INFLECTION.sub("", word)
    if word in COMMON or (stem != word and len(stem) >= _LEAST_STEM and not COMMON.isdisjoint((stem, f"{stem}e"))):
        return True
    return "the" in seen and len(word) > _LEAST_STEM and word in seen
