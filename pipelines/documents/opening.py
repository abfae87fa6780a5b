"""Opens a source as the kind of document that its content shows it to be."""

from collections.abc import Sequence
from pathlib import Path

from pipelines.documents.base import Document, DocumentError
from pipelines.documents.images import ImageDocument
from pipelines.documents.pdf import PdfDocument
from pipelines.model.file_kinds import HEAD_BYTES, sniff
from pipelines.sources.errors import AWAY_ERRNOS


def open_document(paths: Sequence[Path], passwords: Sequence[str] = ()) -> Document:
    """One path is a PDF or an image file. Several are a volume of page images, in the order given."""
    if len(paths) > 1:
        return ImageDocument(paths)
    (path,) = paths
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError as error:
        if error.errno in AWAY_ERRNOS:
            raise
        raise DocumentError("damaged", f"the file cannot be read: {error.strerror}") from None
    match sniff(head):
        case "pdf":
            return PdfDocument(path, passwords)
        case "image":
            document = ImageDocument(paths)
            document.check_header()
            return document
    if not head:
        raise DocumentError("damaged", "the file is empty")
    raise DocumentError("unsupported", "the file is not a PDF, TIFF, JPEG, JPEG 2000 or PNG")
