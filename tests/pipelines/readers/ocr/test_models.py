import hashlib
import shutil
import threading
from collections.abc import Iterator
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from cluster.errors import PeciaError, UsageError
from pipelines.readers.ocr import models
from pipelines.readers.ocr.models import ModelFile, extra_models, model_path, published, pull_models
from pipelines.readers.ocr.reader import OcrReader
from tests.scans import LINES, note, scan_of, settings, text_of

CYRILLIC = "cyrillic_PP-OCRv5_rec_mobile"
WEIGHTS = b"weights"


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv(models.FOLDER_VARIABLE, str(tmp_path / "models"))
    return tmp_path / "models"


@pytest.fixture
def hub_file(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """The file that a local hub serves for every model."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        download = ModelFile(f"http://127.0.0.1:{server.server_port}/served", hashlib.sha256(WEIGHTS).hexdigest())
        monkeypatch.setattr(models, "published", lambda name: download)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "served"
        server.shutdown()


def test_languages_of_one_script_share_a_model() -> None:
    assert extra_models(["en", "ru", "zh", "uk"]) == [CYRILLIC]


def test_unknown_language_is_refused_with_the_known_ones() -> None:
    with pytest.raises(UsageError, match=r"'xx'.* ru, "):
        extra_models(["xx"])


@pytest.mark.parametrize("language", ["ar", "ru", "hi", "el", "ko", "ta", "te", "th"])
def test_rapidocr_publishes_every_extra_model_with_a_checksum(language: str) -> None:
    (name,) = extra_models([language])
    download = published(name)
    assert download.url.startswith("https://") and download.url.endswith(f"/{name}.onnx")
    assert len(bytes.fromhex(download.sha256)) == 32


def test_model_is_fetched_once(hub_file: Path, folder: Path) -> None:
    hub_file.write_bytes(WEIGHTS)
    assert pull_models(["ru", "en"]) == [CYRILLIC]
    hub_file.unlink()
    assert pull_models(["ru"]) == [CYRILLIC]
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == {f"{CYRILLIC}.onnx": WEIGHTS}


def test_download_with_a_wrong_checksum_is_not_kept(hub_file: Path) -> None:
    hub_file.write_bytes(b"a login page")
    with pytest.raises(PeciaError, match="wrong checksum"):
        pull_models(["ru"])
    assert not model_path(CYRILLIC).exists()


@pytest.mark.usefixtures("hub_file")
def test_failed_download_says_where_to_put_the_file() -> None:
    with pytest.raises(PeciaError, match="status 404") as caught:
        pull_models(["ru"])
    assert str(model_path(CYRILLIC)) in str(caught.value)


def test_missing_or_corrupt_model_names_the_cure(folder: Path) -> None:
    with pytest.raises(PeciaError, match="pecia models pull"):
        OcrReader(settings(languages=["ru"]))
    folder.mkdir()
    model_path(CYRILLIC).write_bytes(WEIGHTS)
    with pytest.raises(PeciaError, match="delete it and fetch it again"):
        OcrReader(settings(languages=["ru"]))


def test_model_in_the_folder_reads_first_and_is_credited(folder: Path) -> None:
    folder.mkdir()
    shutil.copy(model_path(models.RECOGNISER), model_path(CYRILLIC))  # The real one needs a download.
    content = OcrReader(settings(languages=["ru"])).read(scan_of(note()))
    assert (text_of(content), content.model) == (" ".join(LINES), CYRILLIC)
