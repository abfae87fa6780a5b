"""The documents that people have asked about, which a job reads before the others."""

from collections.abc import Iterable, Sequence
from sys import intern
from typing import NamedTuple

import msgspec

from pipelines.sources.files import DiscoveredSource

MOST_PER_DOCUMENT = 4


class PriorityHint(NamedTuple):
    number: int  # From 1. A later question goes before an earlier one.
    found: DiscoveredSource
    hits: tuple[int, ...]  # Pages with provisional hits, best first.


class Steering:
    """Of one job."""

    def __init__(self, sources: Iterable[DiscoveredSource]) -> None:
        self._sources: dict[str, bytes] = {}  # Encoded, they take a third of the memory.
        self.add(sources)
        self.keys: list[str] = []  # In the order asked.
        self._hits: dict[str, list[tuple[int, ...]]] = {}
        self._untaken: list[PriorityHint] = []

    def add(self, sources: Iterable[DiscoveredSource]) -> None:
        self._sources |= {intern(one.source.key): msgspec.msgpack.encode(one) for one in sources}

    def ask(self, key: str, hits: tuple[int, ...]) -> None:
        """A question that follows a job is asked again and again, so a document is hurried only a few times."""
        earlier = self._hits.setdefault(key, [])
        if key in self._sources and hits not in earlier and len(earlier) < MOST_PER_DOCUMENT:
            earlier.append(hits)
            self.keys.append(key)
            found = msgspec.msgpack.decode(self._sources[key], type=DiscoveredSource)
            self._untaken.append(PriorityHint(len(self.keys), found, hits))

    def take(self) -> list[PriorityHint]:
        """Each goes to the first dispatcher that comes."""
        questions, self._untaken = self._untaken, []
        return questions


def nearness(page: int, hits: Sequence[int]) -> tuple[int, int]:
    """Sorts a document's pages: by distance from a hit, then by how good that hit is. With none, from the front."""
    return min(((abs(page - hit), place) for place, hit in enumerate(hits)), default=(page, 0))
