"""The corpus's own rows, also for pages and documents that are not finished."""

from pipelines.exports.page import ExportPage
from pipelines.store.state import DocumentState
from pipelines.store.tables.rows import Row, document_row, page_row
from pipelines.store.tables.schemas import PAGES


def exported_page(doc_id: str, page: ExportPage) -> Row:
    row = page_row(doc_id, page.reading) if page.reading else {"doc_id": doc_id, "page": page.number, "blocks": []}
    # The status is that of the whole page, whatever blocks were chosen.
    return {name: row.get(name) for name in PAGES.names} | {"status": page.status, "note": page.note}


def exported_document(document: DocumentState) -> Row:
    unfinished = not all(page.settled for page in document.pages)
    return document_row(document) | ({"status": "unfinished"} if unfinished else {})
