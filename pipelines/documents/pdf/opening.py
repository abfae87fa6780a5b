"""Opening a PDF whatever its name, with a password if it needs one, and in spite of damage."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pymupdf

from pipelines.documents.base import DocumentError

# PyMuPDF reports a broken file through any of these.
FAULTS = (RuntimeError, ValueError, IndexError, pymupdf.mupdf.FzErrorBase)
CURE = "fetch or export it again"
PASSWORD_CURE = "give it with --password, or over HTTP as `password` to /v1/parse and in `passwords` to a job"

pymupdf.TOOLS.mupdf_display_errors(False)
pymupdf.TOOLS.mupdf_display_warnings(False)


def open_pdf(path: Path, passwords: Sequence[str]) -> pymupdf.Document:
    pdf = _open(path)
    try:
        if pdf.needs_pass and not any(_unlocks(pdf, password) for password in passwords):
            tried = "none of the passwords given opens this file" if passwords else "this file needs a password"
            raise DocumentError("password", f"{tried}; {PASSWORD_CURE}")
        if not _has_pages(pdf) and not _gather_pages(pdf):
            raise DocumentError("damaged", f"no page is left in this PDF, which may have been cut short; {CURE}")
    except BaseException:
        pdf.close()
        raise
    return pdf


def _open(path: Path) -> pymupdf.Document:
    with path.open("rb") as file, suppress(*FAULTS):
        # MuPDF takes names as UTF-8 only. It opens the file anew, so the descriptor need not outlive this call.
        name = str(path) if os.fsencode(path) == str(path).encode(errors="replace") else f"/dev/fd/{file.fileno()}"
        pdf = pymupdf.open(name, filetype="pdf")
        if pdf.is_pdf:
            return pdf
        pdf.close()
    raise DocumentError("damaged", f"this file is not a PDF, or is too damaged to repair; {CURE}")


def _unlocks(pdf: pymupdf.Document, password: str) -> bool:
    with suppress(*FAULTS, TypeError):  # A password that is not valid Unicode is a TypeError.
        return bool(pdf.authenticate(password))
    return False


def _has_pages(pdf: pymupdf.Document) -> bool:
    with suppress(*FAULTS):
        return bool(pdf.page_count)
    return False


def _gather_pages(pdf: pymupdf.Document) -> bool:
    """Build a new page tree, in memory, from the page objects that outlived the old one."""
    with suppress(*FAULTS):
        pages = [xref for xref in range(1, pdf.xref_length()) if _is_page(pdf, xref)]
        if not pages:
            return False
        tree, catalogue = pdf.get_new_xref(), pdf.get_new_xref()
        kids = " ".join(f"{xref} 0 R" for xref in pages)
        pdf.update_object(tree, f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>")
        pdf.update_object(catalogue, f"<</Type/Catalog/Pages {tree} 0 R>>")
        for xref in pages:
            pdf.xref_set_key(xref, "Parent", f"{tree} 0 R")
        pdf.xref_set_key(-1, "Root", f"{catalogue} 0 R")
    return _has_pages(pdf)


def _is_page(pdf: pymupdf.Document, xref: int) -> bool:
    with suppress(*FAULTS):
        return bool(pdf.xref_get_key(xref, "Type") == ("name", "/Page"))
    return False
