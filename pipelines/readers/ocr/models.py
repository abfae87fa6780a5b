"""The PP-OCR models: two that come with RapidOCR, and a recogniser to fetch for each script that those lack."""

import hashlib
import os
import tempfile
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import NamedTuple

import yaml
from platformdirs import user_cache_path

from cluster.errors import PeciaError, UsageError

DETECTOR = "PP-OCRv6_det_small"
RECOGNISER = "PP-OCRv6_rec_small"
FOLDER_VARIABLE = "PECIA_OCR_MODELS"

_TIMEOUT_S = 30

# ISO 639-1 codes by recogniser.
_LANGUAGES = {
    RECOGNISER: (
        "af az bs ca cs cy da de en es et eu fi fr ga gl hr hu id is it ja ku la lb lt lv mi ms mt nb nl nn no oc "
        "pl pt qu rm ro sk sl sq sv sw tl tr uz vi zh"
    ),
    "arabic_PP-OCRv5_rec_mobile": "ar fa ps sd ug ur",
    "cyrillic_PP-OCRv5_rec_mobile": "ab av ba be bg ce cv kk kv ky mk mn os ru sr tg tt uk",
    "devanagari_PP-OCRv5_rec_mobile": "bh hi mr ne sa",
    "el_PP-OCRv5_rec_mobile": "el",
    "korean_PP-OCRv5_rec_mobile": "ko",
    "ta_PP-OCRv5_rec_mobile": "ta",
    "te_PP-OCRv5_rec_mobile": "te",
    "th_PP-OCRv5_rec_mobile": "th",
}
_RECOGNISERS = {code: name for name, codes in _LANGUAGES.items() for code in codes.split()}


class ModelFile(NamedTuple):
    url: str
    sha256: str


def check_languages(languages: Sequence[str]) -> None:
    for code in languages:
        if code not in _RECOGNISERS:
            known = ", ".join(sorted(_RECOGNISERS))
            raise UsageError(f"no OCR model reads the language {code!r}; --language takes these codes: {known}")


def extra_models(languages: Sequence[str]) -> list[str]:
    """The names of the recognisers that these languages need beside the default one."""
    check_languages(languages)
    return sorted({_RECOGNISERS[code] for code in languages} - {RECOGNISER})


def one_for_each_model(languages: Sequence[str]) -> list[str]:
    """Languages that need the same `extra_models`, and are the same for all that do."""
    return [_LANGUAGES[name].split()[0] for name in extra_models(languages)]


def pull_models(languages: Sequence[str]) -> list[str]:
    """Fetches those of `extra_models` that are not in the models folder, and returns the names of all."""
    names = extra_models(languages)
    for name in names:
        if not model_path(name).is_file():
            _fetch(published(name), model_path(name))
    return names


def model_path(name: str) -> Path:
    if name in (DETECTOR, RECOGNISER):
        return _rapidocr_file(f"models/{name}.onnx")
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("pecia") / "ocr") / f"{name}.onnx"


def published(name: str) -> ModelFile:
    """Where RapidOCR's own list of models says a recogniser is."""
    models = yaml.safe_load(_rapidocr_file("default_models.yaml").read_bytes())
    entry = models["onnxruntime"]["PP-OCRv5"]["rec"][name]
    return ModelFile(entry["model_dir"], entry["SHA256"])


def _rapidocr_file(name: str) -> Path:
    return Path(str(distribution("rapidocr").locate_file(f"rapidocr/{name}")))


def _fetch(download: ModelFile, path: Path) -> None:
    import httpx  # Slow to import, and the command line imports this module to check its options.

    cure = f"download {download.url} by other means and save it as {path}"
    try:
        model = httpx.get(download.url, follow_redirects=True, timeout=_TIMEOUT_S).raise_for_status().content
    except httpx.HTTPError as error:
        cause = f"status {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
        raise PeciaError(f"cannot fetch the OCR model {path.stem} ({cause}); {cure}") from None
    if hashlib.sha256(model).hexdigest() != download.sha256:
        raise PeciaError(f"the OCR model {path.stem} arrived with a wrong checksum; try again, or {cure}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:  # Replicas may fetch at once.
            whole = Path(scratch, path.name)
            whole.write_bytes(model)
            whole.replace(path)
    except OSError as error:
        raise PeciaError(f"cannot save {path}: {error.strerror}; set {FOLDER_VARIABLE} to another folder") from None
