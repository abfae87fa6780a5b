"""Plain text, with a form feed after each page, as pdftotext writes it."""

from pipelines.exports.context import ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import writable
from pipelines.exports.page import ExportPage
from pipelines.layout.markdown import to_text


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    yield Output(f"{document.stem}.txt", context.text_file(map(page_text, document.pages())))


def page_text(page: ExportPage) -> str:
    parts = (page.note and f"[{page.note}]", to_text(page.blocks))
    return writable("\n\n".join(filter(None, parts))) + "\n\f"
