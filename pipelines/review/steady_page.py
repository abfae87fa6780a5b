"""A look at one page that sealing does not disturb."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pipelines.review.document_list import document_in
from pipelines.storage.errors import OutdatedError
from pipelines.store.state import DocumentState

if TYPE_CHECKING:
    from pipelines.corpus import Corpus

Result = TypeVar("Result")


def with_page(corpus: "Corpus", doc_id: str, page: int, use: Callable[[DocumentState], Result]) -> Result:
    """Starts again if sealing moves the document's readings meanwhile."""
    while True:
        with corpus.catalogue_view.now() as catalogue:
            document, segment = document_in(catalogue, doc_id, page), corpus.catalogue_view.segment
        try:
            return use(document)
        except OutdatedError:
            if not corpus.catalogue_view.moved_since(segment):
                raise
