"""Plain text, with a form feed after each page, as pdftotext writes it."""

from pipelines.exports.chosen import Chosen
from pipelines.exports.desk import Desk, Output, Outputs
from pipelines.exports.inert import writable
from pipelines.exports.page import Page
from pipelines.layout.markdown import to_text


def write(document: Chosen, desk: Desk) -> Outputs:
    yield Output(f"{document.stem}.txt", desk.text_file(map(_page, document.pages())))


def _page(page: Page) -> str:
    parts = (page.note and f"[{page.note}]", to_text(page.blocks))
    return writable("\n\n".join(filter(None, parts))) + "\n\f"
