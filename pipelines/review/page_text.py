"""A page as text, for a program that knows its document by name."""

from typing import TYPE_CHECKING

from pipelines.layout.markdown import to_markdown
from pipelines.review.steady_page import with_page
from pipelines.search.catalogue_records import identifier_of, title_of
from pipelines.search.results import PageText
from pipelines.search.scope import UnknownDocumentError, find_id, find_source
from pipelines.store.state import DocumentState

if TYPE_CHECKING:
    from pipelines.corpus import Corpus


def page_text(corpus: "Corpus", doc: str, page: int) -> PageText:
    """`doc` is a name, path, identifier or id."""

    def read(document: DocumentState) -> PageText:
        names = document.title, document.doc_id, identifier_of(document), title_of(document)
        if not document.pages[page - 1].reading:
            return PageText(*names, page, len(document.pages))
        (reading,) = corpus.contents.readings(document, [page])
        content = reading.content
        text = to_markdown(content.blocks)
        return PageText(
            *names, page, len(document.pages), reading.status, text, content.confidence, content.doubts, reading.error
        )

    return with_page(corpus, doc_id_of(corpus, doc), page, read)


def doc_id_of(corpus: "Corpus", doc: str) -> str:
    with corpus.catalogue_view.now() as catalogue:
        if (source := find_source(catalogue, doc)) is None:
            return find_id(catalogue, doc)
    if source.doc_id is None:
        raise UnknownDocumentError(f"{doc!r} has not been opened yet")
    return source.doc_id
