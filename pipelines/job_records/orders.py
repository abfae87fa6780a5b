"""What a job of the service was asked to do. It is stored, so that the job can go on after a restart."""

import re
from datetime import time
from typing import Literal

from msgspec import Struct

from cluster.errors import UsageError
from cluster.settings import Lane, Quality

MOST_PRIORITY = 100
MOST_NAME_CHARACTERS = 200
_HOURS = re.compile(r"\s*(\d{1,2})(?:[:.](\d\d))?\s*(?:[-–—]|to)\s*(\d{1,2})(?:[:.](\d\d))?\s*")


class Order(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Paths are the service's. Passwords are no part of it, since they are never stored."""

    sources: tuple[str, ...] = ()
    manifest: str | None = None
    documents: tuple[str, ...] = ()  # Ids in the corpus, whose waiting pages are read from the sources that it knows.
    name: str | None = None
    lanes: tuple[Lane, ...] | None = None
    quality: Quality | None = None
    languages: tuple[str, ...] = ()
    group: Literal["file", "folder"] = "file"
    sample: int | None = None
    seed: int = 0
    upgrade: bool = False
    priority: int = 0  # A lane goes to the highest that has pages for it.
    hours: str | None = None  # Such as 22:00-06:00, by the service's clock.

    def check(self) -> None:
        if not (self.sources or self.manifest or self.documents):
            raise UsageError("name at least one file, folder or glob to read, or a manifest")
        if abs(self.priority) > MOST_PRIORITY:
            raise UsageError(f"the priority must be from -{MOST_PRIORITY} to {MOST_PRIORITY}, not {self.priority}")
        if self.sample is not None and self.sample < 1:
            raise UsageError(f"the sample must be at least 1, not {self.sample}")
        if self.name and len(self.name) > MOST_NAME_CHARACTERS:
            raise UsageError(f"a job's name may have at most {MOST_NAME_CHARACTERS} characters")
        self.allows(time())

    def allows(self, now: time) -> bool:
        if not self.hours:
            return True
        start, end = _span(self.hours)
        minute = 60 * now.hour + now.minute
        return start <= minute < end if start < end else minute >= start or minute < end


def _span(hours: str) -> tuple[int, int]:
    """In minutes from midnight."""
    if match := _HOURS.fullmatch(hours):
        first, first_minute, last, last_minute = (int(part or 0) for part in match.groups())
        start, end = 60 * first + first_minute, 60 * last + last_minute
        if max(first_minute, last_minute) < 60 and max(start, end) <= 24 * 60 and start != end:
            return start % (24 * 60), end
    raise UsageError(f"hours should be two different times of day, such as 22:00-06:00, not {hours!r}")
