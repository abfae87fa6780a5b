import hashlib
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageFile, ImageOps, TiffImagePlugin

from pipelines.documents.base import MAX_SIDE_PX, DocumentError
from pipelines.documents.images import TRUNCATED
from pipelines.documents.opening import open_document
from tests.scans import encoded, grainy, ink_box, note, paper, pixels, saved

FORMATS = ("TIFF", "JPEG", "JPEG2000", "PNG")
CORNER = (0, 0, 0.5, 0.25)


def cornered() -> Image.Image:
    """White, with CORNER black, so that every turn and flip shows."""
    page = paper((160, 120))
    page.paste(0, (0, 0, 80, 30))
    return page


def rendered(path: Path, page: int = 1, dpi: float = 100, max_pixels: int = 500_000) -> Image.Image:
    return open_document([path]).render(page, dpi, max_pixels)


def assert_cornered(image: Image.Image) -> None:
    assert image.mode == "RGB"
    assert ink_box(image) == pytest.approx(CORNER, abs=0.02)
    assert pixels(image)[-1, -1] > 245


@pytest.mark.parametrize("format", FORMATS)
def test_format_is_told_by_content(tmp_path: Path, format: str) -> None:
    assert_cornered(rendered(saved(cornered(), tmp_path / "misnamed.PDF", format)))


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("1", "TIFF", {"compression": "group4"}),
        ("L", "TIFF", {"big_tiff": True}),
        ("L", "JPEG2000", {"no_jp2": True}),
        ("P", "PNG", {}),
        ("RGB", "TIFF", {"compression": "tiff_lzw"}),
        ("CMYK", "TIFF", {}),
        ("CMYK", "JPEG", {}),
        ("LAB", "TIFF", {}),
        ("F", "TIFF", {}),
    ],
)
def test_colour_modes_and_variants(tmp_path: Path, mode: str, format: str, options: dict[str, object]) -> None:
    image = cornered().convert("RGB").convert(mode)
    assert_cornered(rendered(saved(image, tmp_path / "scan", format, **options)))


@pytest.mark.parametrize("format", ["TIFF", "PNG", "JPEG2000"])
@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_grey_is_scaled_not_clipped(tmp_path: Path, format: str, white: int) -> None:
    levels = np.where(pixels(cornered()) > 0, white, white // 5).astype(np.uint16)
    image = rendered(saved(Image.fromarray(levels), tmp_path / "deep", format))
    assert_cornered(image)
    assert pixels(image)[0, 0] == pytest.approx(51, abs=1)


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_transparency_lies_on_white(tmp_path: Path, mode: str) -> None:
    image = paper((160, 120), 0).convert(mode)
    image.putalpha(ImageOps.invert(cornered()))
    assert_cornered(rendered(saved(image, tmp_path / "clear.png")))


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, Image.Transpose.FLIP_LEFT_RIGHT),
        (3, Image.Transpose.ROTATE_180),
        (5, Image.Transpose.TRANSPOSE),
        (6, Image.Transpose.ROTATE_90),
        (8, Image.Transpose.ROTATE_270),
    ],
)
def test_exif_orientation_is_applied(tmp_path: Path, format: str, orientation: int, stored: Image.Transpose) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    path = saved(cornered().transpose(stored), tmp_path / "photo", format, exif=exif)
    source, image = open_document([path]).facts(1).image, rendered(path)
    assert source and (source.width_px, source.height_px) == (160, 120)
    assert image.width / image.height == pytest.approx(4 / 3, abs=0.01)
    assert_cornered(image)


def test_facts_name_the_file_and_its_size(tmp_path: Path) -> None:
    path = saved(paper((600, 300)), tmp_path / "leaf.tif", "TIFF", dpi=(300, 300))
    facts = open_document([path]).facts(1)
    assert (facts.width_pt, facts.height_pt) == (144, 72)
    assert facts.image and (facts.image.dpi, facts.image.file) == (300, "leaf.tif")
    assert facts.image.checksum == hashlib.sha256(path.read_bytes()).hexdigest()


def test_fax_with_oblong_pixels_is_shown_in_proportion(tmp_path: Path) -> None:
    assert rendered(saved(paper((400, 200)), tmp_path / "fax", "TIFF", dpi=(200, 100))).size == (200, 200)


def test_image_without_a_resolution_is_taken_for_letter_size(tmp_path: Path) -> None:
    facts = open_document([saved(paper((85, 110)), tmp_path / "bare.png")]).facts(1)
    assert (facts.width_pt, facts.height_pt) == pytest.approx((612, 792))
    assert facts.image and facts.image.dpi is None


