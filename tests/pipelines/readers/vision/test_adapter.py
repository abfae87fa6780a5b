import subprocess
import sys
from pathlib import Path

import pytest

from cluster.errors import UsageError
from pipelines.readers.vision.adapter import adapter_names, load_adapter
from tests.pipelines.readers.vision.scripted import lane_settings


def test_an_unknown_adapter_is_refused_with_the_known_ones():
    with pytest.raises(UsageError, match=r"chandra-2, deepseek-ocr-2, granite-docling, lightonocr-3-large"):
        load_adapter("tesseract")


def test_loading_adapters_imports_nothing_heavy():
    program = (
        "import sys; from pipelines.readers.vision.adapter import *; [load_adapter(n) for n in adapter_names()];"
        "print(sorted({'torch', 'vllm', 'ray', 'cv2', 'chandra'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_the_pinned_revision_applies_only_to_the_adapters_own_model():
    adapter = load_adapter("lightonocr-3-small")
    assert adapter.revision
    assert adapter.source(lane_settings()) == (adapter.model, adapter.revision)
    assert adapter.source(lane_settings(revision="v2")) == (adapter.model, "v2")
    assert adapter.source(lane_settings(model="archive/tuned")) == ("archive/tuned", None)


def test_only_the_restricted_model_has_a_notice():
    assert [name for name in adapter_names() if load_adapter(name).notice] == ["chandra-2"]


def test_chandra_without_its_package_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "chandra.prompts", None)
    with pytest.raises(UsageError, match="chandra-ocr"):
        load_adapter("chandra-2").prompt()


def test_chandra_takes_its_prompt_from_its_package(tmp_path):
    (tmp_path / "chandra").mkdir()
    (tmp_path / "chandra/__init__.py").touch()
    (tmp_path / "chandra/prompts.py").write_text("PROMPT_MAPPING = {'ocr': 'no', 'ocr_layout': 'With boxes.'}")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        prompt = load_adapter("chandra-2").prompt()
    del sys.modules["chandra"], sys.modules["chandra.prompts"]
    assert prompt == "With boxes."


def test_the_manuals_adapter_loads_from_a_users_own_module(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[4] / "docs/models.md").read_text().partition("## Adding a model")[2]
    (tmp_path / "my_model.py").write_text(manual.partition("```python")[2].partition("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    assert len(load_adapter("my_model:ADAPTER").parse("# Dues\n\nCoal was paid for.")) == 2
    for wrong in ("my_model:WHOLE_PAGE", "my_model:OTHER", "no_such_module:ADAPTER"):
        with pytest.raises(UsageError, match=wrong):
            load_adapter(wrong)
