"""The `ocr` lane: a page read from its pixels, or from its text layer where the pixels bear it out."""

from msgspec.structs import replace

from cluster.settings import ReadingSettings
from pipelines.checks.layer import LayerVerdict, judge_layer
from pipelines.documents.layer import Layer
from pipelines.imaging.blank import is_faint
from pipelines.imaging.ink import Pixels, find_ink
from pipelines.layout.analyse import analyse
from pipelines.layout.boxes import map_boxes
from pipelines.layout.sheet import Sheet
from pipelines.model.page import Block, Content
from pipelines.readers.ocr.confidence import assess, is_illegible, is_legible
from pipelines.readers.ocr.detect import Detector, detection_scale
from pipelines.readers.ocr.drawing import find_drawing, has_strokes
from pipelines.readers.ocr.formulas import with_latex
from pipelines.readers.ocr.layers import layer_agreement, read_pictures
from pipelines.readers.ocr.lines import LineReader
from pipelines.readers.ocr.models import DETECTOR, RECOGNISER, extra_models, model_path
from pipelines.readers.ocr.network import NetworkBackend, OnnxBackend, OnnxNetwork
from pipelines.readers.ocr.orient import find_rotation, find_skew, is_mirrored
from pipelines.readers.ocr.recognise import Recogniser, Transcript, load_recogniser
from pipelines.readers.ocr.scan import Scan
from pipelines.readers.ocr.view import UprightScan
from pipelines.readers.ocr.words import find_runs
from pipelines.readers.text import read_layer

# Of a doubtful layer with OCR, to keep it. Earlier OCR must be about as good as a new reading would be, while a
# typeset layer is either exact or far off.
_MIN_SCAN_AGREEMENT = {"fast": 0.93, "balanced": 0.97, "best": 0.985}
_MIN_TYPESET_AGREEMENT = 0.93
_MOSTLY = 0.5
_PICTURES_CONFIDENCE = 0.97  # Some of a picture's print is missed, or has no sure place in the reading order.
_UNCHECKED_CONFIDENCE = 0.6
_UNCHECKED = "the text layer is doubtful, and OCR cannot check it; its script may need --language"
_REVISION_DIGITS = 12


class OcrReader:
    """Several threads may read at once, and on a GPU their lines share batches.

    The models of `settings.languages` must have been pulled.
    """

    def __init__(
        self, settings: ReadingSettings, use_gpu: bool = False, *, backend: NetworkBackend | None = None
    ) -> None:
        """`backend` takes the place of the usual one, for benchmarks and tests."""
        self._min_scan_agreement = _MIN_SCAN_AGREEMENT[settings.quality]
        self.fallback: str | None = None  # Why it reads on the CPU, though it was asked to use a GPU.
        detector = OnnxNetwork(model_path(DETECTOR))
        # The scripts that were asked for are the likelier ones, so they are tried first.
        recognisers = [load_recogniser(name) for name in (*extra_models(settings.languages), RECOGNISER)]
        if use_gpu:
            try:
                self._start(backend or _cuda_backend(), detector, recognisers)
                return
            except Exception as error:  # Whatever keeps OCR off the card, the CPU can still read.
                self.fallback = str(error).partition("\n")[0] or type(error).__name__
                backend = None
        self._start(backend or OnnxBackend(), detector, recognisers)

    def _start(self, backend: NetworkBackend, detector: OnnxNetwork, recognisers: list[OnnxNetwork]) -> None:
        self._detector = Detector(backend.detector(detector))
        self._recognisers = [Recogniser(network, backend) for network in recognisers]
        self.on_gpu = backend.on_gpu

    def read(self, scan: Scan) -> Content:
        content = self._read_layer(scan, scan.layer) if scan.layer else None
        return content or self._read_pixels(scan)

    def _read_layer(self, scan: Scan, layer: Layer) -> Content | None:
        """The layer's reading with the text of its pictures, or None if the pixels contradict the layer."""
        verdict, scanned = judge_layer(layer), layer.hidden > _MOSTLY
        pixels = UprightScan(scan.pixels, layer.rotation).pixels
        lines = LineReader(self._recognisers, pixels, crisp=verdict.trust == "sound")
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
            model, revision = self._credit(read)
            content = replace(content, model=f"{content.model}+{model}", revision=f"{content.revision}+{revision}")
            content = replace(content, confidence=content.confidence * _PICTURES_CONFIDENCE)
        return replace(content, confidence=content.confidence * agreement)

    def _read_pixels(self, scan: Scan) -> Content:
        view, lines = self._read_upright(scan)
        ink = find_ink(view.pixels)
        model, revision = self._credit(lines)
        if is_illegible(lines) and is_faint(ink) and self._is_mirrored(lines, view.pixels):
            lines = [line for line in lines if is_legible(line) and not self._is_mirrored([line], view.pixels)]
            if not lines:  # All of it is on the other side of the leaf.
                return Content(model=model, revision=revision)
        rules, pictures = find_drawing(view.pixels, ink, [line.strip for line in lines])
        height, width = view.pixels.shape
        runs = find_runs(view.pixels, lines)
        sheet = Sheet(width, height, runs.level, rules, pictures, scanned=True, sideways=runs.sideways)
        confidence, doubts = assess(lines, sheet, ink, scan.truncated)
        blocks = map_boxes((with_latex(block, lines, view.pixels) for block in analyse(sheet)), view.as_shown)
        if not blocks and (doubts or has_strokes(ink)):  # A sketch, or writing that cannot be read, is no blank page.
            blocks = (Block("figure", "", (0, 0, 1, 1), confidence),)
        return Content(blocks, confidence, doubts, model, revision, rotation=view.rotation)

    def _read_upright(self, scan: Scan) -> tuple[UprightScan, list[Transcript]]:
        scale = detection_scale(scan.pixels, scan.glyph_px)
        pixels, strips = scan.pixels, self._detector.find(scan.pixels, scale)
        lines = LineReader(self._recognisers, pixels)
        if rotation := find_rotation(strips, lines):
            pixels = UprightScan(pixels, rotation).pixels
            strips, lines = self._detector.find(pixels, scale), LineReader(self._recognisers, pixels)
        # Each line is cut out along its own slope, so only the layout needs the page to be level.
        view = UprightScan(scan.pixels, rotation, find_skew(strips))
        read = lines.read_all(strips)
        return view, [Transcript(view.levelled(line.strip), line.characters, line.model) for line in read]

    def _is_mirrored(self, lines: list[Transcript], pixels: Pixels) -> bool:
        return is_mirrored(lines, LineReader(self._recognisers, pixels[:, ::-1].copy()), pixels.shape[1])

    def _credit(self, lines: list[Transcript]) -> tuple[str, str]:
        """The names and the checksums of the recognisers behind these lines."""
        names = {line.model for line in lines} or {RECOGNISER}
        used = [recogniser.network for recogniser in self._recognisers if recogniser.network.name in names]
        return "+".join(net.name for net in used), "+".join(net.checksum[:_REVISION_DIGITS] for net in used)


def _cuda_backend() -> NetworkBackend:
    from pipelines.readers.ocr.gpu.backend import cuda_backend  # Torch takes seconds to import, and 200 MB.

    return cuda_backend()
