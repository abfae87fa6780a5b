"""The two PP-OCR models, which are installed with RapidOCR."""

from importlib.metadata import distribution
from pathlib import Path

DETECTOR = "PP-OCRv6_det_small"
RECOGNISER = "PP-OCRv6_rec_small"


def model_path(name: str) -> Path:
    return Path(str(distribution("rapidocr").locate_file(f"rapidocr/models/{name}.onnx")))
