"""The files that a PDF carries: those of a portfolio, and those attached to the file or pinned to a page."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from pipelines.documents.base import DocumentError
from pipelines.documents.pdf.opening import CURE, FAULTS, open_pdf
from pipelines.documents.pdf.streams import from_catalogue, items, name_at, native, read_stream, text_at, values

# MuPDF decodes these whole, into as much memory as they ask for. No file is stored with one.
IMAGE_FILTERS = frozenset({"DCTDecode", "DCT", "JBIG2Decode", "JPXDecode", "CCITTFaxDecode", "CCF"})


class Attachment(NamedTuple):
    key: int  # The number of its stream: the same whenever this PDF is opened, and one for each file in it.
    name: str  # Without folders. Two files may share it.
    size: int | None  # In bytes, as the PDF declares it, which may be untrue.


def list_attachments(path: Path, passwords: Sequence[str] = ()) -> list[Attachment]:
    """Each file once, however often the PDF refers to it. No page is parsed, and no file is decoded."""
    found: dict[int, Attachment] = {}
    with _opened(path, passwords) as pdf:
        for specification in (*_named(pdf), *_pinned(pdf)):
            if attachment := _attachment(specification):
                found.setdefault(attachment.key, attachment)
    return list(found.values())


def read_attachment(path: Path, key: int, limit_bytes: int, passwords: Sequence[str] = ()) -> bytes:
    """Raises DocumentError with the code `too_large` as soon as more than `limit_bytes` come out."""
    with _opened(path, passwords) as pdf:
        stream = mupdf.pdf_new_indirect(native(pdf), key, 0)
        filters = mupdf.pdf_dict_gets(stream, "Filter")
        if not IMAGE_FILTERS.isdisjoint(map(mupdf.pdf_to_name, (filters, *items(filters)))):
            raise DocumentError("unsupported", "the attached file is packed as an image, which is not read")
        data = read_stream(stream, limit_bytes)
    if data is None:
        raise DocumentError("too_large", f"the attached file has more than {limit_bytes / 1e6:g} MB")
    return data


def is_portfolio(path: Path, passwords: Sequence[str] = ()) -> bool:
    """Whether the attached files are the PDF's content, and its pages only a cover."""
    with _opened(path, passwords) as pdf:
        return has_collection(pdf)


def has_collection(pdf: pymupdf.Document) -> bool:
    return bool(mupdf.pdf_is_dict(from_catalogue(pdf, "Collection")))


@contextmanager
def _opened(path: Path, passwords: Sequence[str]) -> Iterator[pymupdf.Document]:
    try:
        with open_pdf(path, passwords) as pdf:
            yield pdf
    except FAULTS as fault:
        raise DocumentError("damaged", f"the attached files are damaged ({fault}); {CURE}") from fault
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()


def _named(pdf: pymupdf.Document) -> Iterator[mupdf.PdfObj]:
    if mupdf.pdf_is_dict(from_catalogue(pdf, "Names/EmbeddedFiles")):
        yield from values(mupdf.pdf_load_name_tree(native(pdf), mupdf.pdf_new_name("EmbeddedFiles")))


def _pinned(pdf: pymupdf.Document) -> Iterator[mupdf.PdfObj]:
    document = native(pdf)
    for index in range(pdf.page_count):
        with suppress(*FAULTS):  # A page that is lost fails by itself when it is read.
            for annotation in items(mupdf.pdf_dict_gets(mupdf.pdf_lookup_page_obj(document, index), "Annots")):
                if name_at(annotation, "Subtype") == "FileAttachment":
                    yield mupdf.pdf_dict_gets(annotation, "FS")


def _attachment(specification: mupdf.PdfObj) -> Attachment | None:
    """None for a mere link to a file elsewhere."""
    stream = next(filter(mupdf.pdf_is_stream, values(mupdf.pdf_dict_gets(specification, "EF"))), None)
    if stream is None:
        return None
    key = mupdf.pdf_to_num(stream)
    given = text_at(specification, "UF") or text_at(specification, "F")
    name = "".join(filter(str.isprintable, given.replace("\\", "/").rpartition("/")[2]))
    declared = mupdf.pdf_dict_getp(stream, "Params/Size")
    size = mupdf.pdf_to_int64(declared) if mupdf.pdf_is_int(declared) else None
    return Attachment(key, name if name.strip(". ") else f"attachment-{key}", size)
