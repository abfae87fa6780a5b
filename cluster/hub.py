"""Model files. The hub is contacted only for a model that is not in its cache yet."""

from pathlib import Path
from typing import NamedTuple

from cluster.errors import PeciaError, UsageError

# Many repositories hold the same weights again for other runtimes.
OTHER_FORMATS = ["onnx/*", "openvino/*", "*.onnx", "*.h5", "*.ot", "*.msgpack", "*.gguf", "assets/*"]


class LocalModel(NamedTuple):
    folder: Path
    revision: str  # The hub's commit, or "" for a folder of the user's.


def is_folder(model: str) -> bool:
    return model.startswith(("/", ".", "~"))


def cached_model(model: str, revision: str | None) -> LocalModel | None:
    if is_folder(model):
        folder = Path(model).expanduser()
        if not folder.is_dir():
            raise UsageError(f"the model folder {model} does not exist")
        return LocalModel(folder, "")
    try:
        return _snapshot(model, revision, local_files_only=True)
    except FileNotFoundError:
        return None


def fetch_model(model: str, revision: str | None) -> LocalModel:
    """`model` is a hub id, or a path that starts with /, . or ~."""
    if cached := cached_model(model, revision):
        return cached
    try:
        return _snapshot(model, revision, local_files_only=False)
    except UsageError:
        raise
    except Exception as error:  # The hub's client raises its HTTP library's errors as well as its own.
        cause = str(error).strip().splitlines()[0]
        raise PeciaError(
            f"cannot download the model {model} ({cause}). Run `pecia models pull` where the hub can be reached, "
            "or name a local folder in the settings"
        ) from error


def _snapshot(model: str, revision: str | None, local_files_only: bool) -> LocalModel:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        folder = snapshot_download(
            model, revision=revision, ignore_patterns=OTHER_FORMATS, local_files_only=local_files_only
        )
    except HFValidationError:
        raise UsageError(f"{model!r} is neither a hub id nor a folder that starts with /, . or ~") from None
    return LocalModel(Path(folder), Path(folder).name)
