"""Bookmarks, page labels, links and comments, written anew. Scripts and every other action are left behind."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.archival import LONGEST_STRING
from pipelines.documents.pdf.archival.geometry import on_new_page, to_new_page
from pipelines.documents.pdf.archival.paths import sides
from pipelines.documents.pdf.comments import read_comments
from pipelines.documents.pdf.objects import add_object, add_stream, numbers, string
from pipelines.documents.pdf.opening import FAULTS
from pipelines.documents.pdf.streams import from_catalogue, items, name_at, storable, text_at

PRINTED, FIXED_ICON = 4, 24  # An annotation's flags.
DEEPEST_BOOKMARK = 50
LABEL_STYLES = ("D", "R", "r", "A", "a")

_ADDRESS = re.compile(r"(?:https?|ftp|mailto|tel):", re.IGNORECASE)


def copy_bookmarks(source: pymupdf.Document, pdf: pymupdf.Document) -> None:
    first = None
    with suppress(*FAULTS):  # Broken bookmarks are no reason to lose the document.
        first = source.outline
    if first and first.this.m_internal:
        root = add_object(pdf, "<<>>")
        children, count = _bookmarks(first, root, source, pdf, 0)
        pdf.update_object(root, f"<</Type/Outlines{children}/Count {count}>>")
        pdf.xref_set_key(pdf.pdf_catalog(), "Outlines", f"{root} 0 R")


def copy_labels(source: pymupdf.Document, pdf: pymupdf.Document) -> None:
    ranges = ""
    for start, label in sorted(_numbered(from_catalogue(source, "PageLabels")).items()):
        style = f"/S/{name}" if (name := name_at(label, "S")) in LABEL_STYLES else ""
        prefix = f"/P{string(text[:LONGEST_STRING])}" if (text := text_at(label, "P")) else ""
        ranges += f"{start}<<{style}{prefix}/St {max(mupdf.pdf_to_int(mupdf.pdf_dict_gets(label, 'St')), 1)}>>"
    if ranges:
        pdf.xref_set_key(pdf.pdf_catalog(), "PageLabels", f"<</Nums[{ranges}]>>")


def copy_annotations(page: pymupdf.Page, drawing: pymupdf.DisplayList, pdf: pymupdf.Document) -> None:
    """What an annotation shows is part of the new page's content, so these have nothing to show."""
    found = [*_links(page, pdf), *_comments(page, drawing, pdf)]
    if xrefs := [add_object(pdf, f"<</Type/Annot{entries}>>") for entries in found]:
        pdf.xref_set_key(pdf.page_xref(page.number), "Annots", f"[{' '.join(f'{xref} 0 R' for xref in xrefs)}]")


def _numbered(root: mupdf.PdfObj) -> dict[int, mupdf.PdfObj]:
    """The entries of a number tree, which may have a cycle."""
    found: dict[int, mupdf.PdfObj] = {}
    waiting, seen = [root], set[int]()
    while waiting:
        node = waiting.pop()
        pairs = list(items(mupdf.pdf_dict_gets(node, "Nums")))
        found.update(zip(map(mupdf.pdf_to_int, pairs[::2]), pairs[1::2], strict=False))
        kids = {mupdf.pdf_to_num(kid): kid for kid in items(mupdf.pdf_dict_gets(node, "Kids"))}
        waiting += [kid for xref, kid in kids.items() if xref not in seen]
        seen.update(kids)
    return found


def _bookmarks(
    first: pymupdf.Outline, parent: int, source: pymupdf.Document, pdf: pymupdf.Document, depth: int
) -> tuple[str, int]:
    """Writes `first` and those that follow it. Gives their parent's entries for them, and their number."""
    siblings = [first]
    while following := siblings[-1].next:
        siblings.append(following)
    xrefs = [add_object(pdf, "<<>>") for _ in siblings]
    for position, (bookmark, xref) in enumerate(zip(siblings, xrefs, strict=True)):
        entries = f"/Title{string(storable(bookmark.title)[:LONGEST_STRING])}/Parent {parent} 0 R"
        entries += _target(bookmark.uri, source, pdf)
        if position > 0:
            entries += f"/Prev {xrefs[position - 1]} 0 R"
        if position < len(xrefs) - 1:
            entries += f"/Next {xrefs[position + 1]} 0 R"
        if bookmark.down and depth < DEEPEST_BOOKMARK:
            children, count = _bookmarks(bookmark.down, xref, source, pdf, depth + 1)
            entries += f"{children}/Count {-count}"  # Closed.
        pdf.update_object(xref, f"<<{entries}>>")
    return f"/First {xrefs[0]} 0 R/Last {xrefs[-1]} 0 R", len(xrefs)


def _links(page: pymupdf.Page, pdf: pymupdf.Document) -> Iterator[str]:
    link = mupdf.fz_load_links(page.this)
    while link.m_internal:
        if target := _target(link.uri(), page.parent, pdf):
            rect = mupdf.fz_transform_rect(mupdf.FzRect(link.rect()), to_new_page(page))
            yield f"/Subtype/Link/F {PRINTED}/Rect[{sides(rect)}]/Border[0 0 0]{target}"
        link = link.next()


def _comments(page: pymupdf.Page, drawing: pymupdf.DisplayList, pdf: pymupdf.Document) -> Iterator[str]:
    for comment in read_comments(page, drawing):
        rect = on_new_page(pymupdf.Rect(comment.box) * pymupdf.Matrix(page.rect.width, page.rect.height), page)
        blank = add_stream(pdf, b" ", "/Type/XObject/Subtype/Form/BBox[0 0 1 1]/Resources<<>>")
        yield (
            f"/Subtype/Text/F {PRINTED | FIXED_ICON}/Rect[{sides(rect)}]/AP<</N {blank} 0 R>>"
            f"/Contents{string(comment.text[:LONGEST_STRING])}"
        )


def _target(uri: str | None, source: pymupdf.Document, pdf: pymupdf.Document) -> str:
    """The entry that leads to a web address or a place in the file. Empty for anything else."""
    uri = storable(uri)
    if _ADDRESS.match(uri) and len(uri) <= LONGEST_STRING:
        return f"/A<</S/URI/URI<{uri.encode().hex()}>>>"
    with suppress(*FAULTS):
        index, _, y = source.resolve_link(uri) if uri.startswith("#") else (-1, 0, 0)
        if 0 <= index < source.page_count:
            page = source[index]
            top = on_new_page(pymupdf.Rect(0, 0 if math.isnan(y) else y, 0, page.rect.height), page).y1
            return f"/Dest[{pdf.page_xref(index)} 0 R/XYZ null {numbers(top)} null]"
    return ""
