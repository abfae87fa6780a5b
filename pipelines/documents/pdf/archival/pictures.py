"""Images for the new file: with the source's compressed bytes where PDF/A allows them, and else without loss."""

import io
import re
import struct

import pymupdf
from PIL import Image
from pymupdf import mupdf

from pipelines.documents.encoded import in_fewest_bits, png_rows
from pipelines.documents.pdf.archival.colours import DefaultSpaces, profile_of
from pipelines.documents.pdf.archival.image_objects import ImageObjects
from pipelines.documents.pdf.objects import add_encoded_stream, add_stream, numbers
from pipelines.documents.pdf.streams import items

FILTERS = {
    mupdf.FZ_IMAGE_FLATE: "FlateDecode",
    mupdf.FZ_IMAGE_JPEG: "DCTDecode",
    mupdf.FZ_IMAGE_JPX: "JPXDecode",
    mupdf.FZ_IMAGE_FAX: "CCITTFaxDecode",
    mupdf.FZ_IMAGE_JBIG2: "JBIG2Decode",
    mupdf.FZ_IMAGE_RLD: "RunLengthDecode",
}
NUMBER_PARAMETERS = ("Predictor", "Colors", "BitsPerComponent", "Columns", "Rows", "K", "ColorTransform")
FLAG_PARAMETERS = ("EndOfLine", "EncodedByteAlign", "EndOfBlock", "BlackIs1")
DEPTHS = (1, 2, 4, 8, 16)
JP2_SIGNATURE = b"\0\0\0\x0cjP  \r\n\x87\n"
JP2_HEADER = re.compile(rb"jp2h\0\0\0\x16ihdr.{8}(.{3}).{3}", re.DOTALL)
JP2_COLOURS = re.compile(rb".{4}colr(?:\x01..\0\0\0[\x0c\x10\x11\x12]|\x02)", re.DOTALL)  # Named, or by a profile.
JP2_DEEPEST = 38


