"""hOCR 1.2, as XHTML that HTML parsers read alike."""

import re
from collections.abc import Iterator

from pipelines.exports.context import SOFTWARE, VERSION, ExportContext, Output, Outputs
from pipelines.exports.document import ExportDocument
from pipelines.exports.escaping import POLICY, escaped
from pipelines.exports.page import ExportPage
from pipelines.exports.words import placed, scaled, spaced
from pipelines.layout.writing import is_right_to_left
from pipelines.model.page import Block, BlockType, Box, Line

DPI = 300  # Of a page that is no scan.
CLASSES: dict[BlockType, str] = {
    "table": "ocr_table",
    "figure": "ocr_photo",
    "formula": "ocr_display",
    "header": "ocr_header",
    "footer": "ocr_footer",
    "caption": "ocr_caption",
}
CAPABILITIES = ("ocr_page", "ocr_carea", "ocr_par", "ocr_line", "ocrx_word", *CLASSES.values(), "ocrp_lang", "ocrp_dir")

_DELIMITERS = re.compile('[;"]')  # Readers split a title at these, and know no escapes.

Size = tuple[int, int]


def write(document: ExportDocument, context: ExportContext) -> Outputs:
    yield Output(f"{document.stem}.hocr", context.text_file(_parts(document)))


def _parts(document: ExportDocument) -> Iterator[str]:
    yield (
        '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE html>\n<html xmlns="http://www.w3.org/1999/xhtml">\n<head>\n'
        f'<meta http-equiv="Content-Type" content="text/html; charset=utf-8" />\n{POLICY}\n'
        f"{document.description.html_head}\n"
        f'<meta name="ocr-system" content="{SOFTWARE} {VERSION}" />\n'
        f'<meta name="ocr-capabilities" content="{" ".join(CAPABILITIES)} ocrp_wconf" />\n'
        f'<meta name="ocr-number-of-pages" content="{len(document.numbers)}" />\n</head>\n<body>\n'
    )
    for page in document.pages():
        yield from _page(page, document.image_name(page))
    yield "</body>\n</html>\n"


def _page(page: ExportPage, image: str | None) -> Iterator[str]:
    size, dpi = _size(page)
    content, reading = page.content, page.reading
    strings = {
        "image": image,
        "lpageno": page.facts and page.facts.label,
        "x_status": page.status,
        "x_note": page.note,
        "x_lane": reading and reading.lane,
        "x_model": content.model,
        "x_revision": content.revision,
        "x_corrected_by": reading and reading.corrected_by,
    }
    title = [_bbox((0, 0, 1, 1), size), f"ppageno {page.number - 1}", *([f"scan_res {dpi} {dpi}"] if dpi else [])]
    title += [f'{name} "{_DELIMITERS.sub("_", value)}"' for name, value in strings.items() if value]
    language = f' lang="{escaped(content.language)}"' if content.language else ""
    yield f'<div class="ocr_page" id="page_{page.number}" title="{escaped("; ".join(title))}"{language}>\n'
    for number, block in enumerate(page.blocks, 1):
        yield from _block(block, f"{page.number}_{number}", page, size)
    yield "</div>\n"


def _size(page: ExportPage) -> tuple[Size, int | None]:
    if page.facts is None:
        return (0, 0), None
    image = page.facts.image
    if image and image.file:
        return (image.width_px, image.height_px), round(image.dpi) if image.dpi else None
    dpi = max(round(image.dpi), 72) if image and image.dpi else DPI
    return (round(page.facts.width_pt * dpi / 72), round(page.facts.height_pt * dpi / 72)), dpi


def _block(block: Block, id_: str, page: ExportPage, size: Size) -> Iterator[str]:
    lines, estimated = placed(block, page)
    box, kind = _bbox(block.box, size), CLASSES.get(block.type, "ocr_carea")
    yield f'<div class="{kind}" id="block_{id_}" title="{box}; x_type {block.type}{"; x_estimated 1" * estimated}">\n'
    if lines:
        direction = "rtl" if is_right_to_left(block.text) else "ltr"
        yield f'<p class="ocr_par" id="par_{id_}" title="{box}" dir="{direction}">\n'
        yield from (_line(line, f"{id_}_{n}", page.content.rotation, size) for n, line in enumerate(lines, 1))
        yield "</p>\n"
    yield "</div>\n"


def _line(line: Line, id_: str, rotation: int, size: Size) -> str:
    words = "".join(
        (" " if n > 0 and spaced(line.words[n - 1], word, line) else "")
        + f'<span class="ocrx_word" id="word_{id_}_{n + 1}" '
        + f'title="{_bbox(word.box, size)}; x_wconf {round(100 * word.confidence)}">{escaped(word.text)}</span>'
        for n, word in enumerate(line.words)
    )
    angle = f"; textangle {rotation}" if rotation else ""
    return f'<span class="ocr_line" id="line_{id_}" title="{_bbox(line.box, size)}{angle}">{words}</span>\n'


def _bbox(box: Box, size: Size) -> str:
    return "bbox {} {} {} {}".format(*scaled(box, *size))
