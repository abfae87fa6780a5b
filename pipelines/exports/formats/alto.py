"""ALTO 4.2, a file for each page."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pipelines.exports.context import SOFTWARE, VERSION, ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.page import ExportPage
from pipelines.exports.words import placed, scaled, spaced
from pipelines.exports.xml import SCHEMA_INSTANCE, add, xml_file
from pipelines.layout.writing import HYPHENS, join_lines
from pipelines.model.page import Block, Box, Line

NAMESPACE = "http://www.loc.gov/standards/alto/ns-v4#"
ROOT = {
    "xmlns": NAMESPACE,
    "xmlns:xsi": SCHEMA_INSTANCE,
    "xsi:schemaLocation": f"{NAMESPACE} http://www.loc.gov/standards/alto/v4/alto-4-2.xsd",
    "SCHEMAVERSION": "4.2",
}
UNITS_PER_POINT = 1200 / 72
ESTIMATED = "estimated_word_boxes"


class _Scale(NamedTuple):
    unit: str
    width: int
    height: int

    def place(self, box: Box) -> dict[str, int]:
        left, top, right, bottom = scaled(box, self.width, self.height)
        return {"HPOS": left, "VPOS": top, "WIDTH": right - left, "HEIGHT": bottom - top}


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    return (page_file(document, page, context) for page in document.pages(document.changed))


def page_file(document: ExportDocument, page: ExportPage, context: ExportContext) -> Output:
    return Output(f"{document.page_stem(page)}.xml", xml_file(_alto(document, page), context))


def _alto(document: ExportDocument, page: ExportPage) -> Element:
    root, scale = Element("alto", ROOT), _scale(page)
    steps = _describe(add(root, "Description"), document, page, scale)
    tags = add(root, "Tags")
    for kind in dict.fromkeys(block.type for block in page.blocks):
        add(tags, "LayoutTag", ID=kind, LABEL=kind)
    sheet = add(
        add(root, "Layout"),
        "Page",
        ID=f"page_{page.number}",
        PHYSICAL_IMG_NR=page.number,
        PRINTED_IMG_NR=page.facts and page.facts.label,
        PAGECLASS=None if page.status == "read" else page.status,
        QUALITY_DETAIL=page.note,
        PC=None if page.missing else _confidence(page.content.confidence),
        PROCESSINGREFS=" ".join(steps),
        WIDTH=scale.width or None,
        HEIGHT=scale.height or None,
    )
    if page.blocks:
        space = add(sheet, "PrintSpace", **scale.place((0, 0, 1, 1)))
        estimates = [
            _block(space, one, f"block_{page.number}_{n}", page, scale) for n, one in enumerate(page.blocks, 1)
        ]
        if any(estimates):
            add(tags, "OtherTag", ID=ESTIMATED, LABEL="Word boxes are estimated from the box of the block or line")
    return root


def _scale(page: ExportPage) -> _Scale:
    """Pixels where there is an image file to count them in."""
    if page.facts is None:
        return _Scale("pixel", 0, 0)
    if (image := page.facts.image) and image.file:
        return _Scale("pixel", image.width_px, image.height_px)
    return _Scale("inch1200", *(round(side * UNITS_PER_POINT) for side in (page.facts.width_pt, page.facts.height_pt)))


def _describe(description: Element, document: ExportDocument, page: ExportPage, scale: _Scale) -> list[str]:
    """Returns the ids of the processing steps."""
    add(description, "MeasurementUnit", scale.unit)
    source, name = add(description, "sourceImageInformation"), document.image_name(page)
    add(source, "fileName", name or document.title)
    if page.facts and page.facts.image and page.facts.image.checksum:
        add(source, "fileIdentifier", page.facts.image.checksum, fileIdentifierLocation="SHA-256")
    add(source, "documentIdentifier", document.doc_id, documentIdentifierLocation=SOFTWARE)
    for identifier in dict.fromkeys(one.identifier for one in document.state.sources.values() if one.identifier):
        add(source, "documentIdentifier", identifier, documentIdentifierLocation="catalogue")
    if title := document.description.title:  # ALTO has no element for it.
        add(source, "documentIdentifier", title, documentIdentifierLocation="title")
    if (reading := page.reading) is None:
        return []
    facts = {"lane": reading.lane, "model": page.content.model, "revision": page.content.revision}
    steps = {"reading": "contentGeneration"} | ({"correction": "contentModification"} if reading.corrected_by else {})
    for id_, category in steps.items():
        step = add(description, "Processing", ID=id_)
        add(step, "processingCategory", category)
        if id_ == "correction" or not reading.corrected_by:  # A corrected page has only the correction's time.
            add(step, "processingDateTime", reading.at.isoformat(timespec="seconds"))
        if id_ == "correction":
            add(step, "processingAgency", reading.corrected_by)
        else:
            add(step, "processingStepSettings", "; ".join(f"{key}: {one}" for key, one in facts.items() if one))
        software = add(step, "processingSoftware")
        add(software, "softwareName", SOFTWARE)
        add(software, "softwareVersion", VERSION)
    return list(steps)


def _block(space: Element, block: Block, id_: str, page: ExportPage, scale: _Scale) -> bool:
    """Returns whether its words' boxes are estimated."""
    lines, estimated = placed(block, page)
    place = scale.place(block.box)
    if block.type in ("table", "figure"):
        space = add(space, "ComposedBlock", ID=f"{id_}_{block.type}", TYPE=block.type, **place)
    if block.type == "figure":
        add(space, "Illustration", ID=f"{id_}_image", TAGREFS=block.type, **place)
    if lines:
        tags, turn = block.type + f" {ESTIMATED}" * estimated, page.content.rotation or None
        text = add(space, "TextBlock", ID=id_, TAGREFS=tags, LANG=page.content.language, ROTATION=turn, **place)
        elements = [_line(text, line, f"{id_}_{n}", scale) for n, line in enumerate(lines, 1)]
        if block.type not in ("table", "code"):
            _mend_hyphens(elements)
    return estimated


def _line(block: Element, line: Line, id_: str, scale: _Scale) -> Element:
    element = add(block, "TextLine", ID=id_, **scale.place(line.box))
    for n, word in enumerate(line.words):
        if n and spaced(line.words[n - 1], word, line):
            add(element, "SP")
        place = scale.place(word.box)
        add(element, "String", ID=f"{id_}_{n + 1}", CONTENT=word.text, WC=_confidence(word.confidence), **place)
    return element


def _mend_hyphens(lines: Sequence[Element]) -> None:
    """Both halves of a broken word carry the whole, which is what a library's index takes."""
    for line, following in pairwise(lines):
        first, second = line[-1], following[0]
        start, end = first.attrib["CONTENT"], second.attrib["CONTENT"]
        if start.endswith(HYPHENS) and "SUBS_TYPE" not in first.attrib and join_lines([start, end]) == start[:-1] + end:
            first.attrib |= {"CONTENT": start[:-1], "SUBS_TYPE": "HypPart1", "SUBS_CONTENT": start[:-1] + end}
            second.attrib |= {"SUBS_TYPE": "HypPart2", "SUBS_CONTENT": start[:-1] + end}
            add(line, "HYP", CONTENT=start[-1])


def _confidence(value: float) -> float:
    return round(min(max(value, 0), 1), 3)
