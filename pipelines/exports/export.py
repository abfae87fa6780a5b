"""An export: the documents that were chosen, each handed to the format."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from cluster.errors import NotFoundError, PeciaError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import (
    Format,
    alto,
    csv,
    hocr,
    html,
    json,
    manifest,
    markdown,
    overlays,
    parquet,
    pdf,
    text,
    xlsx,
)
from pipelines.exports.names import stems
from pipelines.exports.options import ExportOptions
from pipelines.search.scope import chosen, tally_within
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.state import SourceState

BY_DOCUMENT: dict[Format, Callable[[ExportDocument, ExportContext], Outputs]] = {
    "md": markdown.write,
    "html": html.write,
    "json": json.write,
    "txt": text.write,
    "csv": csv.write,
    "xlsx": xlsx.write,
    "pdf": pdf.write,
    "alto": alto.write,
    "hocr": hocr.write,
    "overlays": overlays.write,
}


class Export:
    """Making one checks the choice. A document that cannot be exported becomes a Problem, and stops no other."""

    def __init__(self, catalogue_view: CatalogueView, choice: ExportOptions) -> None:
        self._catalogue_view, self._choice = catalogue_view, choice
        with catalogue_view.now() as catalogue:
            is_whole = not (choice.docs or choice.among.fields) and choice.among.folder is None
            self._doc_ids, self._unopened = (
                _all(catalogue) if is_whole else chosen(catalogue, choice.docs, choice.among)
            )
            if not (is_whole or self._doc_ids or self._unopened):
                raise NotFoundError("nothing to export: no document matches")
            self._left_out = manifest.left_out(catalogue) if choice.format == "manifest" and is_whole else []
            # Named among all documents, so that a file's name does not depend on what else is exported.
            titles = {doc_id: one.title for doc_id, one in catalogue.documents.items() if one.current}
            titles |= {doc_id: catalogue.documents[doc_id].title for doc_id in self._doc_ids}
            tally = tally_within(catalogue, self._doc_ids, choice.where)
            longest = max((len(catalogue.documents[doc_id].pages) for doc_id in self._doc_ids), default=0)
        # A file that is still to be opened may have the pages, and is reported by itself.
        if longest and not tally and all(one.error for one in self._unopened):
            raise NotFoundError(f"nothing to export: no page matches, as the longest document ends at page {longest:,}")
        self._stems = stems(titles)
        self.pages = Counter[str]()  # By status.
        for kind, count in tally.items():
            self.pages[kind.status or "unread"] += count
        self.name = (
            self._stems[self._doc_ids[0]].rpartition("/")[2] if len(self._doc_ids) == 1 else catalogue_view.storage.name
        )

    def parts(self, context: ExportContext) -> Iterator[Outputs]:
        """Each does its work as it is iterated. They may run in different threads."""
        documents = (self._chosen(doc_id) for doc_id in self._doc_ids)
        if self._choice.format == "manifest":
            yield manifest.write(self._changed(documents), self._unopened, self._left_out, context)
            return
        yield (Problem(one.source.name, one.error or "it has not been opened yet") for one in self._unopened)
        if self._choice.format == "parquet":
            yield parquet.write(self._changed(documents), context)
        else:
            yield from (self._write(doc_id, context) for doc_id in self._doc_ids)

    def _chosen(self, doc_id: str) -> ExportDocument:
        return ExportDocument(self._catalogue_view, doc_id, self._stems[doc_id], self._choice)

    def _changed(self, documents: Iterable[ExportDocument]) -> Iterator[ExportDocument]:
        """A file that would not open has no date, and is always among them."""
        for document in documents:
            try:
                if not document.changed and not document.state.inspection.error:
                    continue
            except PeciaError:
                pass  # The format meets the same damage, and reports it.
            yield document

    def _write(self, doc_id: str, context: ExportContext) -> Outputs:
        document = self._chosen(doc_id)
        try:
            if error := document.state.inspection.error:
                yield Problem(document.title, error)
            elif document.changed:
                for one in BY_DOCUMENT[self._choice.format](document, context):
                    yield one._replace(document=document.title) if isinstance(one, Output) else one
        except PeciaError as failure:
            yield Problem(document.title, str(failure))


def _all(catalogue: Catalogue) -> tuple[list[str], list[SourceState]]:
    doc_ids = [doc_id for doc_id, document in catalogue.documents.items() if document.current]
    return doc_ids, [catalogue.sources[key] for key in sorted(catalogue.unopened)]
