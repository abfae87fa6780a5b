"""PDFs whose font misnames some glyphs."""

from tests.pdfs import Pdf, prose


def renamed(pdf, names):
    """`names` say what the page's first font claims that some of its codes are."""
    pairs = "".join(f"<{code:02x}><{ord(name):04x}>" for code, name in names.items())
    table = pdf.file.get_new_xref()
    pdf.file.update_object(table, "<<>>")
    cmap = f"begincmap 1 begincodespacerange<00><ff>endcodespacerange {len(names)} beginbfchar{pairs}endbfchar endcmap"
    pdf.file.update_stream(table, cmap.encode())
    pdf.file.xref_set_key(pdf.page.get_fonts()[0][0], "ToUnicode", f"{table} 0 R")
    return pdf


def with_ligature(name):
    """Its last line shows `the office confirmed the deficit of the firm, 5 UK`."""
    pdf = Pdf().paragraph(72, 100, 450, prose(80))
    pdf.operators(r"BT /helv 12 Tf 72 500 Td (the of\001ce con\001rmed the de\001cit of the \001rm, 5 UK) Tj ET")
    pdf.file.xref_set_key(pdf.page.get_fonts()[0][0], "Encoding", "<</Differences[1/fi]>>")
    return renamed(pdf, {1: name})
