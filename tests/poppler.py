"""Poppler judges exported PDFs, as it shares no code with the library that writes them."""

import shutil
import subprocess

import pymupdf
import pytest
from lxml import html

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext, from poppler-utils")


def poppler(*arguments) -> bytes:
    done = subprocess.run(list(map(str, arguments)), capture_output=True, check=True)
    assert not done.stderr
    return done.stdout


def words_in(path, *options) -> list[str]:
    text = poppler("pdftotext", *options, path, "-").decode()
    return text.translate(dict.fromkeys(map(ord, "\u202a\u202b\u202c"))).split()


def boxes_in(path, page):
    tree = html.fromstring(poppler("pdftotext", "-bbox", "-cropbox", "-f", page, "-l", page, path, "-").decode())
    with pymupdf.open(path) as pdf:
        sizes = (pdf[page - 1].rect.width, pdf[page - 1].rect.height) * 2
    sides = ("xmin", "ymin", "xmax", "ymax")
    return {w.text: [float(w.get(s)) / n for s, n in zip(sides, sizes, strict=True)] for w in tree.iter("word")}


def looks(path) -> bytes:
    return poppler("pdftoppm", "-r", 40, path)
