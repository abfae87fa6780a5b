"""PDF files. This package is the only one that imports PyMuPDF."""

from pipelines.documents.pdf.document import PdfDocument

__all__ = ["PdfDocument"]
