"""A document's fields with no language model: from its tables, its labels and, failing those, its sentences."""

from collections.abc import Sequence
from itertools import chain

from pipelines.exports.page import ExportPage
from pipelines.extraction import dates, mentions, parties, prose, table_rows
from pipelines.extraction.fields import Field
from pipelines.extraction.forms import Form
from pipelines.extraction.labels import COLON
from pipelines.extraction.pages import DocumentPages
from pipelines.extraction.tally import Finding, chosen
from pipelines.extraction.values import Value

READ_PASSAGES = 5


def quoted_values(fields: Sequence[Field], document: DocumentPages, reader: str | None) -> list[Value]:
    """`reader` names an extractive model."""
    (first,) = document.at(document.numbers[:1])
    searches, has_scales = [_Search(field, first) for field in fields], False
    for index, page in enumerate(document):
        form = Form(page, is_first=not index)
        has_scales = has_scales or form.has_scale
        for search in searches:
            search.look_at(page, form, index)
    found = (search.best() or search.read(document, reader) for search in searches)
    return [chosen(findings, has_scales) if findings else Value() for findings in found]


class _Search:
    """For one field, a page at a time."""

    def __init__(self, field: Field, first: ExportPage) -> None:
        self._field, self._first, self._is_period_end = field, first, dates.is_period_end(field)
        self._surest: list[Finding] = []  # A number's in the rows of tables, or a period's end.
        self._labelled: list[Finding] = []
        self._mentioned: Finding | None = None

    def look_at(self, page: ExportPage, form: Form, index: int) -> None:
        field = self._field
        if self._is_period_end:
            if index >= dates.OPENING_PAGES:
                return
            self._surest += dates.period_ends(field, page)
        if may_have := form.may_have(field):
            self._surest += table_rows.findings(field, page) if field.type in ("number", "integer") else ()
            self._labelled += form.findings(field)
        if not (self._surest or self._labelled or self._mentioned):
            labelled = mentions.findings(field, page) if may_have else ()
            cued = dates.cued(field, page) if index < dates.OPENING_PAGES else ()
            unlabelled = parties.findings(field, page, self._first), mentions.unlabelled(field, page, not index)
            self._mentioned = next(chain(labelled, cued, *unlabelled), None)

    def best(self) -> list[Finding]:
        found = self._surest or self._labelled
        if all(one.value.note == table_rows.UNDECIDED for one in found):  # As a bill's total under its columns.
            found = [one for one in self._labelled if COLON.search(one.value.quote or "")] or found
        if self._mentioned and all(one.value.value is None for one in found):  # It came before all of them.
            return [self._mentioned]
        return found

    def read(self, document: DocumentPages, reader: str | None) -> list[Finding]:
        if not reader or self._is_period_end or self._field.type == "boolean":  # It marks words, and cannot say yes.
            return []
        return list(prose.findings(self._field, document.passages(self._field, READ_PASSAGES), document, reader))
