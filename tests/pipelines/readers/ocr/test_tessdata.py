import hashlib
import threading
from collections.abc import Iterator
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import huggingface_hub
import pytest

from cluster.errors import PeciaError, UsageError
from pipelines.readers.ocr.recognition import scripts, tessdata
from pipelines.readers.ocr.recognition.scripts import check_languages, one_for_each_script, script_models
from pipelines.readers.ocr.recognition.tessdata import ModelFile, find_model, missing_models, published, pull_models

WEIGHTS = b"weights"
RELEASED_CODES = (
    "af az bs ca cs cy da de en es et eu fi fr ga gl hr hu id is it ja ku la lb lt lv mi ms mt nb nl nn no oc pl pt "
    "qu rm ro sk sl sq sv sw tl tr uz vi zh ar fa ps sd ug ur ab av ba be bg ce cv kk kv ky mk mn os ru sr tg tt uk "
    "bh hi mr ne sa el ko ta te th"
)


@pytest.fixture
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """Pecia's own, on a system that has no models."""
    monkeypatch.setenv(tessdata.FOLDER_VARIABLE, str(tmp_path / "models"))
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path / "system"))
    return tmp_path / "models"


@pytest.fixture
def served(folder: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    """The file that a local server gives for every model."""
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        download = ModelFile(f"http://127.0.0.1:{server.server_port}/served", hashlib.sha256(WEIGHTS).hexdigest())
        monkeypatch.setattr(tessdata, "published", lambda name: download)
        monkeypatch.setattr(huggingface_hub, "is_offline_mode", lambda: False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "served"
        server.shutdown()


def test_languages_of_one_script_share_a_model() -> None:
    assert script_models(["en", "ru", "zh", "uk"]) == ["Cyrillic"]
    assert one_for_each_script(["uk", "de"]) == one_for_each_script(["ru"])


def test_every_code_that_was_ever_taken_still_is_and_others_are_refused() -> None:
    check_languages(RELEASED_CODES.split())
    with pytest.raises(UsageError, match=r"'xx'.* ru, "):
        check_languages(["xx"])


def test_every_model_that_can_be_asked_for_has_an_address_and_a_checksum() -> None:
    for name in {*scripts.COMMON_MODELS, *script_models(sorted(scripts.LANGUAGES)), *scripts.LANGUAGE_MODELS.values()}:
        download = published(name)
        assert download.url.startswith("https://") and download.url.endswith(f"/{name}.traineddata")
        assert len(bytes.fromhex(download.sha256)) == 32


def test_common_models_are_fetched_once_with_those_asked_for(served: Path, folder: Path) -> None:
    served.write_bytes(WEIGHTS)
    pull_models(["ka", "pl"], print)
    served.unlink()
    said: list[str] = []
    pull_models(["ka", "pl"], said.append)
    assert said == [] and missing_models() == []
    assert {path.stem for path in folder.iterdir()} == {*scripts.COMMON_MODELS, "kat", "pol"}


@pytest.mark.parametrize("inner", ["", "script"])
def test_model_of_the_system_is_used_and_not_fetched(served: Path, folder: Path, inner: str) -> None:
    served.write_bytes(WEIGHTS)
    own = folder.parent / "system" / inner / "Fraktur.traineddata"
    own.parent.mkdir(parents=True)
    own.write_bytes(b"theirs")
    pull_models([], print)
    assert find_model("Fraktur") == own


def test_download_with_a_wrong_checksum_is_not_kept(served: Path) -> None:
    served.write_bytes(b"a login page")
    with pytest.raises(PeciaError, match="wrong checksum"):
        pull_models(["ru"], print)
    assert not find_model("Cyrillic")


def test_failed_download_stops_only_a_job_that_named_the_language(served: Path, folder: Path) -> None:
    with pytest.raises(PeciaError, match="status 404") as caught:
        pull_models(["ru"], print)
    assert str(folder / "Cyrillic.traineddata") in str(caught.value)
    said: list[str] = []
    pull_models(["de"], said.append)
    assert len(said) == 1 and "status 404" in said[0]


def test_nothing_is_fetched_in_offline_mode(served: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    served.write_bytes(WEIGHTS)
    monkeypatch.setattr(huggingface_hub, "is_offline_mode", lambda: True)
    said: list[str] = []
    pull_models([], said.append)
    assert "HF_HUB_OFFLINE" in said[0] and missing_models() == list(scripts.COMMON_MODELS)
