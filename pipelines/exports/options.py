"""What is to be exported, as a person asks for it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple, Self

from cluster.errors import UsageError
from cluster.settings import base_url as checked_url
from pipelines.exports.formats import Format, Naming
from pipelines.search.filters import BLOCK_TYPES, Filters, Where

RUNNING_HEADS = ("header", "footer")


class ExportOptions(NamedTuple):
    format: Format
    docs: Sequence[str]
    where: Where
    since: datetime | None
    among: Filters = Filters()  # Its folder and fields.
    moved_to: Sequence[str] = ()  # Folders in which to look for sources that are no longer where they were read.
    base_url: str | None = None  # Where the exported folder will be published. IIIF needs it.
    search_url: str | None = None  # For IIIF: the corpus's IIIF folder on a service that searches it.
    name_by: Naming = "path"

    @classmethod
    def checked(
        cls,
        format: Format,
        docs: Sequence[str] = (),
        pages: str | None = None,
        types: Sequence[str] = (),
        since: str | None = None,
        running_heads: bool = True,
        base_url: str | None = None,
        search_url: str | None = None,
    ) -> Self:
        where = Where.checked(Filters(pages=pages, types=types))
        if format == "manifest" and pages:
            raise UsageError("a manifest lists whole sources, so it takes no pages")
        if format == "bag" and pages:
            raise UsageError("a bag holds a whole document, so it takes no pages")
        if format in ("pdf", "pdfa", "bag", "manifest"):
            if types:
                raise UsageError(f"the format {format} holds no separate blocks, so it takes no block type")
        elif not running_heads:
            where = where._replace(types=(where.types or frozenset(BLOCK_TYPES)).difference(RUNNING_HEADS))
            if not where.types:
                raise UsageError("running heads are left out, and no other type of block is asked for")
        if format in ("csv", "xlsx") and where.types and "table" not in where.types:
            raise UsageError(f"the format {format} holds only tables, and the block types leave them out")
        if format == "iiif" and not base_url:
            raise UsageError("iiif needs the address at which its files will be published: --base-url, or base_url")
        if format != "iiif" and (base_url or search_url):
            raise UsageError(f"only iiif takes a base URL or a search URL, and the format is {format}")
        if search_url and pages:
            raise UsageError("a service searches whole documents, so an export with a search URL takes no pages")
        moment = None if since is None else _moment(since)
        return cls(format, docs, where, moment, base_url=_url(base_url), search_url=_url(search_url))


def _url(text: str | None) -> str | None:
    try:
        return checked_url(text) if text else None
    except ValueError as error:
        raise UsageError(f"{text!r} cannot be used: {error}") from None


def _moment(text: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(f"{text!r} is not a date; give one like 2025-03-31 or 2025-03-31T14:00Z") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
