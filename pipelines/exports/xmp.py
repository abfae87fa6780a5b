"""A PDF's XMP metadata: a whole packet for PDF/A, or the catalogue's data set in the packet that a source has."""

import re
from collections.abc import Mapping
from datetime import date
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from pipelines.exports.escaping import escaped

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
DC = "http://purl.org/dc/elements/1.1/"
PDFA_ID = "http://www.aiim.org/pdfa/ns/id/"
PECIA = "urn:pecia:xmp:1.0/"
PECIA_FIELD = "urn:pecia:xmp:1.0/field#"
# The kind of array that XMP wants for each of Dublin Core's elements. The others are plain text.
ARRAYS = {
    **dict.fromkeys(("title", "description", "rights"), "Alt"),
    **dict.fromkeys(("creator", "date"), "Seq"),
    **dict.fromkeys(("contributor", "publisher", "subject", "type", "relation", "language"), "Bag"),
}
# PDF/A wants a property that is not XMP's own to be declared in the file, with its type and its meaning.
OWN_PROPERTIES = {
    "Catalogue": ("Bag Field", "The columns of the document's row in the catalogue"),
    "PagesNotRead": ("Text", "The source's pages that are unread or failed"),
    "PagesAsImages": ("Text", "The source's pages that were rendered to images"),
}

_LANGUAGE = re.compile(r"[A-Za-z]{1,8}(?:-[A-Za-z0-9]{1,8})*")
_DATE = re.compile(r"[0-9]{4}(?:-[0-9]{2}){0,2}")


def pdfa_packet(elements: Mapping[str, str], fields: Mapping[str, str], pages: Mapping[str, str], producer: str) -> str:
    """`elements` are Dublin Core's. `pages` has lists of pages, by their names among OWN_PROPERTIES."""
    rows = "".join(_structure("field", name=name, value=value) for name, value in fields.items())
    own = "".join(f"<pecia:{name}>{escaped(text)}</pecia:{name}>" for name, text in pages.items())
    if rows:
        own += f"<pecia:Catalogue><rdf:Bag>{rows}</rdf:Bag></pecia:Catalogue>"
    return _packet(
        _description("<pdfaid:part>2</pdfaid:part><pdfaid:conformance>B</pdfaid:conformance>", pdfaid=PDFA_ID),
        _dublin_core(elements),
        _description(f"<pdf:Producer>{escaped(producer)}</pdf:Producer>", pdf="http://ns.adobe.com/pdf/1.3/"),
        _description(own, pecia=PECIA, field=PECIA_FIELD),
        _extension_schema(),
    )


def amended(packet: bytes, elements: Mapping[str, str]) -> str | None:
    """With these elements of Dublin Core, and without a claim to be PDF/A, which a changed file may not live up to.

    None if the packet can stay as it is.
    """
    if not elements and PDFA_ID.encode() not in packet:
        return None
    try:
        tree = minidom.parseString(packet.rstrip(b"\0"))
        root = tree.getElementsByTagNameNS(RDF, "RDF")[0]
    except (ExpatError, LookupError, ValueError):  # Absent, broken, or in an unknown encoding.
        return _packet(_dublin_core(elements))
    about = ""
    for description in root.getElementsByTagNameNS(RDF, "Description"):
        about = about or description.getAttributeNS(RDF, "about")
        for node in [*description.childNodes, *description.attributes.values()]:
            if node.namespaceURI == PDFA_ID or (node.namespaceURI == DC and node.localName in elements):
                if isinstance(node, minidom.Attr):
                    description.removeAttributeNode(node)
                else:
                    description.removeChild(node)
    (added,) = minidom.parseString(_packet(_dublin_core(elements))).getElementsByTagNameNS(RDF, "Description")
    added.setAttribute("xmlns:rdf", RDF)
    added.setAttributeNS(RDF, "rdf:about", about)  # All descriptions of a packet must be about the same thing.
    root.appendChild(tree.importNode(added, deep=True))
    return "".join(node.toxml() for node in tree.childNodes)


def _packet(*descriptions: str) -> str:
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}">\n{"".join(descriptions)}'
        '</rdf:RDF></x:xmpmeta>\n<?xpacket end="w"?>'
    )


def _description(properties: str, **namespaces: str) -> str:
    declared = "".join(f' xmlns:{prefix}="{uri}"' for prefix, uri in namespaces.items())
    return f'<rdf:Description rdf:about=""{declared}>{properties}</rdf:Description>\n'


def _dublin_core(elements: Mapping[str, str]) -> str:
    properties = ""
    for name, text in elements.items():
        if (name == "date" and not _is_date(text)) or (name == "language" and not _LANGUAGE.fullmatch(text)):
            continue  # XMP's types have no room for "c. 1850".
        value = escaped(text)
        if array := ARRAYS.get(name):
            language = ' xml:lang="x-default"' if array == "Alt" else ""
            value = f"<rdf:{array}><rdf:li{language}>{value}</rdf:li></rdf:{array}>"
        properties += f"<dc:{name}>{value}</dc:{name}>"
    return _description(properties, dc=DC)


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(f"{text}-01-01"[:10])
    except ValueError:
        return False
    return bool(_DATE.fullmatch(text))


def _extension_schema() -> str:
    properties = "".join(
        _structure("pdfaProperty", name=name, valueType=kind, category="external", description=meaning)
        for name, (kind, meaning) in OWN_PROPERTIES.items()
    )
    parts = "".join(
        _structure("pdfaField", name=name, valueType="Text", description=f"The column's {name}")
        for name in ("name", "value")
    )
    field = _structure(
        "pdfaType",
        f"<pdfaType:field><rdf:Seq>{parts}</rdf:Seq></pdfaType:field>",
        type="Field",
        namespaceURI=PECIA_FIELD,
        prefix="field",
        description="A column of the catalogue",
    )
    schema = _structure(
        "pdfaSchema",
        f"<pdfaSchema:property><rdf:Seq>{properties}</rdf:Seq></pdfaSchema:property>"
        f"<pdfaSchema:valueType><rdf:Seq>{field}</rdf:Seq></pdfaSchema:valueType>",
        schema="Pecia",
        namespaceURI=PECIA,
        prefix="pecia",
    )
    kinds = ("Schema", "Property", "Type", "Field")
    return _description(
        f"<pdfaExtension:schemas><rdf:Bag>{schema}</rdf:Bag></pdfaExtension:schemas>",
        pdfaExtension="http://www.aiim.org/pdfa/ns/extension/",
        **{f"pdfa{kind}": f"http://www.aiim.org/pdfa/ns/{kind.lower()}#" for kind in kinds},
    )


def _structure(prefix: str, markup: str = "", /, **texts: str) -> str:
    members = "".join(f"<{prefix}:{name}>{escaped(text)}</{prefix}:{name}>" for name, text in texts.items())
    return f'<rdf:li rdf:parseType="Resource">{members}{markup}</rdf:li>'
