"""Chooses how to run a model, and converts it for the CPU the first time that it is needed."""

import hashlib
import logging
import shutil
import subprocess
import sys
import threading
from functools import lru_cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from cluster.errors import last_line
from cluster.hub import fetch_model
from pipelines.search.models.converted import GRAPH, ConvertedNetwork
from pipelines.search.models.network import Network, Role

CONVERSION = 3  # Raise it when convert.py makes something else of the same model.

_log = logging.getLogger(__name__)
_loading = threading.Lock()


def load_network(role: Role, model: str, revision: str | None, use_gpu: bool, threads: int = 1) -> Network:
    """Every corpus that a process has open shares it."""
    with _loading:
        return _load(role, model, revision, use_gpu, threads)


@lru_cache(maxsize=4)
def _load(role: Role, model: str, revision: str | None, use_gpu: bool, threads: int) -> Network:
    folder = fetch_model(model, revision).folder
    if not use_gpu and (converted := converted_folder(role, folder)):
        try:
            return ConvertedNetwork(converted, threads)
        except Exception as error:  # ONNX Runtime and tokenizers raise nothing narrower.
            _log.warning("%s is damaged (%s), so it will be made again", converted, error)
            shutil.rmtree(converted, ignore_errors=True)
    from pipelines.search.models.original import OriginalNetwork

    return OriginalNetwork(folder, role, use_gpu)


def converted_folder(role: Role, source: Path) -> Path | None:
    """None if the model does not convert, or there is nowhere to keep the result."""
    cache = user_cache_path("pecia") / "models"
    target = cache / f"{role}-{_fingerprint(source)}"
    try:
        if not target.exists():
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(target.with_suffix(".lock")):
                if not target.exists():
                    _convert(role, source, target)
    except OSError as error:
        _log.warning("the %s will run more slowly, since it cannot be converted for the CPU: %s", role, error)
    return target if (target / GRAPH).exists() else None


def _convert(role: Role, source: Path, target: Path) -> None:
    _log.warning("Converting the %s for the CPU. This takes up to a minute, once.", role)
    partial = target.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir()
    # In a process of its own, which takes torch and its memory with it. -P keeps the current folder off its path.
    command = [sys.executable, "-P", "-m", "pipelines.search.models.convert", role, str(source), str(partial)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", stdin=subprocess.DEVNULL)
    if done.returncode:
        shutil.rmtree(partial, ignore_errors=True)
        raise OSError(last_line(done.stderr) or f"the converter ended with status {done.returncode}")
    for file in partial.iterdir():
        file.chmod(0o644)  # onnx writes its data for the owner alone, and an image's cache serves other users.
    partial.rename(target)


def _fingerprint(folder: Path) -> str:
    """A hub model's files are links named for their content. A folder of the user's is known by its files' times."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    stamps = [
        (path.name, path.resolve().name if path.is_symlink() else path.stat().st_mtime_ns, path.stat().st_size)
        for path in files
    ]
    return hashlib.sha256(repr((CONVERSION, stamps)).encode()).hexdigest()[:16]
