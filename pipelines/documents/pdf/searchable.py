"""A searchable PDF: a copy of the original, to which text is added a few pages at a time."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.glyphless import Glyphless
from pipelines.documents.pdf.invisible import HiddenWord, add_words
from pipelines.documents.pdf.objects import add_object, add_stream, extended, string
from pipelines.documents.pdf.opening import FAULTS, open_pdf
from pipelines.documents.pdf.overruling import overrule
from pipelines.documents.pdf.scrubbing import scrub
from pipelines.documents.pdf.streams import from_catalogue, read_stream

LONGEST_PACKET_BYTES = 16 << 20


class PageText(NamedTuple):
    position: int  # In the copy, from 0.
    words: Sequence[HiddenWord]
    overrules: bool  # The page's own text is to give way.


def copy_pages(
    source: Path, pages: Sequence[int], target: Path, passwords: Sequence[str], after_page: Callable[[], None]
) -> None:
    """The copy is locked as the source is. That of a whole, sound file that hides nothing has the source's bytes."""
    with open_pdf(source, passwords) as pdf:
        if len(pages) < pdf.page_count:
            pdf.select([page - 1 for page in pages])
        is_whole = pdf.can_save_incrementally() and not pdf.is_dirty  # Drawing a page may give annotations a look.
        scrubbed = 0
        for index in range(pdf.page_count):
            scrubbed += scrub(pdf, index)
            after_page()
        if is_whole and not scrubbed:
            shutil.copyfile(source, target)
        else:
            pdf.save(target, garbage=1, deflate=bool(scrubbed), encryption=mupdf.PDF_ENCRYPT_KEEP)


def add_text(path: Path, pages: Iterable[PageText], passwords: Sequence[str]) -> None:
    with extended(path, passwords) as pdf:
        font = Glyphless(pdf)
        for position, words, overrules in pages:
            if overrules:
                overrule(pdf, position)
            if words:
                add_words(pdf, pdf[position], words, font)
        font.embed()


def describe(
    path: Path,
    facts: dict[str, str],
    labels: Sequence[str],
    xmp: Callable[[bytes], str | None],
    passwords: Sequence[str],
) -> None:
    """`facts` join the file's properties, and `labels`, if any, number its pages. `xmp` rewrites its XMP packet."""
    with extended(path, passwords) as pdf:
        kind, value = pdf.xref_get_key(-1, "Info")
        info = int(value.split()[0]) if kind == "xref" else 0
        if not (0 < info < pdf.xref_length() and pdf.xref_object(info).startswith("<<")):
            info = add_object(pdf, value if kind == "dict" else "<<>>")
            pdf.xref_set_key(-1, "Info", f"{info} 0 R")
        for name, text in facts.items():
            pdf.xref_set_key(info, name, string(text))
        if labels:
            ranges = "".join(f"{position}<</P{string(label)}>>" for position, label in enumerate(labels))
            pdf.xref_set_key(pdf.pdf_catalog(), "PageLabels", f"<</Nums[{ranges}]>>")
        if packet := xmp(_packet(pdf)):
            stream = add_stream(pdf, packet.encode(), "/Type/Metadata/Subtype/XML", compress=False)
            pdf.xref_set_key(pdf.pdf_catalog(), "Metadata", f"{stream} 0 R")


def _packet(pdf: pymupdf.Document) -> bytes:
    with suppress(*FAULTS):
        return read_stream(from_catalogue(pdf, "Metadata"), LONGEST_PACKET_BYTES) or b""
    return b""
