"""The object behind an image that a page draws, which MuPDF does not tell a device."""

import heapq
from collections import defaultdict
from contextlib import suppress
from functools import cached_property

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.opening import FAULTS
from pipelines.documents.pdf.streams import native

MOST_TRIED = 4  # A page may name all the scans of its book, and trying one reads it.


class ImageObjects:
    def __init__(self, page: pymupdf.Page) -> None:
        self._page, self._source = page, native(page.parent)

    def find(self, image: mupdf.FzImage) -> mupdf.PdfObj:
        """A null object if there is none, as for an inline image. Each loads to one address while its image is held."""
        stored = mupdf.ll_fz_compressed_image_buffer(image.m_internal)
        length = stored.buffer.len if stored else 0
        with suppress(*FAULTS):
            alike = self._by_size[image.w(), image.h()]
            for _, candidate in heapq.nsmallest(MOST_TRIED, alike, key=lambda one: abs(one[0] - length)):
                if mupdf.pdf_load_image(self._source, candidate).m_internal_value() == image.m_internal_value():
                    return candidate
        return mupdf.PdfObj()

    @cached_property
    def _by_size(self) -> dict[tuple[int, int], list[tuple[int, mupdf.PdfObj]]]:
        """The objects, each with the length of its stream."""
        found = defaultdict(list)
        for xref, (width, height) in {entry[0]: entry[2:4] for entry in self._page.get_images()}.items():
            image = mupdf.pdf_new_indirect(self._source, xref, 0)
            found[width, height].append((mupdf.pdf_to_int(mupdf.pdf_dict_gets(image, "Length")), image))
        return found
