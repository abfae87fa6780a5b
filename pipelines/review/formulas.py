"""A block's mathematics as trees of MathML, which the web page builds without parsing any markup."""

from xml.etree.ElementTree import Element, fromstring

from msgspec import Struct

from pipelines.exports.mathml import mathml
from pipelines.model.page import Block
from pipelines.readers.vision.formats.latex import INLINE


class Math(Struct, frozen=True, omit_defaults=True):
    tag: str
    attributes: dict[str, str] = {}
    text: str = ""
    children: tuple["Math", ...] = ()


class Formula(Struct, frozen=True):
    latex: str  # As it stands in the text, with any brackets around it.
    math: Math


def formulas_of(block: Block) -> list[Formula]:
    """Those that can be set."""
    if block.type == "formula":
        markup = {block.text: mathml(block.text, block=True)}
    else:
        markup = {match[0]: mathml(match[1]) for match in INLINE.finditer(block.text) if block.type != "code"}
    elements = {latex: fromstring(one) for latex, one in markup.items()}
    return [Formula(latex, _tree(element)) for latex, element in elements.items() if element.tag == "math"]


def _tree(element: Element) -> Math:
    return Math(element.tag, element.attrib, element.text or "", tuple(map(_tree, element)))
