"""Makes a question that leans on earlier ones, such as "And the year before?", stand by itself."""

import re
from collections.abc import Sequence

from cluster.errors import UsageError
from pipelines.search.index.terms import is_stopword, words_of
from pipelines.search.names import ANY_YEAR, names_in
from pipelines.search.results import Turn

MOST_TURNS = 20  # Earlier ones are not looked at.
MOST_CHARACTERS = 1000  # A longer question stands by itself, and lends nothing to the next.

_LINK = re.compile(r"^\W*(?:(?:and|but|so|also|ok|okay|then|und|et|y)\b\W*)?(?:(?:what|how) about\b\s*)?", re.I)
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "ten": 10}
_OTHER_YEAR = re.compile(
    rf"\b(?:in |for )?(?:(?:the|(?P<count>{'|'.join(_COUNTS)}|\d\d?)) years? (?P<way>before|earlier|prior|after|later)"
    r"(?: that)?|(?:the )?(?P<which>previous|prior|preceding|following|next) year)\b",
    re.I,
)
_EARLIER = ("before", "earlier", "prior", "previous", "preceding")
_PERSON = re.compile(r"\b(?:he|she|him|his|her)\b", re.I)
_WHO = re.compile(r"\W*who\b", re.I)
_PRONOUN = re.compile(r"\b(?:it|its|they|them|their|he|she|him|his|her|(?:that|this|those|these)(?=\W*$))\b", re.I)
_EMPTY_PRONOUN = re.compile(r"\b(?:does|did) it take\b|\bis it (?:true|possible)\b", re.I)
_QUESTION_WORD = re.compile(r"\b(?:what|which|who|whom|whose|when|where|why|how|is|was|were|are|did|does|do)\b", re.I)
_PERIOD_WORDS = {"fiscal", "fy", "year"}


def standalone(question: str, history: Sequence[Turn]) -> str:
    """`history` is oldest first."""
    if isinstance(history, str) or not all(isinstance(turn, Turn) for turn in history):
        raise UsageError("the history should be a list of pecia.Turn")
    earlier: Turn | None = None
    for turn in (*history[-MOST_TURNS:], Turn(question)):
        texts = (turn.question, earlier.question) if earlier else ()
        is_short = all(isinstance(text, str) and 0 < len(text.strip()) <= MOST_CHARACTERS for text in texts)
        earlier = Turn(_resolved(turn.question, earlier) if earlier and is_short else turn.question, turn.answer)
    assert earlier
    return earlier.question


def _resolved(question: str, earlier: Turn) -> str:
    link = _LINK.match(question)
    is_linked = bool(link and words_of(link[0]))
    rest, previous = question[link.end() if link else 0 :].strip(), earlier.question
    if (other := _OTHER_YEAR.search(rest)) and (years := ANY_YEAR.findall(previous)):
        count = _COUNTS.get((other["count"] or "a").lower()) or int(other["count"])
        step = -count if (other["way"] or other["which"]).lower() in _EARLIER else count
        rest, is_linked = rest.replace(other[0], f"in {int(years[-1]) + step}"), True
    names, years = [name.text for name in names_in(f"About {rest}")], ANY_YEAR.findall(rest)
    topic = _topic(rest, names)
    if not topic and (names or years):
        return _swapped(previous, names, years)
    is_fragment = not _QUESTION_WORD.search(rest)
    has_pronoun = bool(_PRONOUN.search(_EMPTY_PRONOUN.sub("", rest))) and not names
    if not (is_linked or has_pronoun or not topic):
        return question
    earlier_names = [name.text for name in names_in(previous) if name.is_sure]
    context = [] if names else earlier_names
    if _PERSON.search(rest) and earlier.answer and (not earlier_names or _WHO.match(previous)):
        context += [name.text for name in names_in(earlier.answer)[:1]]
    elif not topic or (has_pronoun and not earlier_names) or (is_fragment and not earlier_names and not names):
        context += [word for word in _topic(previous, earlier_names) if word not in topic]
    context += [] if years or not (is_fragment or earlier_names) else ANY_YEAR.findall(previous)
    return f"{rest.rstrip('?. ')} ({' '.join(context)})?" if context else question


def _topic(text: str, names: Sequence[str]) -> list[str]:
    """Its telling words, but for names and years."""
    taken = {*words_of(" ".join(names)), *ANY_YEAR.findall(text), *_PERIOD_WORDS}
    return [word for word in words_of(text) if word not in taken and not is_stopword(word, "en")]


def _swapped(previous: str, names: Sequence[str], years: Sequence[str]) -> str:
    """The earlier question, about another name or year."""
    added: list[str] = []
    old_names = [name.text for name in names_in(previous) if name.is_sure]
    if names and old_names:
        previous = previous.replace(old_names[0], " and ".join(names))
    else:
        added += names
    if years and ANY_YEAR.search(previous):
        previous = ANY_YEAR.sub(lambda _: " and ".join(years), previous)
    else:
        added += years
    return f"{previous.rstrip('?. ')} ({' '.join(added)})?" if added else previous
