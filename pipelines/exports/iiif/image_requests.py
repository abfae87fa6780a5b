"""Requests of the Image API 3 at level 1, with `!w,h` too."""

import re

from cluster.errors import UsageError
from pipelines.exports.iiif.images import Cut, Size

PROFILE = "level1"
EXTRA_FEATURES = ("sizeByConfinedWh",)

_PIXELS = "[0-9]{1,9}"
_REGION = re.compile(",".join([_PIXELS] * 4))
_SIZE = re.compile(rf"!?{_PIXELS},{_PIXELS}|{_PIXELS},|,{_PIXELS}")


def requested_cut(whole: Size, region: str, size: str) -> Cut:
    left, top, part = _region(whole, region)
    return Cut(left, top, part, _size(part, size))


def _region(whole: Size, text: str) -> tuple[int, int, Size]:
    if text == "full":
        return 0, 0, whole
    if text == "square":
        side = min(whole)
        return (whole.width - side) // 2, (whole.height - side) // 2, Size(side, side)
    if not _REGION.fullmatch(text):
        raise UsageError(f"the region is full, square or x,y,w,h in pixels, and not {text!r}")
    left, top, width, height = map(int, text.split(","))
    part = Size(min(width, whole.width - left), min(height, whole.height - top))
    if min(part) < 1:
        raise UsageError(f"the region {text} holds none of the image, which is {whole.width} by {whole.height}")
    return left, top, part


def _size(region: Size, text: str) -> Size:
    if text == "max":
        return region
    if not _SIZE.fullmatch(text):
        raise UsageError(f"the size is max, or one of `w,` `,h` `w,h` and `!w,h` in pixels, and not {text!r}")
    sides = [int(side) if side else None for side in text.removeprefix("!").split(",")]
    scales = [side / full for side, full in zip(sides, region, strict=True) if side is not None]
    if text.startswith("!"):
        scales = [min(*scales, 1)]
    if not all(0 < scale <= 1 for scale in scales):
        raise UsageError(f"the size {text} is empty, or larger than its region of {region.width} by {region.height}")
    return Size(region.times(scales[0]).width, region.times(scales[-1]).height)
