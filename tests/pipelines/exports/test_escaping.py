"""A document whose name and text hold markup, formulas and characters that XML forbids, in every format."""

import csv
import html
import json
from typing import get_args

import lxml.html
import openpyxl
import pandas as pd
import pymupdf
import pytest
from lxml import etree
from markdown_it import MarkdownIt

from pipelines.exports.mathml import mathml
from pipelines.model.page import Block, BlockType
from tests.exports import BOX, files_in, table
from tests.pdfs import Pdf

TEXT = (
    "=HYPERLINK(A1) <script>alert(1)</script> <img src=x onerror=alert(1)> \"'--> ]]> [a](javascript:alert(1)) "
    "![b](//example.org/b) <http://example.org> \x00\x0b\x1b\uffff \\(\\href{javascript:alert(1)}{<script>}\\)"
)
NAME = "=1+1 <img src=x onerror=alert(1)> \"'\x1b)[a](b).pdf"


@pytest.fixture
def exported(archive):
    doc_id = archive.add(Pdf().new_page().save(archive.sources / NAME))
    cells = f"<tr><td>{html.escape(TEXT)}</td><td onclick=alert(1)><script>alert(1)</script><a href=//x>a</a></td></tr>"
    blocks = [Block(kind, TEXT, BOX, description=TEXT if kind == "figure" else None) for kind in get_args(BlockType)]
    archive.read(doc_id, 1, *blocks, table(cells), model=TEXT, corrected_by=TEXT)
    archive.read(doc_id, 2, error=TEXT, error_code="damaged")

    def exported(format, ending):
        folder = archive.export(format)
        assert not archive.problems
        assert not set('<>"\x1b') & set("".join(files_in(folder)))
        paths = sorted(folder.rglob(f"*.{ending}"))
        assert paths
        return paths

    return exported


def assert_inert(markup: bytes, image_source: str):
    tree = lxml.html.fromstring(markup)
    assert not tree.xpath("//script | //a | //iframe | //@href | //@style | //@*[starts-with(name(), 'on')]")
    assert all(image_source in source for source in tree.xpath("//@src"))
    assert "<script>alert(1)</script>" in tree.text_content()


def test_html(exported):
    assert_inert(exported("html", "html")[0].read_bytes(), "data:image/png;base64,")


def test_markdown(exported):
    (path,) = exported("md", "md")
    assert_inert(MarkdownIt().render(path.read_text()).encode(), "/page-0001-figure-1.png")
    assert "$\\href" not in path.read_text()


def test_hocr_and_alto(exported):
    (hocr,) = exported("hocr", "hocr")
    assert_inert(hocr.read_bytes(), "none")
    for path in (hocr, *exported("alto", "xml")):
        assert etree.parse(path).find(".//{*}script") is None


def test_spreadsheets(exported):
    for path in (*exported("csv", "csv"), *exported("manifest", "csv")):
        cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
        assert any(cell.startswith("'=") for cell in cells) and not any(cell.startswith("=") for cell in cells)
    contents, *sheets = openpyxl.load_workbook(exported("xlsx", "xlsx")[0])
    assert not [cell for sheet in (contents, *sheets) for row in sheet for cell in row if cell.data_type == "f"]
    assert all(sheet["A1"].quotePrefix and not sheet["A1"].hyperlink for sheet in (contents, *sheets))


def test_data_is_exact_and_text_has_no_terminal_codes(exported):
    text = exported("json", "json")[0].read_text()
    assert "<" not in text and json.loads(text)["pages"][0]["blocks"][0]["text"] == TEXT
    assert pd.read_parquet(exported("parquet", "parquet")[-1]).blocks[0][0]["text"] == TEXT
    assert "\x1b" not in exported("txt", "txt")[0].read_text()


def test_pdf_and_overlays(exported):
    with pymupdf.open(exported("pdf", "pdf")[0]) as pdf:
        assert "<script>alert(1)</script>" in pdf[0].get_text()
        assert not pdf[0].get_links() and not any("alert" in pdf.xref_object(n) for n in range(1, pdf.xref_length()))
    assert len(exported("overlays", "jpg")) == 2


@pytest.mark.parametrize("latex", [r"\href{javascript:x}{y}", r"\style{a:b}{y}\class{a}{b}", r"\text{<b>&}", r"\frac{"])
def test_mathml_is_well_formed_with_no_link_style_or_foreign_element(latex):
    tree = etree.fromstring(mathml(latex))
    assert not tree.xpath("//@href | //@style | //@class | //b")
