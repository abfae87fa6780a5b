"""A document's fields with no language model: from its tables, its labels and, failing those, its sentences."""

from collections.abc import Sequence

from pipelines.extraction import prose, table_rows
from pipelines.extraction.fields import Field
from pipelines.extraction.forms import Form
from pipelines.extraction.labels import COLON
from pipelines.extraction.pages import DocumentPages
from pipelines.extraction.tally import Finding, chosen
from pipelines.extraction.values import Value

READ_PASSAGES = 5


def quoted_values(fields: Sequence[Field], document: DocumentPages, reader: str | None) -> list[Value]:
    """`reader` names an extractive model."""
    in_rows: dict[Field, list[Finding]] = {field: [] for field in fields}
    labelled: dict[Field, list[Finding]] = {field: [] for field in fields}
    has_scales = False
    for page in document:
        form = Form(page, page.number == document.numbers[0])
        has_scales = has_scales or form.has_scale
        for field in fields:
            if field.type in ("number", "integer"):
                in_rows[field] += table_rows.findings(field, page)
            labelled[field] += form.findings(field)
    values = []
    for field in fields:
        found = in_rows[field] or labelled[field]
        if all(one.value.note == table_rows.UNDECIDED for one in found):  # As a bill's total under its columns.
            found = [one for one in labelled[field] if COLON.search(one.value.quote or "")] or found
        if not found and reader and field.type != "boolean":  # The reader marks words, and cannot say yes.
            found = list(prose.findings(field, document.passages(field, READ_PASSAGES), document, reader))
        values.append(chosen(found, has_scales) if found else Value())
    return values
