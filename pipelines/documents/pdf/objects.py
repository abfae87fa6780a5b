"""Writing a PDF's objects, a few pages at a time."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pymupdf

from pipelines.documents.pdf.opening import open_pdf

LARGEST = 1e9


@contextmanager
def extended(path: Path, passwords: Sequence[str] = ()) -> Iterator[pymupdf.Document]:
    """Changes are appended to the file, so that memory holds only these. It is made if it is absent."""
    exists = path.exists()
    try:
        with open_pdf(path, passwords) if exists else pymupdf.open() as pdf:
            yield pdf
            pdf.save(path, incremental=exists, deflate=True, encryption=pymupdf.mupdf.PDF_ENCRYPT_KEEP)
    finally:
        pymupdf.TOOLS.store_shrink(100)
        pymupdf.TOOLS.reset_mupdf_warnings()


def add_object(pdf: pymupdf.Document, source: str) -> int:
    xref: int = pdf.get_new_xref()
    pdf.update_object(xref, source)
    return xref


def add_stream(pdf: pymupdf.Document, data: bytes, entries: str = "", compress: bool = True) -> int:
    xref = add_object(pdf, f"<<{entries}>>")
    pdf.update_stream(xref, data, compress=compress)
    return xref


def add_encoded_stream(pdf: pymupdf.Document, data: bytes, entries: str, encoding: str, parameters: str = "") -> int:
    """`data` is compressed already, as the filter `encoding` expects."""
    xref = add_stream(pdf, data, entries, compress=False)
    pdf.xref_set_key(xref, "Filter", f"/{encoding}")  # Writing a stream clears these.
    if parameters:
        pdf.xref_set_key(xref, "DecodeParms", f"<<{parameters}>>")
    return xref


def set_contents(pdf: pymupdf.Document, page: pymupdf.Page, streams: Sequence[int]) -> None:
    pdf.xref_set_key(page.xref, "Contents", f"[{' '.join(f'{xref} 0 R' for xref in streams)}]")


def numbers(*values: float) -> str:
    return " ".join(map(_number, values))


def _number(value: float) -> str:
    """To six digits. PDF has no exponents and no infinity, and PDF/A no integers beyond 32 bits."""
    text = f"{value:.6g}"
    if "e" not in text and math.isfinite(value):
        return text
    bounded = 0 if math.isnan(value) else min(max(value, -LARGEST), LARGEST)
    return f"{bounded:.10f}".rstrip("0").rstrip(".")


def string(text: str) -> str:
    return f"<feff{text.encode('utf-16-be', 'replace').hex()}>"
