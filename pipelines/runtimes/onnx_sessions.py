"""ONNX Runtime, for the OCR and search models alike."""

import os
from collections.abc import Sequence
from typing import Any

# ONNX Runtime reports its use to Microsoft unless this is set by the time it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_FATAL_ONLY = 4

onnxruntime.disable_telemetry_events()
onnxruntime.set_default_logger_severity(_FATAL_ONLY)


def open_session(model: str | bytes, without: Sequence[str] = ()) -> Any:
    """On one thread of the CPU. `without` names optimisers to leave out."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # A pattern is kept for each shape of input, and ours seldom repeat.
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model, options, providers=providers, disabled_optimizers=list(without))