def test_tiff_has_a_page_for_each_frame_but_its_thumbnails(tmp_path: Path) -> None:
    with TiffImagePlugin.AppendingTiffWriter(tmp_path / "book.tif", new=True) as tiff:
        for tone, kind in ((10, 0), (99, 1), (20, 2), (30, 0)):
            paper((40, 40), tone).save(tiff, "TIFF", tiffinfo={ExifTags.Base.NewSubfileType: kind})
            tiff.newFrame()
    document = open_document([tmp_path / "book.tif"])
    assert document.page_count == 3
    assert [pixels(document.render(page, 10, 1000))[0, 0] for page in (1, 2, 3)] == [10, 20, 30]


@pytest.mark.parametrize("page", [0, 2])
def test_page_outside_the_document_is_refused(tmp_path: Path, page: int) -> None:
    with pytest.raises(IndexError):
        rendered(saved(cornered(), tmp_path / "leaf.png"), page)


def test_bad_image_in_a_volume_fails_only_its_page(tmp_path: Path) -> None:
    (tmp_path / "2.png").write_text("not an image")
    paths = [saved(cornered(), tmp_path / "1.png"), tmp_path / "2.png", saved(cornered(), tmp_path / "3.jpg", "JPEG")]
    volume = open_document(paths)
    with pytest.raises(DocumentError, match=r"2\.png") as caught:
        volume.render(2, 100, 500_000)
    assert (volume.page_count, caught.value.code) == (3, "unsupported")
    assert_cornered(volume.render(3, 100, 500_000))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_cut_off_image_gives_what_is_left_and_says_so(tmp_path: Path, format: str) -> None:
    whole = encoded(grainy(note(), 3), format)
    (tmp_path / "cut").write_bytes(whole[: len(whole) * 3 // 4])
    image, complete = rendered(tmp_path / "cut"), rendered(saved(note(), tmp_path / "whole"))
    top = slice(image.height // 3)
    assert image.info[TRUNCATED]
    assert abs(pixels(image)[top].astype(int) - pixels(complete)[top]).mean() < 4
    assert TRUNCATED not in complete.info
    assert not ImageFile.LOAD_TRUNCATED_IMAGES


def test_image_too_large_to_decode_is_refused_from_its_header(tmp_path: Path) -> None:
    data = bytearray(encoded(cornered()))
    data[16:24] = struct.pack(">II", 90_000, 90_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    with pytest.raises(DocumentError, match="90,000 x 90,000") as caught:
        rendered(tmp_path / "huge.png")
    assert caught.value.code == "too_large"


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("size", [(1203, 905), (1280, 960)])
def test_large_image_is_reduced_whole(tmp_path: Path, format: str, size: tuple[int, int]) -> None:
    image = rendered(saved(cornered().resize(size), tmp_path / "poster", format), max_pixels=15_000)
    assert 14_000 < image.width * image.height <= 15_000
    assert_cornered(image)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 50_000), st.integers(1, 40), st.booleans(), st.floats(1, 3000), st.integers(1, 400_000))
def test_rendering_keeps_within_its_limits(
    tmp_path_factory: pytest.TempPathFactory, long: int, short: int, tall: bool, dpi: float, max_pixels: int
) -> None:
    path = saved(paper((short, long) if tall else (long, short)), tmp_path_factory.getbasetemp() / "strip.png")
    image = rendered(path, dpi=dpi, max_pixels=max_pixels)
    assert 1 <= image.width * image.height <= max_pixels
    assert max(image.size) <= MAX_SIDE_PX


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.sampled_from(FORMATS), st.floats(0, 1), st.lists(st.tuples(st.integers(0, 200), st.integers(0, 255))))
def test_damaged_image_renders_or_fails_with_a_cause(
    tmp_path_factory: pytest.TempPathFactory, format: str, kept: float, changes: list[tuple[int, int]]
) -> None:
    data = bytearray(encoded(cornered(), format))
    for position, value in changes[:3]:
        data[position % len(data)] = value
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(data[: round(len(data) * min(1, 2 * kept))])
    try:
        image = rendered(path, max_pixels=10_000)
    except DocumentError as error:
        assert error.code in ("damaged", "unsupported", "too_large") and error.message
    else:
        assert image.mode == "RGB" and image.width * image.height <= 10_000
