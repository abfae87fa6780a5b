"""The `ocr` lane: a page read from its pixels, or from its text layer where the pixels bear it out."""

from collections.abc import Sequence

from msgspec.structs import replace

from cluster.settings import ReadingSettings
from pipelines.checks.layer import LayerVerdict, judge_layer
from pipelines.documents.layer import Layer
from pipelines.imaging.blank import is_faint
from pipelines.imaging.ink import Pixels
from pipelines.layout.analyse import analyse
from pipelines.layout.asides import footer, set_aside
from pipelines.layout.boxes import map_boxes
from pipelines.layout.mending import mend_words
from pipelines.layout.sheet import Sheet
from pipelines.model.page import Block, Content
from pipelines.readers.ocr.confidence import STAMPED, TRUNCATED, UNREAD_FRACTION, assess, is_legible
from pipelines.readers.ocr.formulas import with_latex
from pipelines.readers.ocr.layers import layer_agreement, read_pictures
from pipelines.readers.ocr.models import DETECTOR, RECOGNISER, model_path
from pipelines.readers.ocr.network import NetworkBackend, OnnxNetwork
from pipelines.readers.ocr.orient import find_rotation, find_skew, is_mirrored
from pipelines.readers.ocr.recognition.identification import SURE, Choice, Recognisers
from pipelines.readers.ocr.recognition.paddle import PaddleRecogniser
from pipelines.readers.ocr.recognition.quantised import QuantisedBackend
from pipelines.readers.ocr.recognition.tessdata import missing_models
from pipelines.readers.ocr.recognition.transcriber import Transcriber
from pipelines.readers.ocr.recognition.transcript import Recogniser, Transcript
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.ocr.segmentation.detect import Detector, detection_scale
from pipelines.readers.ocr.segmentation.drawing import has_strokes
from pipelines.readers.ocr.segmentation.segment import Segments, segment
from pipelines.readers.ocr.segmentation.view import UprightScan
from pipelines.readers.ocr.words import find_runs
from pipelines.readers.text import read_layer

# Of a doubtful layer with OCR, to keep it. Earlier OCR must be about as good as a new reading would be, while a
# typeset layer is either exact or far off.
_MIN_SCAN_AGREEMENT = {"fast": 0.93, "balanced": 0.97, "best": 0.985}
_MIN_TYPESET_AGREEMENT = 0.93
_MOSTLY = 0.5
_PICTURES_CONFIDENCE = 0.97  # Some of a picture's print is missed, or has no sure place in the reading order.
_UNCHECKED_CONFIDENCE = 0.6
_UNCHECKED = "the text layer is doubtful, and OCR cannot check it; `pecia models pull` may get a model for its script"
_REVISION_DIGITS = 12
_WATERMARK_TILES = 4


