"""An export: the documents that were chosen, each handed to the format."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from cluster.errors import NotFoundError, PeciaError, UsageError
from pipelines.exports.context import ExportContext, Output, Outputs, Problem
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import (
    Format,
    Naming,
    alto,
    bag,
    csv,
    hocr,
    html,
    iiif,
    json,
    manifest,
    markdown,
    overlays,
    parquet,
    pdf,
    pdfa,
    text,
    xlsx,
)
from pipelines.exports.names import ID_DIGITS, folded, safe_part, stems
from pipelines.exports.options import ExportOptions
from pipelines.search.catalogue_records import identifier_of
from pipelines.search.scope import chosen, tally_within
from pipelines.store.catalogue import Catalogue
from pipelines.store.catalogue_view import CatalogueView
from pipelines.store.state import DocumentState, SourceState

BY_DOCUMENT: dict[Format, Callable[[ExportDocument, ExportContext], Outputs]] = {
    "md": markdown.write,
    "html": html.write,
    "json": json.write,
    "txt": text.write,
    "csv": csv.write,
    "xlsx": xlsx.write,
    "pdf": pdf.write,
    "pdfa": pdfa.write,
    "iiif": iiif.write,
    "alto": alto.write,
    "hocr": hocr.write,
    "bag": bag.write,
    "overlays": overlays.write,
}


class Export:
    """Making one checks the choice. A document that cannot be exported becomes a Problem, and stops no other."""

    def __init__(self, catalogue_view: CatalogueView, choice: ExportOptions) -> None:
        self._catalogue_view, self._choice = catalogue_view, choice
        with catalogue_view.now() as catalogue:
            self._is_whole = is_whole = not (choice.docs or choice.among.fields) and choice.among.folder is None
            self._doc_ids, self._unopened = (
                _all(catalogue) if is_whole else chosen(catalogue, choice.docs, choice.among)
            )
            if not (is_whole or self._doc_ids or self._unopened):
                raise NotFoundError("nothing to export: no document matches")
            self._left_out = manifest.left_out(catalogue) if choice.format == "manifest" and is_whole else []
            # Named among all documents, so that a file's name does not depend on what else is exported.
            current = [doc_id for doc_id, one in catalogue.documents.items() if one.current]
            titles = _titles([catalogue.documents[doc_id] for doc_id in (*current, *self._doc_ids)], choice.name_by)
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
        choice = self._choice
        if choice.format == "manifest":
            yield manifest.write(self._changed(self._doc_ids), self._unopened, self._left_out, context)
            return
        yield (Problem(one.source.name, one.error or "it has not been opened yet") for one in self._unopened)
        if choice.format == "parquet":
            yield parquet.write(self._changed(self._doc_ids), context)
        else:
            yield from (self._write(doc_id, context) for doc_id in self._doc_ids)
        if choice.base_url and self._is_whole:
            name = self._catalogue_view.storage.name
            yield iiif.write_collection(name, choice.base_url, self._documents(self._doc_ids), context)

    def _documents(self, doc_ids: Iterable[str]) -> Iterator[ExportDocument]:
        """One that has been restricted since the export began is left out, and not even named."""
        for doc_id in doc_ids:
            try:
                document = ExportDocument(self._catalogue_view, doc_id, self._stems[doc_id], self._choice)
            except NotFoundError:
                continue
            yield document

    def _changed(self, doc_ids: Iterable[str]) -> Iterator[ExportDocument]:
        """A file that would not open has no date, and is always among them."""
        for document in self._documents(doc_ids):
            try:
                if not document.changed and not document.state.inspection.error:
                    continue
            except PeciaError:
                pass  # The format meets the same damage, and reports it.
            yield document

    def _write(self, doc_id: str, context: ExportContext) -> Outputs:
        if (document := next(self._documents([doc_id]), None)) is None:
            return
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


def _titles(documents: Sequence[DocumentState], name_by: Naming) -> dict[str, str]:
    """What each document's files are named after. One with no identifier keeps its path."""
    titles = {one.doc_id: one.title for one in documents}
    if name_by == "path":
        return titles
    identifiers = {one.doc_id: identifier for one in documents if (identifier := identifier_of(one))}
    if documents and not identifiers:
        raise UsageError("no document has an identifier; they come from a catalogue, given to `run --manifest`")
    names = {doc_id: safe_part(identifier) for doc_id, identifier in identifiers.items()}
    uses = Counter(map(folded, names.values()))
    # All that clash gain their ids. Were one to keep the name, another would take it over when that one is removed.
    return titles | {
        one: name if uses[folded(name)] == 1 else f"{name}-{one[:ID_DIGITS]}" for one, name in names.items()
    }
