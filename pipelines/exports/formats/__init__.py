"""A module for each format. Each writes files, and says what it could not write."""

from typing import Literal

Format = Literal["md", "html", "json", "txt", "csv", "xlsx", "pdf", "alto", "hocr", "overlays", "parquet", "manifest"]
