"""Extractions in this process."""

from cluster.settings import load_settings
from pipelines.extraction.extraction import Extraction
from pipelines.extraction.fields import Field
from pipelines.extraction.request import ExtractionRequest
from pipelines.extraction.sheets import Sheet
from pipelines.extraction.worker import Method, extract_batch
from pipelines.model.page import Block
from pipelines.search.filters import Filters
from pipelines.storage.storage import Storage
from pipelines.store.catalogue_view import CatalogueView
from tests.corpora import add_document
from tests.exports import BOX

LABELS_ONLY = Method("labels")
WITH_READER = Method.of(load_settings().answers, None, 1)


def in_this_process(task, batches):
    for batch in batches:
        yield extract_batch(task, batch)


def extraction_of(corpus, wanted, method=LABELS_ONLY, docs=(), **filters) -> Extraction:
    """`wanted` is a query for tables, or a list of fields, each as a tuple."""
    fields, query = (None, wanted) if isinstance(wanted, str) else ([Field(*one) for one in wanted], None)
    request = ExtractionRequest.checked(fields, query, docs, Filters(**filters))
    return Extraction(CatalogueView(Storage(corpus)).screened(), request, method)


def finished(extraction, runner=in_this_process) -> Sheet:
    list(extraction.run(runner))
    return Sheet(extraction)


def rows_of(corpus, wanted, method=LABELS_ONLY, **choice) -> list[dict]:
    sheet = finished(extraction_of(corpus, wanted, method, **choice))
    return [dict(zip(sheet.schema.names, row, strict=True)) for row in sheet]


def grid(*rows):
    return Block("table", "\n".join("\t".join(row.split("|")) for row in rows), BOX)


def row_of(archive, pages, *fields, **options):
    doc_id = add_document(archive.writer, "a.pdf", len(pages))
    for number, blocks in enumerate(pages, 1):
        archive.read(doc_id, number, *blocks, language="en")
    (row,) = rows_of(archive.corpus, fields, **options)
    assert row["doc_error"] is None
    return row
