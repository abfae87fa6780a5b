"""What was entered in a dynamic XFA form, whose pages hold only a notice that some viewers cannot show it."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.parsers import expat

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.streams import from_catalogue, items, native_page, read_stream

MOST_BYTES = 20_000_000
UNSEEN = ("hidden", "invisible", "inactive")

_ENCODED = re.compile(r"[A-Za-z0-9+/=\s]{400,}")  # A picture or a file, if it has no words either.


def is_dynamic(pdf: pymupdf.Document) -> bool:
    """A static form has ordinary fields too, which are read from its pages."""
    packets = from_catalogue(pdf, "AcroForm/XFA")
    if not (mupdf.pdf_is_stream(packets) or mupdf.pdf_is_array(packets)):
        return False
    drawn_by_viewer = mupdf.pdf_to_bool(from_catalogue(pdf, "NeedsRendering"))
    if drawn_by_viewer or not mupdf.pdf_array_len(from_catalogue(pdf, "AcroForm/Fields")):
        return True
    return pdf.page_count == 1 and not mupdf.pdf_first_widget(native_page(pdf[0])).m_internal


def form_entries(pdf: pymupdf.Document) -> list[str]:
    packets = from_catalogue(pdf, "AcroForm/XFA")
    xml = b""
    for stream in filter(mupdf.pdf_is_stream, (packets, *items(packets))):
        part = read_stream(stream, MOST_BYTES - len(xml))
        if part is None:
            return []
        xml += part
    return entries_of(xml)


def entries_of(xml: bytes) -> list[str]:
    """`Caption: value` for each field that is filled in and shows. None if the XML is broken."""
    root = _parse(xml)
    if root is None:
        return []
    captions, unseen = _fields(root)
    entries = []
    for data in (child for datasets in root.iter("datasets") for child in datasets.findall("data")):
        for name, value in _values(data, unseen):
            entries.append(f"{captions.get(name, name).rstrip(': ')}: {value}")
    return entries


def _parse(xml: bytes) -> ElementTree.Element | None:
    """Tags lose their prefixes. A document type is refused, since its entities can expand without end."""

    def refuse(*_: object) -> None:
        raise ValueError("a form has no document type")

    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler = lambda tag, attributes: builder.start(tag.rpartition(":")[2], attributes)
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(xml.strip(), True)
    except (expat.ExpatError, ValueError, LookupError):
        return None
    return builder.close()


def _fields(root: ElementTree.Element) -> tuple[dict[str, str], set[str]]:
    """The caption of each field by its name, and the names of those that never show."""
    captions: dict[str, str] = {}
    shown: set[str] = set()
    unseen: set[str] = set()
    for field in (field for template in root.iter("template") for field in template.iter("field")):
        name, caption = field.get("name", ""), field.find("caption/value")
        secret = field.get("presence") in UNSEEN or field.find("ui/passwordEdit") is not None
        (unseen if secret else shown).add(name)
        if caption is not None and (text := _text(caption)):
            # Fields in different parts may share a name, and one's caption would mislabel the other.
            captions[name] = text if captions.get(name, text) == text else name
    return captions, unseen - shown


def _values(data: ElementTree.Element, unseen: set[str]) -> Iterator[tuple[str, str]]:
    pending = list(reversed(data))
    while pending:
        element = pending.pop()
        if element.tag in unseen:
            continue
        if len(element) and element[0].tag != "body":  # That is rich text.
            pending += reversed(element)
        elif (text := _text(element)) and not (_ENCODED.fullmatch(text) and len(text) > 40 * text.count(" ")):
            yield element.tag, text


def _text(element: ElementTree.Element) -> str:
    return " ".join(" ".join(element.itertext()).split())