class Pictures:
    """Those of some pages of the new file. Each method gives the number of an image object."""

    def __init__(self, pdf: pymupdf.Document) -> None:
        self._pdf = pdf
        self._written: dict[int, tuple[int, mupdf.FzImage]] = {}  # By address, which stays theirs while they are held.
        self._shared: dict[bytes, int] = {}
        self.held_bytes = 0

    def of(self, found: mupdf.fz_image, objects: ImageObjects, spaces: DefaultSpaces) -> int:
        address = int(found.this)
        if address not in self._written:
            image = mupdf.FzImage(mupdf.ll_fz_keep_image(found))
            self._written[address] = self._add(image, objects.find(image), spaces), image
            self.held_bytes += mupdf.fz_image_size(image)
        return self._written[address][0]

    def of_pixmap(self, pixmap: mupdf.FzPixmap, mask: str = "") -> int:
        """`pixmap` is in sRGB."""
        size, samples = (pixmap.w(), pixmap.h()), mupdf.fz_pixmap_samples_memoryview(pixmap)
        if not pixmap.alpha():
            return self.of_pixels(Image.frombytes("RGB", size, samples), mask)
        image = Image.frombytes("RGBa", size, samples).convert("RGBA")
        if not mask and image.getchannel("A").getextrema() != (255, 255):
            mask = f"/SMask {self.of_pixels(image.getchannel('A'))} 0 R"
        return self.of_pixels(image.convert("RGB"), mask)

    def of_pixels(self, image: Image.Image, entries: str = "") -> int:
        image = in_fewest_bits(image)
        space = "/DeviceRGB" if image.mode == "RGB" else "/DeviceGray"
        return self._png(image, f"/ColorSpace{space}{entries}")

    def _add(self, image: mupdf.FzImage, source: mupdf.PdfObj, spaces: DefaultSpaces) -> int:
        found = image.m_internal
        if not found.colorspace:
            return self._mask(image, source)
        mask, mask_xref = "", 0
        if found.mask:
            key = "Mask" if found.mask.imagemask else "SMask"
            mask_xref = self._mask(image.mask(), mupdf.pdf_dict_gets(source, key))
            mask = f"/{key} {mask_xref} 0 R"
        matte = _numbers(mupdf.pdf_dict_getp(source, "SMask/Matte"))  # The colour that the pixels were blended with.
        has_colour_key = found.use_colorkey and not matte
        space = None if has_colour_key else self._colour_space(spaces.resolved(found.colorspace))
        if space and (xref := self._copied(image, source, f"/ColorSpace{space}{mask}")):
            if matte and mask_xref:
                self._pdf.xref_set_key(mask_xref, "Matte", f"[{matte}]")
            return xref
        pixmap = mupdf.fz_get_unscaled_pixmap_from_image(image)
        converted = mupdf.fz_convert_pixmap(
            pixmap,
            mupdf.fz_device_rgb(),
            mupdf.FzColorspace(),
            mupdf.FzDefaultColorspaces(None),
            mupdf.FzColorParams(),
            1,
        )
        return self.of_pixmap(converted, mask)

    def _mask(self, image: mupdf.FzImage, source: mupdf.PdfObj) -> int:
        """A stencil, or another image's soft mask. MuPDF decodes both to one channel of opacity."""
        is_stencil = image.m_internal.imagemask
        if xref := self._copied(image, source, "/ImageMask true" if is_stencil else "/ColorSpace/DeviceGray"):
            return xref
        pixmap = mupdf.fz_get_unscaled_pixmap_from_image(image)
        opacity = Image.frombytes("L", (pixmap.w(), pixmap.h()), mupdf.fz_pixmap_samples_memoryview(pixmap))
        return self._png(opacity.convert("1"), "/ImageMask true/Decode[1 0]") if is_stencil else self.of_pixels(opacity)

    def _colour_space(self, space: mupdf.FzColorspace) -> str | None:
        for name, device in (("/DeviceGray", mupdf.fz_device_gray()), ("/DeviceRGB", mupdf.fz_device_rgb())):
            if space.m_internal_value() == device.m_internal_value():
                return name
        if profile := profile_of(space):
            return f"[/ICCBased {self._once(profile, f'/N {mupdf.fz_colorspace_n(space)}')} 0 R]"
        return None

    def _copied(self, image: mupdf.FzImage, source: mupdf.PdfObj, entries: str) -> int | None:
        """None if PDF/A does not allow the source's encoding."""
        found = image.m_internal
        stored = mupdf.ll_fz_compressed_image_buffer(found)  # With all filters undone but the last.
        name = FILTERS.get(stored.params.type) if stored else None
        if not name or mupdf.pdf_to_name(_last(mupdf.pdf_dict_gets(source, "Filter"))) != name:
            return None
        data = mupdf.fz_buffer_extract_copy(mupdf.FzBuffer(mupdf.ll_fz_keep_buffer(stored.buffer)))
        if name == "JPXDecode":
            if found.imagemask or not _is_plain_jp2(data, found.n):
                return None
        elif found.bpc in DEPTHS:
            entries += f"/BitsPerComponent {found.bpc}"
        else:
            return None
        if decode := _numbers(mupdf.pdf_dict_gets(source, "Decode")):
            entries += f"/Decode[{decode}]"
        parameters = self._parameters(_last(mupdf.pdf_dict_gets(source, "DecodeParms")))
        return self._image((found.w, found.h), data, entries, name, parameters)

    def _parameters(self, source: mupdf.PdfObj) -> str:
        found = ""
        for key in NUMBER_PARAMETERS:
            if mupdf.pdf_is_number(value := mupdf.pdf_dict_gets(source, key)):
                found += f"/{key} {mupdf.pdf_to_int(value)}"
        for key in FLAG_PARAMETERS:
            if mupdf.pdf_is_bool(value := mupdf.pdf_dict_gets(source, key)):
                found += f"/{key} {'true' if mupdf.pdf_to_bool(value) else 'false'}"
        if mupdf.pdf_is_stream(symbols := mupdf.pdf_dict_gets(source, "JBIG2Globals")):
            found += f"/JBIG2Globals {self._once(mupdf.fz_buffer_extract(mupdf.pdf_load_stream(symbols)))} 0 R"
        return found

    def _png(self, image: Image.Image, entries: str) -> int:
        data = io.BytesIO()
        image.save(data, "PNG", compress_level=3)
        depth = f"/BitsPerComponent {1 if image.mode == '1' else 8}"
        layout = f"/Predictor 15/Colors {len(image.getbands())}{depth}/Columns {image.width}"
        return self._image(image.size, b"".join(png_rows(data.getvalue())), entries + depth, "FlateDecode", layout)

    def _image(self, size: tuple[int, int], data: bytes, entries: str, encoding: str, parameters: str) -> int:
        self.held_bytes += len(data)
        entries = f"/Type/XObject/Subtype/Image/Width {size[0]}/Height {size[1]}{entries}"
        return add_encoded_stream(self._pdf, data, entries, encoding, parameters)

    def _once(self, data: bytes, entries: str = "") -> int:
        if data not in self._shared:
            self._shared[data] = add_stream(self._pdf, data, entries)
        return self._shared[data]


def _last(value: mupdf.PdfObj) -> mupdf.PdfObj:
    """Of an array. Anything else stands for itself."""
    return [value, *items(value)][-1]


def _numbers(array: mupdf.PdfObj) -> str:
    return numbers(*map(mupdf.pdf_to_real, items(array)))


def _is_plain_jp2(data: bytes, channels: int) -> bool:
    """With no alpha, one depth for all channels, and one colour space of a kind that PDF/A allows."""
    header = JP2_HEADER.search(data) if data.startswith(JP2_SIGNATURE) else None
    if not header or not JP2_COLOURS.match(data, header.end()):
        return False
    stated, depth = struct.unpack(">HB", header[1])
    boxes = data[header.end() : data.find(b"jp2c")]
    return stated == channels and depth < JP2_DEEPEST and boxes.count(b"colr") == 1 and b"bpcc" not in boxes
