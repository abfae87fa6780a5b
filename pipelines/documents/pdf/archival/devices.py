"""MuPDF devices that write down what a page draws. Their methods and arguments are MuPDF's."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import pymupdf
from pymupdf import mupdf

from pipelines.documents.pdf.archival import LONGEST_STRING
from pipelines.documents.pdf.archival.colours import DefaultSpaces, srgb
from pipelines.documents.pdf.archival.content import Content, Level
from pipelines.documents.pdf.archival.geometry import on_new_page, to_new_page
from pipelines.documents.pdf.archival.image_objects import ImageObjects
from pipelines.documents.pdf.archival.paths import entries, path_operators, sides, stroke_operators
from pipelines.documents.pdf.archival.pictures import Pictures
from pipelines.documents.pdf.archival.text import Typesetter
from pipelines.documents.pdf.objects import numbers, string
from pipelines.documents.pdf.truetype import EM

FILL, STROKE, FILL_AND_STROKE, INVISIBLE, CLIP = 0, 1, 2, 3, 7  # Text rendering modes.
SHADING_DPI = 150
SHADING_PIXELS = 4_000_000


class TextDevice(mupdf.FzDevice2):  # type: ignore[misc]
    """Writes a page's text, invisibly, and nothing else."""

    CALLS: tuple[str, ...] = ("fill_text", "stroke_text", "clip_text", "ignore_text", "begin_metatext", "end_metatext")

    def __init__(self, pdf: pymupdf.Document, typesetter: Typesetter) -> None:
        super().__init__()
        self._content, self._typesetter = Content(pdf), typesetter
        self._actual_texts: list[str | None] = []
        self._last_shown = ""
        self._failure: Exception | None = None
        for name in self.CALLS:
            setattr(self, name, partial(self._guarded, getattr(self, f"_{name}")))
            getattr(self, f"use_virtual_{name}")()

    def record(self, page: pymupdf.Page) -> str:
        """Its operators. A display list will not do, as it drops a lone line of glyphs that have no ink."""
        try:
            mupdf.fz_run_page(page.this, self, to_new_page(page), mupdf.FzCookie())
            mupdf.fz_close_device(self)
        finally:
            for name in self.CALLS:  # They refer to this device, which would outlive its page.
                delattr(self, name)
        if self._failure:
            raise ValueError(str(self._failure)) from self._failure
        return self._content.take()

    def _guarded(self, call: Callable[..., None], _: Any, *arguments: Any) -> int | None:
        """MuPDF would print an exception and go on without what it was drawing."""
        try:
            if not self._failure:
                call(*arguments)
        except Exception as error:
            self._failure = error
        return 0 if call.__name__ == "_begin_tile" else None  # No tile is in a cache.

    def _ignore_text(self, text: Any, ctm: Any, *_: Any) -> None:
        shown = self._typesetter.operators(text, ctm, None)
        if shown != self._last_shown:  # Text that is both filled and stroked comes twice.
            self._last_shown = shown
            self._content.draw(self._text_object(shown, INVISIBLE))

    def _fill_text(self, text: Any, ctm: Any, *_: Any) -> None:
        self._ignore_text(text, ctm)

    def _stroke_text(self, text: Any, stroke: Any, ctm: Any, *_: Any) -> None:
        self._ignore_text(text, ctm)

    def _clip_text(self, text: Any, ctm: Any, *_: Any) -> None:
        self._ignore_text(text, ctm)

    def _begin_metatext(self, kind: int, text: str | None) -> None:
        self._actual_texts.append((text or "") if kind == mupdf.FZ_METATEXT_ACTUALTEXT else None)

    def _end_metatext(self) -> None:
        del self._actual_texts[-1:]

    def _text_object(self, shown: str, mode: int) -> str:
        operators = f"BT {mode} Tr {shown} ET"
        for level, actual in enumerate(self._actual_texts):
            if actual is not None:
                self._actual_texts[level] = ""  # The first text object stands for all that it replaces.
                return f"/Span <</ActualText {string(actual[:LONGEST_STRING])}>> BDC {operators} EMC"
        return operators


