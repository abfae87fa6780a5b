from pathlib import Path

import pytest

from pipelines.readers.ocr.recognition import tessdata


@pytest.fixture
def no_models(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    """The empty folder that stands for all of Tesseract's models on this machine."""
    monkeypatch.setenv(tessdata.FOLDER_VARIABLE, str(tmp_path))
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))
    return tmp_path
