"""A module for each format. Each writes files, and says what it could not write."""

from typing import Literal

Format = Literal[
    "md",
    "html",
    "json",
    "txt",
    "csv",
    "xlsx",
    "pdf",
    "pdfa",
    "alto",
    "hocr",
    "iiif",
    "bag",
    "overlays",
    "parquet",
    "manifest",
]
Naming = Literal["path", "identifier"]  # What a document's files are named after.
