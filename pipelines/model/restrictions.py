"""Until when a document is closed. It is given as its last closed day, so that the later of two is the stricter."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime

FOR_GOOD = date.max
COLUMNS = ("restricted", "restricted until", "closed until")
_OPEN = ("", "no", "n", "false", "0", "open", "none", "-")


def today() -> date:
    return datetime.now(UTC).date()


def last_day(text: str) -> date | None:
    """Of an ISO date, or of a year."""
    with suppress(ValueError):
        return date(int(text), 12, 31) if re.fullmatch(r"[0-9]{4}", text) else date.fromisoformat(text)
    return None


def is_restricting(column: str) -> bool:
    return column.lower().replace("_", " ") in COLUMNS


def closed_until(fields: Mapping[str, str]) -> date | None:
    """By the catalogue. What is neither a date nor a plain no closes it for good, so that no slip opens a file."""
    values = (value.strip().lower() for name, value in fields.items() if is_restricting(name))
    return max((last_day(value) or FOR_GOOD for value in values if value not in _OPEN), default=None)
