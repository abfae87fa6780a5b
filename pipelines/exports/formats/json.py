"""JSON: the document's row, and those of its pages, with the columns that the corpus has."""

from collections.abc import Iterator

import msgspec

from pipelines.exports.context import SOFTWARE, VERSION, ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.rows import exported_document, exported_page

# These occur only inside strings. Escaped, the file can be put in a web page as it is.
_MARKUP = {"<": r"\u003c", ">": r"\u003e", "&": r"\u0026"}


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    yield Output(f"{document.stem}.json", context.text_file(_parts(document)))


def _parts(document: ExportDocument) -> Iterator[str]:
    row = exported_document(document.state)
    row |= {"metadata": dict(row["metadata"]), "fields": dict(row["fields"])}
    del row["sealed_at"]
    yield f'{{"software":{_json(f"{SOFTWARE} {VERSION}")},"document":{_json(row)},"pages":['
    for position, page in enumerate(document.pages()):
        yield (",\n" if position else "\n") + _json(exported_page(document.doc_id, page))
    yield "\n]}\n"


def _json(value: object) -> str:
    text = msgspec.json.encode(value).decode()
    for sign, escape in _MARKUP.items():
        text = text.replace(sign, escape)
    return text
