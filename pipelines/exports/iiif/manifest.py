"""A document's manifest in the Presentation API 3, written a canvas at a time."""

import re
from collections import Counter
from typing import NamedTuple

from msgspec.json import encode

from pipelines.exports.description import Description
from pipelines.exports.formats import alto
from pipelines.exports.iiif.addresses import ALTO, TEXT, THUMBNAIL, WHOLE_IMAGE, Addresses
from pipelines.exports.iiif.images import Size, image_service
from pipelines.exports.iiif.ranges import Ranges
from pipelines.exports.iiif.search import search_services
from pipelines.exports.iiif.values import PRESENTATION, Json, labelled, language_map
from pipelines.exports.page import ExportPage

UNKNOWN_SIZE = Size(1654, 2339)  # A4.
RIGHT_TO_LEFT_SCRIPTS = ("Arab", "Hebr", "Syrc", "Thaa")
DIRECTIONS = ("left-to-right", "right-to-left", "top-to-bottom", "bottom-to-top")

_DIRECTION_COLUMN = re.compile(r"viewing[ _-]?direction", re.IGNORECASE)
# IIIF takes only these as `rights`, and only with http.
_LICENCE = re.compile(
    r"https?://((?:creativecommons\.org/(?:licenses|publicdomain)|rightsstatements\.org/vocab)/[\w./-]+)"
)


class PageImage(NamedTuple):
    size: Size | None  # None until the page is read.
    profile: str | None  # Of its image service, if it has one.


class ManifestWriter:
    """Its JSON is `start`, a `canvas` for each page, and `end`, which holds what only the pages can tell."""

    def __init__(self, description: Description, addresses: Addresses) -> None:
        self._description, self._addresses = description, addresses
        self._ranges, self._scripts = Ranges(addresses), Counter[str]()
        self._pages = self._noted = 0
        self._size = UNKNOWN_SIZE
        self._thumbnail: list[Json] | None = None

    def start(self) -> bytes:
        head = {"@context": PRESENTATION, **manifest_reference(self._description, self._addresses)}
        head |= _described(self._description)
        if self._addresses.service:
            head["service"] = search_services(self._addresses)
        return encode(head).removesuffix(b"}") + b',"items":['

    def canvas(self, page: ExportPage, image: PageImage | None) -> bytes:
        """A page whose size is not known takes that of the one before."""
        if image and image.size:
            self._size = image.size
        elif page.facts:
            self._size = Size.of(page.facts)
        canvas = _canvas(page, image, self._size, self._addresses)
        self._thumbnail = self._thumbnail or canvas.get("thumbnail")
        self._ranges.add(page)
        if page.content.script:
            self._scripts[page.content.script] += 1
        if page.note:
            self._noted += 1
        separator = b"," if self._pages else b""
        self._pages += 1
        return separator + encode(canvas)

    def end(self) -> bytes:
        tail: Json = {"viewingDirection": self._direction()}
        if summary := self._summary():
            tail["summary"] = language_map(summary)
        if self._thumbnail:
            tail["thumbnail"] = self._thumbnail
        if self._ranges.top:
            tail["structures"] = self._ranges.top
        return b"]," + encode(tail).removeprefix(b"{")

    def _direction(self) -> str:
        for column, value in self._description.fields.items():
            if _DIRECTION_COLUMN.fullmatch(column) and value.lower() in DIRECTIONS:
                return value.lower()
        backwards = sum(self._scripts[script] for script in RIGHT_TO_LEFT_SCRIPTS)
        return "right-to-left" if 2 * backwards > self._scripts.total() else "left-to-right"

    def _summary(self) -> str:
        parts = [self._description.dublin_core.get("description")]
        if self._noted:
            parts.append(f"The text of {self._noted:,} of {self._pages:,} pages is missing or may be wrong.")
        return "\n".join(filter(None, parts))


def manifest_reference(description: Description, addresses: Addresses) -> Json:
    return {"id": addresses.manifest, "type": "Manifest", "label": language_map(description.label)}


def _described(description: Description) -> Json:
    fields = {"Identifier": description.identifier, "Language": description.language, **description.fields}
    found: Json = {}
    if metadata := [labelled(label, value) for label, value in fields.items() if value]:
        found["metadata"] = metadata
    if rights := description.dublin_core.get("rights"):
        if licence := _LICENCE.fullmatch(rights):
            found["rights"] = f"http://{licence[1]}"
        else:
            found["requiredStatement"] = labelled("Rights", rights)
    return found


def _canvas(page: ExportPage, image: PageImage | None, size: Size, addresses: Addresses) -> Json:
    url, folder = addresses.canvas(page.number), addresses.page(page.number)
    label = (page.facts and page.facts.label) or str(page.number)
    paintings: list[Json] = []
    canvas: Json = {"id": url, "type": "Canvas", "label": language_map(label), **size._asdict()}
    canvas["items"] = [{"id": f"{url}/images", "type": "AnnotationPage", "items": paintings}]
    if page.note:
        canvas["summary"] = language_map(page.note, "en")
    if image:
        body = _jpeg(f"{folder}/{WHOLE_IMAGE}", image.size)
        if image.profile:
            body["service"] = [image_service(folder, image.profile)]
        paintings.append(
            {"id": f"{url}/image", "type": "Annotation", "motivation": "painting", "body": body, "target": url}
        )
        canvas["thumbnail"] = [_jpeg(f"{folder}/{THUMBNAIL}", image.size and image.size.thumbnail)]
    if page.blocks:
        canvas["annotations"] = [{"id": f"{folder}/{TEXT}", "type": "AnnotationPage"}]
        words = {"id": f"{folder}/{ALTO}", "type": "Dataset", "label": language_map("ALTO")}
        canvas["seeAlso"] = [words | {"format": "application/xml", "profile": alto.NAMESPACE}]
    return canvas


def _jpeg(url: str, size: Size | None) -> Json:
    return {"id": url, "type": "Image", "format": "image/jpeg", **(size._asdict() if size else {})}
