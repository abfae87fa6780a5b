"""Reading a PDF's objects where their size and shape cannot be trusted."""

from collections.abc import Iterator

import pymupdf
from pymupdf import mupdf

CHUNK_BYTES = 1 << 16


def native(pdf: pymupdf.Document) -> mupdf.PdfDocument:
    document: mupdf.PdfDocument = mupdf.pdf_specifics(pdf.this) if isinstance(pdf.this, mupdf.FzDocument) else pdf.this
    return document


def from_catalogue(pdf: pymupdf.Document, path: str) -> mupdf.PdfObj:
    """The object at a path such as `AcroForm/XFA`, or a null one."""
    return mupdf.pdf_dict_getp(mupdf.pdf_trailer(native(pdf)), f"Root/{path}")


def native_page(page: pymupdf.Page) -> mupdf.PdfPage:
    found: mupdf.PdfPage = mupdf.pdf_page_from_fz_page(page.this) if isinstance(page.this, mupdf.FzPage) else page.this
    return found


def resources(page: pymupdf.Page, kind: str) -> mupdf.PdfObj:
    return mupdf.pdf_dict_gets(mupdf.pdf_page_resources(native_page(page)), kind)


def annotations(page: pymupdf.Page) -> Iterator[mupdf.PdfAnnot]:
    """All but links, pop-ups and form fields."""
    annotation = mupdf.pdf_first_annot(native_page(page))
    while annotation.m_internal:
        yield annotation
        annotation = mupdf.pdf_next_annot(annotation)


def items(array: mupdf.PdfObj) -> Iterator[mupdf.PdfObj]:
    return (mupdf.pdf_array_get(array, index) for index in range(mupdf.pdf_array_len(array)))


def values(dictionary: mupdf.PdfObj) -> Iterator[mupdf.PdfObj]:
    return (mupdf.pdf_dict_get_val(dictionary, index) for index in range(mupdf.pdf_dict_len(dictionary)))


def name_at(dictionary: mupdf.PdfObj, key: str) -> str:
    name: str = mupdf.pdf_to_name(mupdf.pdf_dict_gets(dictionary, key))
    return name


def text_at(dictionary: mupdf.PdfObj, key: str) -> str:
    return storable(mupdf.pdf_to_text_string(mupdf.pdf_dict_gets(dictionary, key)))


def storable(text: str | None) -> str:
    """Without the lone surrogates and NULs that badly encoded strings leave, which Parquet and JSON refuse."""
    return (text or "").encode(errors="ignore").decode().replace("\0", "").strip()


def read_stream(stream: mupdf.PdfObj, limit_bytes: int) -> bytes | None:
    """The decoded bytes, or None as soon as there are more than the limit."""
    source, data = mupdf.pdf_open_stream(stream), bytearray()
    chunk = bytearray(CHUNK_BYTES)
    while count := mupdf.fz_read(source, mupdf.python_mutable_buffer_data(chunk), CHUNK_BYTES):
        data += chunk[:count]
        if len(data) > limit_bytes:
            return None
    return bytes(data)
