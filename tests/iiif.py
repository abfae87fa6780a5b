"""What the tests of IIIF share. `.ci/programs` puts the viewer and the schema's models in CI's cache."""

import importlib
import json
import sys
from pathlib import Path
from unittest import mock

import pytest
from platformdirs import user_cache_path


def installed(name: str) -> Path:
    path = user_cache_path("pecia-ci") / name
    if not path.exists():
        pytest.skip(f"there is no {path}; .ci/programs installs it")
    return path


def check_schema(resource: dict) -> None:
    """By the models that IIIF generates from its JSON schema. They want an older Pillow, and so lie apart."""
    with mock.patch.object(sys, "path", [*sys.path, str(installed("iiif-prezi3"))]):
        models = importlib.import_module("iiif_prezi3")
    getattr(models, resource["type"]).model_validate_json(json.dumps(resource))


def box_of(target: str, canvas: dict) -> tuple[float, float, float, float]:
    """In fractions of the canvas."""
    url, _, place = target.partition("#xywh=")
    assert url == canvas["id"]
    left, top, width, height = map(int, place.split(","))
    across, down = canvas["width"], canvas["height"]
    return left / across, top / down, (left + width) / across, (top + height) / down
