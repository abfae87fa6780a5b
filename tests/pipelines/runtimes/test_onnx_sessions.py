import os
import subprocess
import sys

import pytest

WATCH = """
import importlib, os, sys

def note(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(note)
importlib.import_module(sys.argv[1])
"""


@pytest.mark.parametrize("module", ["pipelines.readers.ocr.reader", "pipelines.search.embedder"])
def test_telemetry_is_off_before_onnx_runtime_loads(module):
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", WATCH, module], env=environment, text=True) == "1\n"
