"""PDF/A-2b: the searchable PDF drawn again into a new file, with the catalogue's data as XMP."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from cluster.errors import PeciaError
from pipelines.documents.pdf import PdfDocument, searchable
from pipelines.documents.pdf.archival import LONGEST_STRING, conversion
from pipelines.documents.pdf.archival.conversion import Conversion, Progress
from pipelines.documents.pdf.attachments import list_attachments
from pipelines.exports.context import SOFTWARE, VERSION, ExportContext, Output, Outputs, Problem, StepContext
from pipelines.exports.document import ExportDocument
from pipelines.exports.formats.pdf import SearchableCopy, page_list, properties_of, searchable_copy
from pipelines.exports.xmp import pdfa_packet

PRODUCER = f"{SOFTWARE} {VERSION}"
# Dublin Core's elements, and the properties of a source that stand in for them where the catalogue has none.
FROM_SOURCE = {"title": "title", "creator": "author", "description": "subject", "subject": "keywords"}
PAGES_A_TIMEOUT = 1000  # Listing this many may take as long as drawing one.


class _Source(NamedTuple):
    elements: dict[str, str]
    attachments: list[str]


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    copy = yield from searchable_copy(document, context)
    files = Conversion(copy.path, context.new_path())
    try:
        source = _convert(document, copy, files, context)
    except PeciaError as error:
        files.target.unlink(missing_ok=True)
        raise PeciaError(f"it cannot be made PDF/A: {error}") from None
    finally:
        copy.path.unlink()
    if source.attachments:
        yield Problem(document.title, f"its PDF/A lacks the attached files: {', '.join(source.attachments)}")
    yield Output(f"{document.stem}.pdf", files.target)


def _convert(document: ExportDocument, copy: SearchableCopy, files: Conversion, context: ExportContext) -> _Source:
    """The claim to conform is written last."""
    source = context.run(_begin, files, patience=1 + len(document.numbers) // PAGES_A_TIMEOUT)
    done, rendered = 0, []
    while done < len(document.numbers):
        done, positions = context.run(_draw_pages, (files, done))
        rendered += [document.numbers[position] for position in positions]
    elements = source.elements | document.description.dublin_core
    lists = {"PagesNotRead": copy.missing, "PagesAsImages": rendered}
    pages = {name: page_list(numbers) for name, numbers in lists.items() if numbers}
    properties = properties_of(elements)
    properties |= {f"{SOFTWARE}{name}": text for name, text in pages.items()} | {"Producer": PRODUCER}
    packet = pdfa_packet(elements, document.description.fields, pages, PRODUCER)
    context.run(_describe, (files.target, properties, copy.labels, packet))
    return source


def _begin(files: Conversion, context: StepContext) -> _Source:
    conversion.begin(files, context.passwords)
    with closing(PdfDocument(files.source, context.passwords)) as source:
        elements = {element: source.metadata[key] for element, key in FROM_SOURCE.items() if key in source.metadata}
    return _Source(elements, [one.name for one in list_attachments(files.source, context.passwords)])


def _draw_pages(task: tuple[Conversion, int], context: StepContext) -> Progress:
    return conversion.draw_pages(*task, context.passwords, context.watchdog.restart)


def _describe(task: tuple[Path, dict[str, str], list[str], str], context: StepContext) -> None:
    path, properties, labels, packet = task
    properties = {name: text[:LONGEST_STRING] for name, text in properties.items()}  # The XMP has them whole.
    searchable.describe(path, properties, [label[:LONGEST_STRING] for label in labels], lambda _: packet, ())
