"""Colours that mean the same on every device: sRGB, which is the file's output intent, or those of a profile."""

from functools import cache
from typing import Any

import pymupdf
from pymupdf import mupdf

from pipelines.documents.encoded import PROFILE_SPACES
from pipelines.documents.pdf.objects import numbers
from pipelines.documents.pdf.streams import native

PROFILE_CLASSES = (b"scnr", b"mntr", b"prtr", b"spac")
NEWEST_PROFILE = 4


def srgb(space: mupdf.FzColorspace, colour: Any, params: mupdf.fz_color_params) -> str:
    target = mupdf.fz_device_rgb()
    converted = mupdf.ll_fz_convert_color(space.m_internal, colour, target.m_internal, None, params)
    return numbers(*(round(min(max(value, 0), 1), 4) for value in converted[:3]))


def profile_of(space: mupdf.FzColorspace) -> bytes | None:
    """Its ICC profile, if it has one that PDF/A allows. MuPDF has one for each of the device spaces."""
    if not mupdf.fz_colorspace_is_icc(space):
        return None
    with pymupdf.open() as scratch:  # The bindings give no other way to the bytes.
        written = mupdf.pdf_add_colorspace(native(scratch), space)
        profile: bytes = scratch.xref_stream(mupdf.pdf_to_num(mupdf.pdf_array_get(written, 1)))
    has_channels = profile[16:20] == PROFILE_SPACES.get(mupdf.fz_colorspace_n(space))
    return profile if has_channels and profile[12:16] in PROFILE_CLASSES and profile[8] <= NEWEST_PROFILE else None


@cache
def srgb_profile() -> bytes:
    profile = profile_of(mupdf.fz_device_rgb())
    assert profile
    return profile


class DefaultSpaces:
    """What a page means by grey, RGB and CMYK, where it has an output intent or default spaces of its own."""

    def __init__(self, defaults: mupdf.fz_default_colorspaces | None = None) -> None:
        devices = mupdf.fz_device_gray(), mupdf.fz_device_rgb(), mupdf.fz_device_cmyk()
        meant = mupdf.ll_fz_default_gray, mupdf.ll_fz_default_rgb, mupdf.ll_fz_default_cmyk
        self._meant = {
            device.m_internal_value(): _held(default(defaults)) for device, default in zip(devices, meant, strict=True)
        }

    def resolved(self, space: mupdf.fz_colorspace) -> mupdf.FzColorspace:
        return self._meant.get(int(space.this)) or _held(space)


def _held(space: mupdf.fz_colorspace) -> mupdf.FzColorspace:
    return mupdf.FzColorspace(mupdf.ll_fz_keep_colorspace(space))