class PageDevice(TextDevice):
    """Writes all that a page draws."""

    CALLS = (
        *TextDevice.CALLS,
        *("fill_path", "stroke_path", "fill_shade", "fill_image", "fill_image_mask", "set_default_colorspaces"),
        *("clip_path", "clip_stroke_path", "clip_stroke_text", "clip_image_mask", "pop_clip"),
        *("begin_mask", "end_mask", "begin_group", "end_group", "begin_tile", "end_tile"),
    )

    def __init__(self, pdf: pymupdf.Document, typesetter: Typesetter, pictures: Pictures, page: pymupdf.Page) -> None:
        super().__init__(pdf, typesetter)
        self._pictures, self._page, self._objects = pictures, page, ImageObjects(page)
        self._spaces = DefaultSpaces()
        self._backdrops: list[str | None] = []
        self._image_mask: tuple[int, Level] | None = None
        self._inherits_colour = False

    def _set_default_colorspaces(self, defaults: Any) -> None:
        self._spaces = DefaultSpaces(defaults)

    def _paint(self, space: Any, colour: Any, alpha: float, params: Any, *, stroking: bool = False) -> str:
        if self._inherits_colour:
            return ""
        paint = f"{srgb(self._spaces.resolved(space), colour, params)} {'RG' if stroking else 'rg'}"
        return paint + self._opacity(alpha, "CA" if stroking else "ca")

    def _opacity(self, alpha: float, key: str = "ca") -> str:
        return f" {self._content.state(f'/{key} {numbers(alpha)}')}" if alpha < 1 else ""

    def _fill_path(self, path: Any, even_odd: int, ctm: Any, *paint: Any) -> None:
        self._content.draw(f"{self._paint(*paint)} {path_operators(path, ctm)} {'f*' if even_odd else 'f'}")

    def _stroke_path(self, path: Any, stroke: Any, ctm: Any, *paint: Any) -> None:
        self._content.draw(f"{self._paint(*paint, stroking=True)} {_stroked(path, stroke, ctm)}")

    def _fill_text(self, text: Any, ctm: Any, *paint: Any) -> None:
        self._content.draw(f"{self._paint(*paint)} {self._text_object(self._drawn(text, ctm), FILL)}")

    def _stroke_text(self, text: Any, stroke: Any, ctm: Any, *paint: Any) -> None:
        pen = f"{self._paint(*paint, stroking=True)} {stroke_operators(stroke, mupdf.ll_fz_matrix_expansion(ctm))}"
        shown, drawn = self._drawn(text, ctm), self._content.level.operators
        fill = f"BT {FILL} Tr {shown} ET"
        if drawn and fill in drawn[-1]:  # As two text objects, its words would be found twice.
            drawn[-1] = drawn[-1].replace(fill, f"{pen} BT {FILL_AND_STROKE} Tr {shown} ET")
        else:
            self._content.draw(f"{pen} {self._text_object(shown, STROKE)}")

    def _drawn(self, text: Any, ctm: Any) -> str:
        return self._typesetter.operators(text, ctm, self._type3_glyph)

    def _type3_glyph(self, font: Any, gid: int, is_coloured: bool) -> str:
        scale = mupdf.fz_scale(EM, EM)
        self._inherits_colour = not is_coloured
        self._content.open()
        mupdf.ll_fz_run_t3_glyph(font, gid, scale.internal(), self.m_internal)
        self._inherits_colour = False
        return self._content.take()

    def _fill_image(self, image: Any, ctm: Any, alpha: float, _: Any) -> None:
        if image.mask and self._image_mask == (int(image.mask.this), self._content.level):
            self._content.level.close = str  # MuPDF has just clipped to the mask that the image object will carry.
        self._content.draw(f"{self._opacity(alpha)} {self._placed(image, ctm)}")

    def _fill_image_mask(self, image: Any, ctm: Any, *paint: Any) -> None:
        self._content.draw(f"{self._paint(*paint)} {self._placed(image, ctm)}")

    def _placed(self, image: Any, ctm: Any) -> str:
        return _image_operators(self._pictures.of(image, self._objects, self._spaces), mupdf.FzMatrix(ctm))

    def _fill_shade(self, shade: Any, ctm: Any, alpha: float, params: Any) -> None:
        """As an image, since the bindings do not show what a shading is made of."""
        clip = mupdf.FzRect(mupdf.ll_fz_device_current_scissor(self.m_internal))
        area = mupdf.fz_intersect_rect(clip, on_new_page(self._page.rect, self._page))
        if mupdf.fz_is_empty_rect(area):
            return
        scale = min(SHADING_DPI / 72, math.sqrt(SHADING_PIXELS / ((area.x1 - area.x0) * (area.y1 - area.y0))))
        box = mupdf.fz_irect_from_rect(mupdf.fz_transform_rect(area, mupdf.fz_scale(scale, scale)))
        pixmap = mupdf.fz_new_pixmap_with_bbox(mupdf.fz_device_rgb(), box, mupdf.FzSeparations(), 1)
        mupdf.fz_clear_pixmap(pixmap)
        device = mupdf.fz_new_draw_device(mupdf.fz_scale(scale, scale), pixmap)
        mupdf.ll_fz_fill_shade(device.m_internal, shade, ctm, 1, params)
        mupdf.fz_close_device(device)
        place = mupdf.FzMatrix(pixmap.w() / scale, 0, 0, pixmap.h() / scale, box.x0 / scale, box.y0 / scale)
        self._content.draw(f"{self._opacity(alpha)} {_image_operators(self._pictures.of_pixmap(pixmap), place)}")

    def _clip_path(self, path: Any, even_odd: int, ctm: Any, _: Any) -> None:
        clip = f"{path_operators(path, ctm)} {'W*' if even_odd else 'W'} n"
        self._content.open(lambda operators: f"{clip}\n{operators}")

    def _clip_text(self, text: Any, ctm: Any, *_: Any) -> None:
        clip = self._text_object(self._drawn(text, ctm), CLIP)
        self._content.open(lambda operators: f"{clip}\n{operators}")

    def _clip_stroke_path(self, path: Any, stroke: Any, ctm: Any, _: Any) -> None:
        self._content.open(partial(self._content.masked, mask=_stroked(path, stroke, ctm)))

    def _clip_stroke_text(self, text: Any, stroke: Any, ctm: Any, _: Any) -> None:
        pen = stroke_operators(stroke, mupdf.ll_fz_matrix_expansion(ctm))
        mask = f"{pen} {self._text_object(self._drawn(text, ctm), STROKE)}"
        self._content.open(partial(self._content.masked, mask=mask))

    def _clip_image_mask(self, image: Any, ctm: Any, _: Any) -> None:
        held, place = mupdf.FzImage(mupdf.ll_fz_keep_image(image)), mupdf.FzMatrix(ctm)
        backdrop = None if image.imagemask else "0 0 0"
        self._content.open(lambda drawn: self._content.masked(drawn, self._placed(held.m_internal, place), backdrop))
        self._image_mask = int(image.this), self._content.level

    def _begin_mask(self, _: Any, by_luminosity: int, space: Any, colour: Any, params: Any) -> None:
        backdrop = srgb(self._spaces.resolved(space), colour, params) if space and colour else "0 0 0"
        self._backdrops.append(backdrop if by_luminosity else None)
        self._content.open()

    def _end_mask(self, transfer: Any) -> None:
        self._content.open(partial(self._content.masked, mask=self._content.take(), backdrop=self._backdrops.pop()))

    def _begin_group(self, area: Any, _: Any, isolated: int, knockout: int, blend: int, alpha: float) -> None:
        state = self._content.state(f"/BM/{mupdf.fz_blendmode_name(blend)}/ca {numbers(alpha)}/CA {numbers(alpha)}")
        bounds, group = sides(area), ("/I true" if isolated else "") + ("/K true" if knockout else "")
        self._content.open(lambda operators: f"{state} /X{self._content.form(operators, bounds, group)} Do")

    def _begin_tile(self, area: Any, cell: Any, x_step: float, y_step: float, ctm: Any, *_: Any) -> None:
        """MuPDF goes on to draw one cell, at its place on the page."""
        place, back = entries(ctm), entries(mupdf.ll_fz_invert_matrix(ctm))
        layout = f"/BBox[{sides(cell)}]/XStep {numbers(x_step)}/YStep {numbers(y_step)}/Matrix[{place}]"
        filled = numbers(area.x0, area.y0, area.x1 - area.x0, area.y1 - area.y0)

        def close(operators: str) -> str:
            drawing = f"{back} cm /X{self._content.form(operators)} Do"
            pattern = self._content.stream(drawing, f"/Type/Pattern/PatternType 1/PaintType 1/TilingType 1{layout}")
            return f"/Pattern cs /P{pattern} scn {place} cm {filled} re f"

        self._content.open(close)

    def _pop_clip(self) -> None:
        self._content.close()

    _end_group = _end_tile = _pop_clip


def _stroked(path: Any, stroke: Any, ctm: Any) -> str:
    return f"{entries(ctm)} cm {stroke_operators(stroke)} {path_operators(path, mupdf.FzMatrix())} S"


def _image_operators(xref: int, place: mupdf.FzMatrix) -> str:
    """MuPDF has an image's first row at 0, and PDF has it at 1."""
    return f"{entries(mupdf.fz_concat(mupdf.FzMatrix(1, 0, 0, -1, 0, 1), place))} cm /X{xref} Do"
