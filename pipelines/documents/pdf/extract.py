"""A page's own text and drawing."""

from itertools import groupby

import pymupdf

from pipelines.documents.layer import Layer
from pipelines.layout.sheet import Sheet, Token


def extract_layer(page: pymupdf.Page) -> Layer:
    words = pymupdf.TextPage(page.get_displaylist().get_textpage(0)).extractWORDS()
    runs = tuple(
        tuple(Token(w[4], w[:4], w[3] - w[1]) for w in line) for _, line in groupby(words, key=lambda w: w[5:7])
    )
    return Layer(Sheet(page.rect.width, page.rect.height, runs))
