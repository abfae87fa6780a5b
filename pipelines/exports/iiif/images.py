"""A page's image: its size, its tiles, and drawing parts of it."""

import io
import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from PIL import Image

from pipelines.documents.base import MAX_SIDE_PX, Document
from pipelines.exports.iiif.values import Json
from pipelines.model.page import PageFacts

CONTEXT = "http://iiif.io/api/image/3/context.json"
VECTOR_DPI = 200
LEAST_SIDE_PX = 2048  # Of a PDF's page, whose size on paper cannot be trusted, and whose text may lie over a picture.
MAX_PIXELS = 100_000_000  # Drawing takes up to 8 bytes for each.
TILE_PX = 1024
THUMBNAIL_PX = 300
JPEG_QUALITY = 85


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, facts: PageFacts) -> Self:
        """Of the page's whole image, and of its canvas. An image file keeps its pixels."""
        width, height, scan = facts.width_pt, facts.height_pt, facts.image
        if scan and scan.file:
            scale = max(scan.width_px / width, scan.height_px / height)  # They differ for a fax.
        else:
            dpi = scan.dpi if scan and scan.dpi else VECTOR_DPI
            scale = max(dpi / 72, LEAST_SIDE_PX / max(width, height))
        scale = min(scale, math.sqrt(MAX_PIXELS / (width * height)), MAX_SIDE_PX / max(width, height))
        return cls(max(round(width * scale), 1), max(round(height * scale), 1))

    def times(self, scale: float) -> "Size":
        return Size(max(round(self.width * scale), 1), max(round(self.height * scale), 1))

    @property
    def thumbnail(self) -> "Size":
        return self.times(min(THUMBNAIL_PX / max(self), 1))


class Cut(NamedTuple):
    """A region of the whole image, in its pixels, and the size at which that is wanted."""

    left: int
    top: int
    region: Size
    size: Size

    @property
    def scale(self) -> float:
        return max(self.size.width / self.region.width, self.size.height / self.region.height)

    def path(self, whole: Size) -> str:
        """The Image API's canonical form, which is what viewers ask a folder of tiles for."""
        region = "full" if self.region == whole else f"{self.left},{self.top},{self.region.width},{self.region.height}"
        size = "max" if self.size == whole else f"{self.size.width},{self.size.height}"
        return f"{region}/{size}/0/default.jpg"


def scale_factors(whole: Size) -> list[int]:
    """At the last, one tile holds the page."""
    factors = [1]
    while max(whole) > factors[-1] * TILE_PX:
        factors.append(2 * factors[-1])
    return factors


def tiles(whole: Size, factor: int) -> tuple[Cut, ...]:
    step, cuts = TILE_PX * factor, []
    for top in range(0, whole.height, step):
        for left in range(0, whole.width, step):
            region = Size(min(step, whole.width - left), min(step, whole.height - top))
            size = Size(math.ceil(region.width / factor), math.ceil(region.height / factor))
            cuts.append(Cut(left, top, region, size))
    return tuple(cuts)


def image_service(url: str, profile: str) -> Json:
    return {"id": url, "type": "ImageService3", "profile": profile}


def image_info(url: str, profile: str, whole: Size) -> Json:
    return {
        "@context": CONTEXT,
        **image_service(url, profile),
        "protocol": "http://iiif.io/api/image",
        **whole._asdict(),
        "tiles": [{"width": TILE_PX, "height": TILE_PX, "scaleFactors": scale_factors(whole)}],
    }


def jpegs(document: Document, page: int, whole: Size, scale: float, cuts: Iterable[Cut]) -> Iterator[bytes]:
    """All from one rendering, at `scale` of the whole image. It may crash or end its process."""
    dpi = 72 * scale * whole.width / document.facts(page).width_pt
    image = document.render(page, dpi, MAX_PIXELS)
    for left, top, region, size in cuts:
        box = (
            left * image.width / whole.width,
            top * image.height / whole.height,
            (left + region.width) * image.width / whole.width,
            (top + region.height) * image.height / whole.height,
        )
        jpeg = io.BytesIO()
        image.resize(size, Image.Resampling.BICUBIC, box, reducing_gap=2).save(jpeg, "JPEG", quality=JPEG_QUALITY)
        yield jpeg.getvalue()
