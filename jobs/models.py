"""Fetching the models that a job needs, before it claims anything else."""

from collections.abc import Callable, Collection

from cluster.hub import LocalModel, cached_model, fetch_model
from cluster.settings import VISION_LANES, EmbedderSettings, Lane, Settings
from pipelines.readers.ocr.models import pull_models
from pipelines.readers.vision.adapter import load_adapter


def pull(
    settings: Settings, embedder: EmbedderSettings, lanes: Collection[Lane], say: Callable[[str], None]
) -> dict[str, LocalModel]:
    """The hub's models, by name. The default OCR model comes with RapidOCR."""
    wanted = {embedder.model: embedder.revision}
    for lane in set(lanes) & set(VISION_LANES):
        vision = settings.lanes.vision(lane)
        wanted[vision.model or load_adapter(vision.adapter).model] = vision.revision
    if "ocr" in lanes:
        pull_models(settings.reading.languages)
    models = {}
    for model, revision in wanted.items():
        if not (cached := cached_model(model, revision)):
            say(f"Downloading {model} ...")
        models[model] = cached or fetch_model(model, revision)
    return models
