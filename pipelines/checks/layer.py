"""Whether a text layer says what the page shows."""

from collections import defaultdict
from typing import Literal

from msgspec import Struct

from pipelines.checks.lexical import malformed_share, strangeness, unpronounceability
from pipelines.documents.layer import SCAN_COVER, Layer, Picture
from pipelines.layout.geometry import area, clusters, grown, holds, intersection
from pipelines.layout.sheet import Rect, Token

Trust = Literal["sound", "doubtful", "unusable"]

# Each pair is where doubt begins, and where the layer is given up.
UNMAPPED = (0.02, 0.3)
MALFORMED = (0.12, 0.35)
STRANGENESS = (0.4, 0.9)
MISNAMED = (0, 0.5)  # The share of words with a glyph whose ink belies its name.
OCR_MALFORMED = 0.03  # Earlier OCR with more faults than this in sight has many more that are not.
OCR_FRAGMENTS = 0.5  # The share of one-character words in OCR of a drawing, or of a page on its side.
FONT_WORDS = 12  # One font can be wrong among sound ones. It is judged alone if it sets this many words.

READABLE_SHARE = 0.3
FONT_FAULTS = {"fonts without a Unicode mapping", "garbled text layer"}

STAMP_SHARE = 0.03  # A layer whose words cover less of a scan than this is a stamp or a header.
PAPER_SHARE = 0.35  # Of a picture, in one shade: less is a photograph.
PRINT_SHARE = 0.002  # Of the page, filled with print in one picture: about a line of text.
OUTLINE_SHARE = 0.004


class LayerVerdict(Struct, frozen=True):
    trust: Trust
    reasons: tuple[str, ...] = ()
    pictures: tuple[Rect, ...] = ()  # Regions of the sheet whose text the layer lacks, and that are worth OCR.
    partly_readable: bool = False  # Though unusable, it may say more than OCR can, as in a script that OCR lacks.


def judge_layer(layer: Layer) -> LayerVerdict:
    sheet = layer.sheet
    tokens = [token for run in (*sheet.runs, *sheet.sideways) for token in run]
    if not tokens:
        return LayerVerdict("unusable", (_why_textless(layer),))
    page_area, text_area = sheet.width * sheet.height, sum(area(token.rect) for token in tokens)
    printed = [image.rect for image in layer.images if _holds_print(image, page_area)]
    outlines = [rect for rect in layer.outlines if _lacks_text(rect, tokens, page_area)]

    faults = _faults(layer, tokens)
    if text_area < STAMP_SHARE * page_area and sum(map(area, printed)) > SCAN_COVER * page_area:
        faults["scan with only a stamp as text"] = "unusable"
    if "unusable" in faults.values():
        grave = tuple(reason for reason, trust in faults.items() if trust == "unusable")
        return LayerVerdict(
            "unusable", grave, partly_readable=set(grave) <= FONT_FAULTS and _is_partly_readable(layer, tokens)
        )

    reasons = list(faults)
    if printed:
        reasons.append("pictures that may hold text")
    if outlines:
        reasons.append("text drawn as curves")
    regions = clusters([*printed, *(grown(rect, 3) for rect in outlines)], 0, 0)
    pictures = tuple(intersection(rect, (0, 0, sheet.width, sheet.height)) for rect, _ in regions)
    return LayerVerdict("doubtful" if faults else "sound", tuple(reasons), pictures)


def _why_textless(layer: Layer) -> str:
    if not layer.marked:
        return "nothing on the page"
    return "text drawn as curves" if layer.outlines and layer.image_cover < SCAN_COVER else "no text layer"


def _faults(layer: Layer, tokens: list[Token]) -> dict[str, Trust]:
    words = [token.text for token in tokens if token.kind != "math"]
    prose = [token.text for token in tokens if token.kind == "text"]
    malformed, strange = malformed_share(prose or words), strangeness(words)
    faults = {
        "fonts without a Unicode mapping": _grade(layer.unmapped, UNMAPPED),
        "garbled text layer": _grade(max(malformed / MALFORMED[0], strange / STRANGENESS[0]), (1, float("inf"))),
    }
    # Odd letters alone may be a list of names, and odd words alone a program: pixels must decide those.
    if malformed >= MALFORMED[1] or (
        strange >= STRANGENESS[1] and (malformed >= MALFORMED[0] / 2 or unpronounceability(words) >= 1)
    ):
        faults["garbled text layer"] = "unusable"
    elif faults["garbled text layer"] == "sound" and garbled_fonts(tokens):
        faults["garbled text layer"] = "doubtful"
    if suspects := sum(token.suspect for token in tokens):
        faults["misnamed glyphs"] = _grade(suspects / len(tokens), MISNAMED)
    if layer.hidden > 0.5:
        fragments = sum(len(word) == 1 and word.isascii() for word in words) / max(len(words), 1)
        poor = malformed > OCR_MALFORMED or fragments > OCR_FRAGMENTS
        faults["poor earlier OCR" if poor else "earlier OCR"] = "unusable" if poor else "doubtful"
    return {reason: trust for reason, trust in faults.items() if trust != "sound"}


def _grade(value: float, limits: tuple[float, float]) -> Trust:
    return "unusable" if value >= limits[1] else "doubtful" if value >= limits[0] else "sound"


def _is_partly_readable(layer: Layer, tokens: list[Token]) -> bool:
    """Whether enough of its words are in sound fonts, and have every character named."""
    garbled = garbled_fonts(tokens)
    words = [token.text for token in tokens if token.font not in garbled and "\ufffd" not in token.text]
    if (
        layer.hidden > 0.5
        or layer.unmapped > 1 - READABLE_SHARE
        or len(words) < max(FONT_WORDS, READABLE_SHARE * len(tokens))
    ):
        return False
    return malformed_share(words) < MALFORMED[0] and strangeness(words) < STRANGENESS[0]


def garbled_fonts(tokens: list[Token]) -> set[str]:
    """On a page that has several."""
    by_font: defaultdict[str, list[str]] = defaultdict(list)
    for token in tokens:
        if token.kind == "text":
            by_font[token.font].append(token.text)
    return {
        font
        for font, words in by_font.items()
        if len(by_font) > 1 and len(words) >= FONT_WORDS
        # Only whole words count for their letters: an italic font may set nothing but variables.
        if malformed_share(words) >= MALFORMED[1] or strangeness(list(filter(str.isalpha, words))) >= STRANGENESS[1]
    }


def _holds_print(image: Picture, page_area: float) -> bool:
    return image.paper >= PAPER_SHARE and image.print_like * area(image.rect) >= PRINT_SHARE * page_area


def _lacks_text(rect: Rect, tokens: list[Token], page_area: float) -> bool:
    """Curves may have invisible text laid over them, which then speaks for them."""
    covered = sum(area(token.rect) for token in tokens if holds(rect, token.rect))
    return area(rect) >= OUTLINE_SHARE * page_area and covered < 0.3 * area(rect)
