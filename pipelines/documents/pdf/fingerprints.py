"""A digest of each page that stays the same when other pages change, or when the file is saved by another program."""

import hashlib
import re
from collections.abc import Callable, Iterator

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.opening import FAULTS
from pipelines.documents.pdf.streams import from_catalogue, items, name_at, native, read_stream, values

MOST_CONTENT_BYTES = 20_000_000
_UNSEEN = {"Length", "P", "Kids", "Dest", "A", "StructParent", "StructParents", "Metadata"}
_NAME = re.compile(rb"/([^\s/\[\]<>()%{}]+)")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")


def page_digests(pdf: pymupdf.Document, on_page: Callable[[], None]) -> Iterator[bytes | None]:
    """None for a page that is too broken or too large to tell."""
    digests = _Digests(pdf)
    for number in range(pdf.page_count):
        on_page()
        try:
            yield digests.of_page(number)
        except FAULTS:  # With RecursionError, of objects that refer to themselves.
            yield None


class _Digests:
    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._known: dict[int, bytes] = {}  # By object number, since pages share their fonts.

    def of_page(self, number: int) -> bytes | None:
        page = mupdf.pdf_lookup_page_obj(native(self._pdf), number)
        if (content := _content(mupdf.pdf_dict_gets(page, "Contents"))) is None:
            return None
        # Some programs give every page the resources of all, so only those that it names count.
        named = {_unescaped(name) for name in set(_NAME.findall(content))}
        kinds = values(mupdf.pdf_dict_gets_inheritable(page, "Resources"))
        used = sorted(
            _joined(name.encode(errors="replace"), self._of(one))
            for kind in kinds
            for name, one in _entries(kind)
            if name in named or not name.isascii()
        )
        boxes = [mupdf.pdf_dict_gets_inheritable(page, key) for key in ("MediaBox", "CropBox")]
        media, crop = (mupdf.pdf_to_rect(box if box.m_internal else boxes[0]) for box in boxes)
        turn = mupdf.pdf_to_int(mupdf.pdf_dict_gets_inheritable(page, "Rotate"))
        shape = [round(edge, 1) for box in (media, crop) for edge in (box.x0, box.y0, box.x1, box.y1)]
        shaping = [one for one in items(mupdf.pdf_dict_gets(page, "Annots")) if name_at(one, "Subtype") != "Link"]
        shaping += [mupdf.pdf_dict_gets(page, "UserUnit"), from_catalogue(self._pdf, "OCProperties/D")]
        if number == 0 and (form := from_catalogue(self._pdf, "AcroForm/XFA")).m_internal:
            shaping.append(form)  # Its entries are read as part of the first page.
        return _joined(content, f"{shape} {turn}".encode(), *used, *map(self._of, shaping))

    def _of(self, thing: mupdf.PdfObj) -> bytes:
        if not mupdf.pdf_is_indirect(thing):
            return self._direct(thing)
        if (number := mupdf.pdf_to_num(thing)) not in self._known:
            self._known[number] = b""  # For whatever refers back to it.
            try:
                digest = self._direct(mupdf.pdf_resolve_indirect(thing))
                data = self._pdf.xref_stream_raw(number) if mupdf.pdf_is_stream(thing) else None
                self._known[number] = digest if data is None else _joined(digest, data)
            except FAULTS:
                del self._known[number]
                raise
        return self._known[number]

    def _direct(self, thing: mupdf.PdfObj) -> bytes:
        if mupdf.pdf_is_dict(thing):
            if name_at(thing, "Type") in ("Page", "Pages"):
                return b""
            seen = {name: one for name, one in _entries(thing) if name not in _UNSEEN}
            return _joined(*(part for name in sorted(seen) for part in (ascii(name).encode(), self._of(seen[name]))))
        text: bytes = mupdf.fz_buffer_extract(pymupdf.JM_object_to_buffer(thing, 1, 1)) if thing.m_internal else b"null"
        if mupdf.pdf_is_array(thing) and (b"R" in text or b"<<" in text):
            return _joined(*map(self._of, items(thing)))
        return text


def _content(contents: mupdf.PdfObj) -> bytes | None:
    content = b""
    for stream in filter(mupdf.pdf_is_stream, items(contents) if mupdf.pdf_is_array(contents) else [contents]):
        if (part := read_stream(stream, MOST_CONTENT_BYTES - len(content))) is None:
            return None
        content += part
    return content


def _entries(dictionary: mupdf.PdfObj) -> Iterator[tuple[str, mupdf.PdfObj]]:
    for index, value in enumerate(values(dictionary)):
        yield mupdf.pdf_to_name(mupdf.pdf_dict_get_key(dictionary, index)), value


def _unescaped(name: bytes) -> str:
    return _ESCAPE.sub(lambda code: bytes.fromhex(code[1].decode()), name).decode(errors="replace")


def _joined(*parts: bytes) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(len(part).to_bytes(8))
        digest.update(part)
    return digest.digest()
