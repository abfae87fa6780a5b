"""The models of a job: checking them, fitting them to the hardware, and fetching them before anything is claimed."""

from collections.abc import Callable, Collection

from cluster.errors import PeciaError, UsageError
from cluster.hub import LocalModel, cached_model, fetch_model
from cluster.placement.hardware import Hardware, cluster_hardware, local_cards
from cluster.placement.plan import ModelSize, Plan, make_plan
from cluster.settings import VISION_POOLS, EmbedderSettings, Pool, Settings
from pipelines.readers.ocr.recognition.tessdata import pull_models
from pipelines.readers.vision.adapter import load_adapter
from pipelines.search.models.network import Role


def check_models(settings: Settings) -> None:
    for pool in VISION_POOLS:
        model = settings.lanes.vision(pool)
        legal = load_adapter(model.adapter).tensor_parallel_sizes
        # A model of the user's may have other attention heads than the adapter's own.
        if model.tensor_parallel_size not in legal and not (model.model or model.endpoint):
            raise UsageError(
                f"lanes.{pool}.engine.tensor_parallel_size cannot be {model.tensor_parallel_size}: it must divide "
                f"the attention heads of {model.adapter}, which allows {', '.join(map(str, legal))}"
            )


def plan_for(settings: Settings, hardware: Hardware) -> Plan:
    check_models(settings)
    adapters = {pool: load_adapter(settings.lanes.vision(pool).adapter) for pool in VISION_POOLS}
    sizes = {pool: ModelSize(adapter.weights_gb, adapter.page_cache_mb) for pool, adapter in adapters.items()}
    return make_plan(settings, hardware, sizes)


def licence_notices(settings: Settings, pools: Collection[Pool]) -> list[str]:
    adapters = [load_adapter(settings.lanes.vision(pool).adapter) for pool in VISION_POOLS if pool in pools]
    for adapter in adapters:
        adapter.prompt()  # Says now if a package is missing.
    return list(dict.fromkeys(adapter.notice for adapter in adapters if adapter.notice))


def needed_models(
    settings: Settings, embedder: EmbedderSettings, pools: Collection[Pool], answers: bool
) -> list[tuple[str, str | None]]:
    """Hub ids or folders with their revisions, the embedder first. OCR has its models from elsewhere."""
    wanted = [(embedder.model, embedder.revision)]
    if settings.search.reranker:
        wanted.append((settings.search.reranker, None))
    for model in (settings.lanes.vision(pool) for pool in VISION_POOLS if pool in pools):
        if not (model.endpoint or model.engine_factory):
            wanted.append(load_adapter(model.adapter).source(model))
    if answers:
        wanted.append((settings.answers.model, settings.answers.revision))
    return list(dict.fromkeys(wanted))


def pull(
    settings: Settings, embedder: EmbedderSettings, pools: Collection[Pool], answers: bool, say: Callable[[str], None]
) -> dict[str, LocalModel]:
    if "ocr" in pools:
        pull_models(settings.reading.languages, say)
    models = {}
    for model, revision in needed_models(settings, embedder, pools, answers):
        models[model] = cached_model(model, revision) or _download(model, revision, say)
    if not local_cards():
        from pipelines.search.models.loading import converted_folder

        # Now, rather than in the first indexer and the first question while they compete with the job.
        converted_folder("embedder", models[embedder.model].folder)
        if settings.search.reranker:
            converted_folder("reranker", models[settings.search.reranker].folder)
    _pull_helpers(settings, models, say)
    return models


def helper_models(settings: Settings) -> dict[str, Role]:
    """Questions are answered without these too, though less well."""
    wanted: dict[str | None, Role] = {settings.answers.reader: "reader"}
    wanted |= {settings.search.multilingual_reranker: "reranker"} if settings.search.reranker else {}
    return {model: role for model, role in wanted.items() if model}


def _pull_helpers(settings: Settings, models: dict[str, LocalModel], say: Callable[[str], None]) -> None:
    from pipelines.search.models.loading import converted_folder

    for model, role in helper_models(settings).items():
        try:
            models[model] = cached_model(model, None) or _download(model, None, say)
        except UsageError:
            raise
        except PeciaError as error:
            say(f"Answers will be less good: {error}.")
        else:
            if role == "reader" or not local_cards():
                converted_folder(role, models[model].folder)


def _download(model: str, revision: str | None, say: Callable[[str], None]) -> LocalModel:
    say(f"Downloading {model} ...")
    return fetch_model(model, revision)


def fitted_plan(settings: Settings, say: Callable[[str], object]) -> Plan:
    """For the cluster that this process has started or joined."""
    plan = plan_for(settings, cluster_hardware(settings))
    for notice in (*plan.notices, *licence_notices(settings, plan.served)):
        say(notice)
    return plan
