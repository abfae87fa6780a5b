"""Image files as documents: one file, or a volume of them."""

import hashlib
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageFile, ImageOps, Jpeg2KImagePlugin, TiffImagePlugin, UnidentifiedImageError

from pipelines.documents.base import MAX_SIDE_PX, DocumentError
from pipelines.model.file_kinds import HEAD_BYTES, TIFF_SIGNATURES, sniff
from pipelines.model.page import PageFacts, SourceImage
from pipelines.sources.errors import AWAY_ERRNOS

TRUNCATED = "truncated"  # The key in a rendered image's `info` that says part of its file is missing.
MAX_DECODED_BYTES = 1 << 30  # Holds a colour A0 sheet at 400 dpi.

_FORMATS = ("TIFF", "JPEG", "JPEG2000", "PNG")
_PLAUSIBLE_DPI = (20, 20_000)  # Writers that know no resolution put 0 or 1.
_LETTER_SQUARE_INCHES = 8.5 * 11
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
_NOT_A_PAGE = 0b101  # The bits of a TIFF's NewSubfileType that mark a thumbnail or a mask.
_MAX_HALVINGS = 5  # The resolution levels that JPEG 2000 encoders write by default.
_WIDE_MODES = ("I", "F", "I;16", "I;16L", "I;16B", "I;16N")

# Pillow's own limit would refuse large JPEGs, which decode reduced. MAX_DECODED_BYTES stands in for it.
Image.MAX_IMAGE_PIXELS = None


class _ImageFrame(NamedTuple):
    path: Path
    position: int


class _Shape(NamedTuple):
    """An image as a viewer shows it."""

    width_px: int
    height_px: int
    width_in: float
    height_in: float
    dpi: float | None

    def pixels_at(self, dpi: float, max_pixels: int) -> tuple[int, int]:
        dpi = min(dpi, math.sqrt(max_pixels / (self.width_in * self.height_in)))
        dpi = min(dpi, MAX_SIDE_PX / max(self.width_in, self.height_in))
        width, height = (max(1, int(inches * dpi + 1e-6)) for inches in (self.width_in, self.height_in))
        return min(width, max_pixels), min(height, max_pixels)