class OcrReader:
    """Several threads may read at once, and on a GPU their lines share batches."""

    def __init__(
        self, settings: ReadingSettings, use_gpu: bool = False, *, backend: NetworkBackend | None = None
    ) -> None:
        """`backend` takes the place of the usual one, for benchmarks and tests."""
        self._min_scan_agreement = _MIN_SCAN_AGREEMENT[settings.quality]
        self.fallback: str | None = None  # Why it reads on the CPU, though it was asked to use a GPU.
        self._languages = settings.languages
        detector, recogniser = OnnxNetwork(model_path(DETECTOR)), OnnxNetwork(model_path(RECOGNISER))
        if use_gpu:
            try:
                self._start(backend or _cuda_backend(), detector, recogniser)
                return
            except Exception as error:  # Whatever keeps OCR off the card, the CPU can still read.
                self.fallback = str(error).partition("\n")[0] or type(error).__name__
                backend = None
        self._start(backend or QuantisedBackend(), detector, recogniser)

    def _start(self, backend: NetworkBackend, detector: OnnxNetwork, recogniser: OnnxNetwork) -> None:
        self._detector = Detector(backend.detector(detector))
        thrifty = isinstance(backend, QuantisedBackend)
        self._recognisers = Recognisers(PaddleRecogniser(recogniser, backend), self._languages, thrifty)
        self.on_gpu = backend.on_gpu

    def read(self, scan: Scan) -> Content:
        content = self._read_layer(scan, scan.layer) if scan.layer else None
        return content or self._read_pixels(scan)

    def _read_layer(self, scan: Scan, layer: Layer) -> Content | None:
        """The layer's reading with the text of its pictures, or None if the pixels contradict the layer."""
        verdict, scanned = judge_layer(layer), layer.hidden > _MOSTLY
        pixels = UprightScan(scan.pixels, layer.rotation).pixels
        lines = Transcriber(self._recognisers, pixels, crisp=verdict.trust == "sound")
        agreement = 1.0 if verdict.trust == "sound" else layer_agreement(layer.sheet, pixels, lines)
        if agreement is None:
            content = read_layer(layer, verdict)
            confidence = min(content.confidence, _UNCHECKED_CONFIDENCE)
            return replace(content, confidence=confidence, doubts=(_UNCHECKED, *content.doubts))
        if agreement < (self._min_scan_agreement if scanned else _MIN_TYPESET_AGREEMENT):
            return None
        # Earlier OCR may have skipped any part of the page.
        pictures = [(0, 0, layer.sheet.width, layer.sheet.height)] if scanned else verdict.pictures
        sheet, read = read_pictures(layer.sheet, pictures, pixels, self._detector, lines)
        content = read_layer(replace(layer, sheet=sheet), LayerVerdict("sound"))
        if sheet != layer.sheet:
            model, revision = _credit(lines.credits(read))
            content = replace(content, model=f"{content.model}+{model}", revision=f"{content.revision}+{revision}")
            content = replace(content, confidence=content.confidence * _PICTURES_CONFIDENCE)
        return replace(content, confidence=content.confidence * agreement)

    def _read_pixels(self, scan: Scan) -> Content:
        view, page, choice = self._set_upright(scan)
        transcriber = Transcriber(self._recognisers, page.pixels, choice)
        lines = transcriber.transcribe(page.strips)
        model, revision = _credit(transcriber.credits(lines))
        if choice.quality < SURE and is_faint(page.ink) and self._is_mirrored(lines, page.pixels):
            lines = [line for line in lines if is_legible(line) and not self._is_mirrored([line], page.pixels)]
            if not lines:  # All of it is on the other side of the leaf.
                return Content(model=model, revision=revision)
        sheet = _sheet(page, lines)
        faults = {
            TRUNCATED: scan.truncated,
            UNREAD_FRACTION: transcriber.has_unread_fraction,
            STAMPED: page.watermark is not None and page.watermark.cleaned is None,
        }
        found = [fault for fault, applies in faults.items() if applies]
        confidence, doubts = assess(lines, sheet, page.ink, found, bool(missing_models()))
        body, asides = set_aside(sheet)
        blocks = tuple(with_latex(block, lines, page.pixels) for block in mend_words(analyse(body)))
        blocks = map_boxes((*blocks, *self._watermark(view, page, sheet), *asides), view.as_shown)
        if not blocks and (doubts or has_strokes(page.ink)):  # A sketch, or illegible writing, is no blank page.
            blocks = (Block("figure", "", (0, 0, 1, 1), confidence),)
        return Content(blocks, confidence, doubts, model, revision, rotation=view.rotation)

    def _set_upright(self, scan: Scan) -> tuple[UprightScan, Segments, Choice]:
        scale = detection_scale(scan.pixels, scan.glyph_px)
        strips = self._detector.find(scan.pixels, scale)
        rotation, choice = find_rotation(scan.pixels, strips, self._recognisers)
        if rotation:
            strips = self._detector.find(UprightScan(scan.pixels, rotation).pixels, scale)
        view = UprightScan(scan.pixels, rotation, find_skew(strips))
        return (
            view,
            segment(view.pixels, list(map(view.levelled, strips)), self._detector, scale, self._recognisers.paddle),
            choice,
        )

    def _watermark(self, view: UprightScan, page: Segments, sheet: Sheet) -> list[Block]:
        """The wording of one that was erased, as a footer."""
        if page.watermark is None or page.watermark.cleaned is None:
            return []
        longest = sorted(page.watermark.strips, key=lambda strip: -strip.length)[:_WATERMARK_TILES]
        tile = max(self._recognisers.paddle.read(view.pixels, longest), key=lambda line: line.evidence)
        return [footer([run], sheet) for run in find_runs(view.pixels, [tile]).level if is_legible(tile)]

    def _is_mirrored(self, lines: list[Transcript], pixels: Pixels) -> bool:
        return is_mirrored(lines, pixels, self._recognisers.paddle)


def _sheet(page: Segments, lines: Sequence[Transcript]) -> Sheet:
    height, width = page.pixels.shape
    level, sideways = find_runs(page.pixels, lines)
    runs = (*level, *((box,) for box in page.tick_boxes))
    return Sheet(width, height, runs, page.rules, page.pictures, scanned=True, sideways=sideways, gutters=page.gutters)


def _credit(recognisers: Sequence[Recogniser]) -> tuple[str, str]:
    """Their names and their checksums."""
    names = "+".join(recogniser.name for recogniser in recognisers)
    return names, "+".join(recogniser.revision[:_REVISION_DIGITS] for recogniser in recognisers)


def _cuda_backend() -> NetworkBackend:
    from pipelines.readers.ocr.gpu.backend import cuda_backend  # Torch takes seconds to import, and 200 MB.

    return cuda_backend()
