"""What is to be extracted, as a person asks for it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self, get_args

from cluster.errors import UsageError
from pipelines.exports.escaping import writable
from pipelines.extraction.fields import LONGEST_DESCRIPTION, Field, checked_fields
from pipelines.search.filters import Filters, Where
from pipelines.search.index.terms import telling_stems

TABLE = "table"  # The type of the one field of a request for tables, whose description is the query.

SheetFormat = Literal["parquet", "csv", "xlsx"]
FORMATS: tuple[SheetFormat, ...] = get_args(SheetFormat)


class ExtractionRequest(NamedTuple):
    fields: Sequence[Field]
    docs: Sequence[str]
    filters: Filters  # Its folder, catalogue fields and pages.

    @classmethod
    def checked(cls, fields: Sequence[Field] | None, query: str | None, docs: Sequence[str], filters: Filters) -> Self:
        """With a query, for tables."""
        Where.checked(filters)
        if query is None:
            return cls(checked_fields(fields or ()), docs, filters)
        if fields:
            raise UsageError("give either fields or a query for tables, and not both")
        if len(query) > LONGEST_DESCRIPTION or not telling_stems(query, None):
            raise UsageError(f"the query needs words that the tables have, in up to {LONGEST_DESCRIPTION} characters")
        return cls([Field(TABLE, TABLE, " ".join(writable(query).split()))], docs, filters)

    @property
    def is_for_tables(self) -> bool:
        return self.fields[0].type == TABLE