class ImageDocument:
    """Holds no file open, so a bad image fails only its own page."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._frames = [_ImageFrame(path, position) for path in paths for position in _page_positions(path)]
        self._checksums: dict[Path, str] = {}
        self.page_count = len(self._frames)
        self.metadata: dict[str, str] = {}

    def check_header(self) -> None:
        """Raises DocumentError unless the first file can be opened."""
        with _opened(_ImageFrame(self._frames[0].path, 0)):
            pass

    def facts(self, page: int) -> PageFacts:
        frame = self._frame(page)
        with _opened(frame) as image:
            shape = _shape(image)
            source = SourceImage(shape.width_px, shape.height_px, shape.dpi, frame.path.name, self._checksum(frame))
        return PageFacts(shape.width_in * 72, shape.height_in * 72, image=source)

    def layer(self, page: int) -> None:
        return None

    def render(self, page: int, dpi: float, max_pixels: int) -> Image.Image:
        frame = self._frame(page)
        try:
            return _rendered(frame, dpi, max_pixels)
        except DocumentError as error:
            if error.code != "damaged":
                raise
            with _accepting_truncation():
                remains = _rendered(frame, dpi, max_pixels)
            if len(set(remains.convert("L").getextrema())) == 1:  # Nothing was decoded.
                raise
        remains.info[TRUNCATED] = True
        return remains

    def digests(self, on_page: Callable[[], None]) -> Iterator[bytes | None]:
        """An image's own file cannot change and leave it as it was. A volume goes by its files' checksums."""
        return iter(())

    def close(self) -> None:
        pass

    def _frame(self, page: int) -> _ImageFrame:
        if not 1 <= page <= self.page_count:
            raise IndexError(f"page {page} is not among the {self.page_count} of this document")
        return self._frames[page - 1]

    def _checksum(self, frame: _ImageFrame) -> str:
        if frame.path not in self._checksums:
            with frame.path.open("rb") as file:
                self._checksums[frame.path] = hashlib.file_digest(file, "sha256").hexdigest()
        return self._checksums[frame.path]


@contextmanager
def _opened(frame: _ImageFrame) -> Iterator[ImageFile.ImageFile]:
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # Pillow warns of every oddity in a file's metadata.
            frame.path.open("rb") as file,  # Given a path, Pillow 13 maps a raw TIFF, and garbles a sideways one.
            Image.open(file, formats=_FORMATS) as image,
        ):
            image.seek(frame.position)
            yield image
    except DocumentError:
        raise
    except UnidentifiedImageError:
        if sniff(_head(frame.path)) == "image":
            raise DocumentError("damaged", f"the header of {frame.path.name} is damaged or cut off") from None
        raise DocumentError("unsupported", f"{frame.path.name} is not a TIFF, JPEG, JPEG 2000 or PNG") from None
    except MemoryError:
        raise DocumentError("too_large", f"{frame.path.name} does not fit in memory") from None
    except Exception as error:  # Pillow's decoders raise many kinds on bad data, SyntaxError and KeyError among them.
        if isinstance(error, OSError) and error.errno in AWAY_ERRNOS:
            raise
        cause = getattr(error, "strerror", None) or error
        raise DocumentError("damaged", f"{frame.path.name} cannot be decoded: {cause}") from None


@contextmanager
def _accepting_truncation() -> Iterator[None]:
    ImageFile.LOAD_TRUNCATED_IMAGES = True
    try:
        yield
    finally:
        ImageFile.LOAD_TRUNCATED_IMAGES = False


def _head(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(HEAD_BYTES)
    return b""


def _page_positions(path: Path) -> list[int]:
    """The frames of a file that are pages. One that cannot be read counts, so that it fails with a reason."""
    if not _head(path).startswith(TIFF_SIGNATURES):
        return [0]
    positions, position = [], 0
    try:
        with _opened(_ImageFrame(path, 0)) as image, suppress(EOFError):
            while True:
                if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _NOT_A_PAGE:
                    positions.append(position)
                position += 1
                image.seek(position)
    except DocumentError:
        positions.append(position)
    return positions or [0]


def _is_sideways(image: Image.Image) -> bool:
    # The base method reads the header alone, where PNG's would decode the whole image.
    return Image.Image.getexif(image).get(ExifTags.Base.Orientation) in _SIDEWAYS_ORIENTATIONS


def _shape(image: Image.Image) -> _Shape:
    width, height = image.size
    dpi_x, dpi_y = map(float, image.info.get("dpi", (0, 0)))
    if _is_sideways(image):
        dpi_x, dpi_y = dpi_y, dpi_x
        if not isinstance(image, TiffImagePlugin.TiffImageFile):  # Whose size Pillow has turned already.
            width, height = height, width
    if all(_PLAUSIBLE_DPI[0] <= dpi <= _PLAUSIBLE_DPI[1] for dpi in (dpi_x, dpi_y)):
        return _Shape(width, height, width / dpi_x, height / dpi_y, round(max(dpi_x, dpi_y), 1))
    assumed_dpi = math.sqrt(width * height / _LETTER_SQUARE_INCHES)
    return _Shape(width, height, width / assumed_dpi, height / assumed_dpi, None)


def _rendered(frame: _ImageFrame, dpi: float, max_pixels: int) -> Image.Image:
    with _opened(frame) as image:
        shape = _shape(image)
        size = shape.pixels_at(dpi, max_pixels)
        _decode(image, reduction=min(shape.width_px // size[0], shape.height_px // size[1]))
        ImageOps.exif_transpose(image, in_place=True)
        return _flattened(image).resize(size, Image.Resampling.BICUBIC, reducing_gap=2).convert("RGB")


def _decode(image: ImageFile.ImageFile, reduction: int) -> None:
    """Loads the pixels, at as little as 1/`reduction` of their width where the format can."""
    width, height = image.size
    halvings = 0
    if reduction > 1 and isinstance(image, Jpeg2KImagePlugin.Jpeg2KImageFile):
        halvings = min(int(math.log2(reduction)), _MAX_HALVINGS)
        # Pillow rounds a reduced size to the nearest pixel and OpenJPEG rounds it up; decoding fails if they differ.
        while any(0 < side % 2**halvings < 2**halvings / 2 for side in image.size):
            halvings -= 1
        image.reduce = halvings
    elif reduction > 1:
        image.draft(None, (width // reduction, height // reduction))
    bytes_a_pixel = 1 if image.mode in ("1", "L") else 4
    if image.width * image.height * bytes_a_pixel / 4**halvings > MAX_DECODED_BYTES:
        raise DocumentError("too_large", f"the image has {width:,} x {height:,} pixels; reduce it or cut it in parts")
    image.load()


def _flattened(image: Image.Image) -> Image.Image:
    """In 8-bit grey or RGB, on white paper."""
    if image.mode in _WIDE_MODES:
        # Scanners store 10 to 16 bits in these, so the brightest value is the only safe white.
        levels = np.nan_to_num(np.array(image, np.float32), copy=False)
        levels *= 255 / (levels.max() or 1)
        return Image.fromarray(levels.clip(0, 255, out=levels).astype(np.uint8))
    if image.has_transparency_data:
        paper, overlay = Image.new("RGB", image.size, "white"), image.convert("RGBA")
        paper.paste(overlay, mask=overlay)
        return paper
    if image.mode in ("L", "RGB"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")
