"""A deposit: for each document a BagIt bag of METS, ALTO, plain text and a searchable PDF."""

from collections.abc import Generator
from pathlib import Path

from cluster.errors import PeciaError
from pipelines.exports.bagit import DOCUMENT_ID, DOCUMENT_NAME, Bag
from pipelines.exports.context import ExportContext, Output, Outputs, Problem
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats import alto, pdf, pdfa, text
from pipelines.exports.formats.mets import Mets


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    folder, stem = context.new_path(), document.stem.rpartition("/")[2]
    bag, mets = Bag(folder), Mets(document)
    searchable = bag.add((yield from _searchable(document, context)), stem, ".pdf")
    plain, missing = context.new_path(), []
    with plain.open("w", encoding="utf-8", newline="") as file:
        for page in document.pages():  # Once for both, so that they agree even while a job changes the pages.
            file.write(text.page_text(page))
            name, path, _ = alto.page_file(document, page, context)
            mets.add_page(page, bag.add(path, f"alto/{name.rpartition('/')[2].removesuffix('.xml')}", ".xml"))
            if page.missing:
                missing.append(str(page.number))
    bag.add(mets.finish(searchable, bag.add(plain, stem, ".txt"), context), "mets", ".xml")
    description = document.description
    bag.close(
        {
            "External-Identifier": description.identifier,
            "External-Description": description.label,
            DOCUMENT_ID: document.doc_id,
            DOCUMENT_NAME: document.title,
            "Pecia-Pages-Not-Read": ", ".join(missing),
        }
    )
    yield Output(document.stem, folder)


def _searchable(document: ExportDocument, context: ExportContext) -> Generator[Problem, None, Path]:
    """PDF/A, or an ordinary PDF where the source cannot be made to conform."""
    try:
        outcomes = list(pdfa.write(document, context))
    except PeciaError as error:
        outcomes = [Problem(document.title, str(error))]
    if not any(isinstance(one, Output) for one in outcomes):
        causes = "; ".join(one.cause for one in outcomes if isinstance(one, Problem))
        outcomes = [*pdf.write(document, context), Problem(document.title, f"its bag's PDF is not PDF/A: {causes}")]
    yield from (one for one in outcomes if isinstance(one, Problem))
    return next(one.path for one in outcomes if isinstance(one, Output))
