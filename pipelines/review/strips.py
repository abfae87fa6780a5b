"""A document's pages at a glance: the lane and state of each."""

from collections.abc import Sequence
from itertools import groupby
from typing import Literal, get_args

from msgspec import Struct

from cluster.settings import Lane
from pipelines.store.state import PageState

# In the order in which they call for attention.
State = Literal["failed", "low", "waiting", "provisional", "corrected", "read", "blank"]
_URGENCY: dict[State, int] = {state: rank for rank, state in enumerate(get_args(State))}


class Run(Struct, frozen=True, array_like=True):
    """Marks in a row that look the same. A page that waits has the lane that it waits for, if that is known."""

    lane: Lane | None
    state: State
    marks: int


def state_of(page: PageState) -> State:
    if page.corrected:
        return "corrected"
    if page.status is None or (page.due and page.status != "read"):
        return "waiting"
    if page.due:
        return "provisional"
    return "low" if page.status == "read" and page.low else page.status


def strip_of(pages: Sequence[PageState], pages_per_mark: int = 1) -> list[Run]:
    """A mark that stands for several pages shows the one that most calls for attention."""
    looks = [_look(page) for page in pages]
    groups = (looks[start : start + pages_per_mark] for start in range(0, len(looks), pages_per_mark))
    marks = (min(group, key=lambda look: _URGENCY[look[1]]) for group in groups)
    return [Run(*look, len(list(same))) for look, same in groupby(marks)]


def _look(page: PageState) -> tuple[Lane | None, State]:
    state = state_of(page)
    return page.due if state == "waiting" else page.lane, state
