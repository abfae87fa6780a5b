"""Whether a hyphen at a line's end belongs to its word, or only breaks it.

The page's own spelling elsewhere decides best. Failing that, the lists below tell the usual compounds of English.
"""

import re
from collections.abc import Collection


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These open a compound, whatever word follows.
_FIRST = _words(
    "well self half ill quasi cross all non ex anti semi multi pseudo vice twenty thirty forty fifty sixty seventy "
    "eighty ninety one two three four five six seven eight nine ten first second third fourth fifth long short high "
    "low full part large small medium fast slow best better worst higher lower longer shorter near open real single "
    "double old new good hard much little year month week hour world right left next same top deep wide great"
)
# These close one, whatever word goes before.
_LAST = _words(
    "based related owned known term year month day week hour scale level specific free wide like type led driven "
    "oriented friendly aged sized shaped making made term looking called run held owned old born bound built "
    "dependent intensive effective efficient sensitive resistant dimensional class grade range party income cost risk "
    "quality speed rate style wheel point page mile foot inch up off out in on by to of than third thirds quarter "
    "half century fold general elect backed funded controlled defined adjusted weighted paid sharing "
    "solving growing bearing lived established"
)
_COMPASS = _words("north south east west")
# After these, or before them, a word is written solid.
_PREFIXES = _words(
    "ab ad be com con de dis em en im in mis per pre pro re sub un up out over under inter intra trans super counter "
    "with there where here fore any some every no through for off on down back"
)
_ENDINGS = _words(
    "able age ages al ally ance ances ant ary ate ated ates ation ations dom ed en ence ened ening ent er ern ers es "
    "est ful fully hood ial ian ible ic ical ied ier ies ify ing ings ion ions ish ism ist ists ity ive ize ized less "
    "ling lings ly ment ments most ness or ors ous ship ships sion sions some teen teenth th ties tion tions tive ty "
    "ure ward wards way ways wise ple ples ply plied plier plication tude ties cial cially ner ners ted ter ters ting "
    "cept cepts ample amples pected perience ists tent tended tra cess pense penses change port press plain act"
)
_SOLID = _words(
    "highlight highlights highlighted highland highlands lowland lowlands shortfall shortfalls shortcoming shorthand "
    "shortcomings shortcut goodwill hardware hardwood worldwide nationwide widespread newspaper newspapers newborn "
    "longitude longitudinal longevity oneself weekend weekends weekday weekdays yearbook today holiday birthday "
    "yesterday everyday monday tuesday wednesday thursday friday saturday sunday prototype phenotype genotype "
    "stereotype corporate separate moderate operate generate accurate incorporate illustrate demonstrate integrate "
    "concentrate elaborate deliberate accelerate threshold household standpoint viewpoint appoint lifestyle "
    "multiply multiple multimedia multinational antibody antibodies antibiotic antibiotics anticipate anticipated "
    "antigen antique seminar seminary semiconductor partner partners partnership tenant tenants tendency tender "
    "tenure nonsense nonetheless realise realised realize realized reality topic topics topology illustrated "
    "illustration allow allowed allows alliance allocate allocated allocation login plugin setup startup backup "
    "layout payout workout checkout layoff payoff manifold scaffold"
)
_PARTICLES = _words("up off out in on by to of led run old")  # Also the ends of many words: tit-led, mar-g-in.
_LEAST_STEM = 3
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
        return head[0].isupper() and tail[0].isupper() and len(first) > 1 and last in _ENDINGS
    if head[0].isupper() and len(first) > 1:
        return False
    if last in _ENDINGS and last not in _LAST:
        return True
    if len(first) == 1 or before[: -len(first)].endswith("-") or (tail[1] and last in _PARTICLES | {"and", "the"}):
        return False
    if head[0].istitle() and last not in _LAST and last not in seen and first not in _COMPASS | {"non", "self", "well"}:
        return not (first in _FIRST and last.endswith(("ed", "ing")))  # More likely a name, such as Longfellow.
    return first + last in _SOLID or not _is_compound(first, last, seen)


def _is_compound(first: str, last: str, seen: Collection[str]) -> bool:
    if first in _COMPASS:
        return last in _COMPASS or last.removesuffix("ern") in _COMPASS or last in _LAST
    if first in _PREFIXES:
        return False
    if last in _PARTICLES:
        return first in _FIRST or first in seen or (len(first) > 4 and first.endswith(("ed", "ing")))
    if first in _FIRST:
        return first != "ex" and len(last) >= _LEAST_STEM
    if len(first) >= _LEAST_STEM and last in _LAST:
        return True
    # German and its like write such pairs solid.
    return "the" in seen and min(len(first), len(last)) > _LEAST_STEM and first in seen and last in seen
