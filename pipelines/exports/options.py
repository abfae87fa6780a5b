"""What is to be exported, as a person asks for it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from cluster.errors import UsageError
from pipelines.exports.formats import Format
from pipelines.search.filters import BLOCK_TYPES, Filters, Where

RUNNING_HEADS = ("header", "footer")


class ExportOptions(NamedTuple):
    format: Format
    docs: Sequence[str]
    where: Where
    since: datetime | None
    among: Filters = Filters()  # Its folder and fields.
    moved_to: Sequence[str] = ()  # Folders in which to look for sources that are no longer where they were read.

    @classmethod
    def checked(
        cls,
        format: Format,
        docs: Sequence[str] = (),
        pages: str | None = None,
        types: Sequence[str] = (),
        since: str | None = None,
        running_heads: bool = True,
    ) -> Self:
        where = Where.checked(Filters(pages=pages, types=types))
        if format == "manifest" and pages:
            raise UsageError("a manifest lists whole sources, so it takes no pages")
        if format in ("pdf", "manifest"):
            if types:
                raise UsageError(f"the format {format} holds no separate blocks, so it takes no block type")
        elif not running_heads:
            where = where._replace(types=(where.types or frozenset(BLOCK_TYPES)).difference(RUNNING_HEADS))
            if not where.types:
                raise UsageError("running heads are left out, and no other type of block is asked for")
        if format in ("csv", "xlsx") and where.types and "table" not in where.types:
            raise UsageError(f"the format {format} holds only tables, and the block types leave them out")
        return cls(format, docs, where, None if since is None else _moment(since))


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is not a date; give one like 2025-03-31 or 2025-03-31T14:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
