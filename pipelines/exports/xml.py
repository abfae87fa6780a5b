"""Builds XML whose text and attributes are always escaped."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from pipelines.exports.context import ExportContext
from pipelines.exports.escaping import writable

SCHEMA_INSTANCE = "http://www.w3.org/2001/XMLSchema-instance"


def add(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    """Attributes with no value are left out."""
    element = SubElement(parent, tag, {name: str(one) for name, one in attributes.items() if one not in (None, "")})
    element.text = text
    return element


def xml_file(root: Element, context: ExportContext) -> Path:
    indent(root)
    text = writable(tostring(root, encoding="unicode"))
    return context.text_file(['<?xml version="1.0" encoding="UTF-8"?>\n', text, "\n"])
