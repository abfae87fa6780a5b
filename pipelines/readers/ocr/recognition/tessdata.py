"""Tesseract's model files: finding them on this machine, and fetching them from their makers."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_cache_path

from cluster.errors import PeciaError
from pipelines.readers.ocr.recognition.scripts import COMMON_MODELS, LANGUAGE_MODELS, script_models

FOLDER_VARIABLE = "PECIA_OCR_MODELS"
REPOSITORY = "https://raw.githubusercontent.com/tesseract-ocr/tessdata_fast/4.1.0"
SYSTEM_FOLDERS = (
    f"{sys.prefix}/share/tessdata",
    "/usr/share/tesseract-ocr/5/tessdata",
    "/usr/share/tesseract-ocr/4.00/tessdata",
    "/usr/share/tesseract/tessdata",
    "/usr/share/tessdata",
    "/usr/local/share/tessdata",
    "/opt/homebrew/share/tessdata",
)

_CONNECT_S, _READ_S = 5, 30


class ModelFile(NamedTuple):
    url: str
    sha256: str


def own_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("pecia") / "ocr")


def find_model(name: str) -> Path | None:
    """TESSDATA_PREFIX takes the place of the system's folders, as it does for Tesseract."""
    prefix = os.environ.get("TESSDATA_PREFIX")
    folders = (own_folder(), *map(Path, [prefix] if prefix else SYSTEM_FOLDERS))
    places = (folder / inner / f"{name}.traineddata" for folder in folders for inner in ("", "script"))
    return next(filter(os.path.isfile, places), None)


def missing_models() -> list[str]:
    return [name for name in COMMON_MODELS if not find_model(name)]


def published(name: str) -> ModelFile:
    listed = map(str.split, files(__package__).joinpath("tessdata.sha256").read_text().splitlines())
    return next(ModelFile(f"{REPOSITORY}/{path}", sha256) for sha256, path in listed if Path(path).stem == name)


def pull_models(languages: Sequence[str], say: Callable[[str], object]) -> None:
    """Raises PeciaError if one of `languages` cannot be read. Without the other models, pages are only flagged."""
    for name in script_models(languages):
        if not find_model(name):
            say(f"Downloading the OCR model {name} ...")
            _fetch(name)
    wanted = [*(LANGUAGE_MODELS[code] for code in languages if code in LANGUAGE_MODELS), *COMMON_MODELS]
    lacking = [name for name in dict.fromkeys(wanted) if not find_model(name)]
    try:
        for name in lacking:
            _fetch(name)
            if name == lacking[0]:
                say(f"Downloading OCR models for more scripts into {own_folder()} ...")
    except PeciaError as error:
        say(
            f"Scans in Fraktur or in scripts other than Latin, Chinese and Japanese may be flagged as illegible: "
            f"{error}. A system's Tesseract models serve too, such as Debian's tesseract-ocr-all."
        )


def _fetch(name: str) -> None:
    import httpx  # Slow to import, and seldom needed.
    from huggingface_hub import is_offline_mode

    download, path = published(name), own_folder() / f"{name}.traineddata"
    cure = f"download {download.url} by other means and save it as {path}"
    if is_offline_mode():
        raise PeciaError(f"the OCR model {name} is missing, and HF_HUB_OFFLINE forbids downloads; {cure}")
    try:
        reply = httpx.get(download.url, follow_redirects=True, timeout=httpx.Timeout(_READ_S, connect=_CONNECT_S))
        model = reply.raise_for_status().content
    except httpx.HTTPError as error:
        cause = f"status {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
        raise PeciaError(f"cannot fetch the OCR model {name} ({cause}); {cure}") from None
    if hashlib.sha256(model).hexdigest() != download.sha256:
        raise PeciaError(f"the OCR model {name} arrived with a wrong checksum; try again, or {cure}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as scratch:  # Replicas may fetch at once.
            whole = Path(scratch, path.name)
            whole.write_bytes(model)
            whole.replace(path)
    except OSError as error:
        raise PeciaError(f"cannot save {path}: {error.strerror}; set {FOLDER_VARIABLE} to another folder") from None
