"""`pecia doctor`: how the settings fit this hardware, and whether a job has what it needs."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import psutil
from msgspec import Struct
from rich.console import Console
from rich.table import Column, Table

from cluster.errors import PeciaError
from cluster.hub import cached_model
from cluster.placement.hardware import Hardware
from cluster.placement.plan import Plan
from cluster.settings import VISION_POOLS, Settings
from jobs.cli.output.terminal import FILE_COLUMNS, counted
from jobs.maintenance.install_checks import DoctorCheck, gpu_checks, runtime_checks
from jobs.running.models import helper_models, licence_notices, needed_models, plan_for
from pipelines.readers.ocr.recognition.tessdata import missing_models
from pipelines.readers.vision.adapter import load_adapter
from pipelines.storage.header import check_vacant, has_header
from pipelines.storage.storage import Storage
from pipelines.store.repair.recovery import checked_follower

# Of main memory: Ray, Serve and the question API, and then the workers of each core.
BASE_GB, GB_PER_CORE = 2.5, 0.75
LEAST_FREE_GB = 1.0
PROBE = ".doctor"


class Diagnosis(Struct, frozen=True):
    hardware: Hardware
    plan: Plan | None
    checks: list[DoctorCheck]


def diagnose(settings: Settings, hardware: Hardware, corpus: str | None) -> Diagnosis:
    """Where the hardware is a cluster's, so are the plan and the faults of GPUs. The rest is of this machine."""
    checks, plan = [*gpu_checks(hardware), *runtime_checks(), _memory(settings)], None
    try:
        plan = plan_for(settings, hardware)
        notices = [*plan.notices, *licence_notices(settings, plan.served)]
        if hardware.gpu_fault:  # It has a check of its own.
            notices = [notice for notice in notices if hardware.gpu_fault not in notice]
        checks += [*(DoctorCheck("plan", "warning", notice) for notice in notices), *_models(settings, plan)]
        checks += _tight_cards(settings, hardware, plan)
    except PeciaError as error:
        checks.append(DoctorCheck("plan", "fault", str(error)))
    return Diagnosis(hardware, plan, checks + ([_storage(Storage(corpus))] if corpus else []))


def print_diagnosis(console: Console, diagnosis: Diagnosis, settings: Settings) -> None:
    hardware, plan = diagnosis.hardware, diagnosis.plan
    size = f" of {hardware.card_gb:.0f} GB" if hardware.card_gb else ""
    parts = counted(len(hardware.nodes), "node"), counted(hardware.cpus, "core"), counted(hardware.gpus, "GPU") + size
    console.print(", ".join(parts) + "\n")
    if plan:
        if not console.is_terminal:
            console.width = FILE_COLUMNS
        console.print(_plan_table(plan, settings), "")
    for check in diagnosis.checks:
        style = {"ok": "green", "warning": "yellow", "fault": "red"}[check.result]
        console.print(f"{check.result:<8}", style=style, end="")
        console.print(f"{check.subject}: {check.detail}")


def _plan_table(plan: Plan, settings: Settings) -> Table:
    sizes = "replicas", "pages in flight", "GPUs each", "card memory"
    table = Table("part", Column("model", overflow="fold"), *sizes, box=None, pad_edge=False)
    for pool, served in plan.served.items():
        vision = None if pool == "ocr" else settings.lanes.vision(pool)
        model = vision.endpoint or load_adapter(vision.adapter).source(vision)[0] if vision else "PP-OCR"
        counts = str(served.max_replicas), str(served.pages_in_flight)
        table.add_row(pool, model, *counts, f"{served.gpus:g}", _share(served.memory_share))
    table.add_row("embedding", settings.search.embedder.model, str(plan.indexers), "", f"{plan.indexer_gpus:g}")
    table.add_row("questions", settings.search.reranker, str(settings.serve.replicas), "", f"{plan.search_gpus:g}")
    if answers := plan.answers:
        table.add_row("answers", settings.answers.model, "1", "", f"{answers.gpus:g}", _share(answers.memory_share))
    return table


def _tight_cards(settings: Settings, hardware: Hardware, plan: Plan) -> Iterator[DoctorCheck]:
    for pool in (pool for pool in VISION_POOLS if pool in plan.served and plan.served[pool].gpus):
        model = settings.lanes.vision(pool)
        wanted_gb = load_adapter(model.adapter).card_gb
        # A card that is sold as 24 GB shows a little less.
        if hardware.card_gb and not model.model and 1.1 * hardware.card_gb * model.tensor_parallel_size < wanted_gb:
            yield DoctorCheck(
                "plan", "warning", f"{model.adapter} fits, but batches well only with about {wanted_gb:g} GB"
            )


def _share(share: float | None) -> str:
    return f"{share:.0%}" if share else ""


def _memory(settings: Settings) -> DoctorCheck:
    total_gb, cores = psutil.virtual_memory().total / 2**30, settings.cluster.cpus or psutil.cpu_count() or 1
    need_gb = BASE_GB + GB_PER_CORE * cores
    detail = f"{total_gb:.0f} GB, and {counted(cores, 'core')} may need about {need_gb:.0f}"
    if total_gb < need_gb:
        return DoctorCheck("memory", "warning", f"{detail}; lower cluster.cpus")
    return DoctorCheck("memory", "ok", detail)


def _models(settings: Settings, plan: Plan) -> Iterator[DoctorCheck]:
    needed = needed_models(settings, settings.search.embedder, plan.served, plan.answers is not None)
    for model, revision in (*needed, *((model, None) for model in helper_models(settings))):
        if cached_model(model, revision):
            yield DoctorCheck("model", "ok", model)
        else:
            yield DoctorCheck("model", "warning", f"{model} is not here yet; `pecia models pull` fetches it")
    if "ocr" in plan.served and (missing := missing_models()):
        yield DoctorCheck("model", "warning", f"OCR lacks {', '.join(missing)}; `pecia models pull` fetches them")


def _storage(storage: Storage) -> DoctorCheck:
    place = Path(storage.location) if storage.is_local else storage.local_cache
    folder = next(path for path in (place, *place.parents) if path.exists())
    try:
        checked_follower(storage) if has_header(storage) else check_vacant(storage)
        tempfile.TemporaryFile(dir=folder).close()
        if not storage.is_local:
            storage.write(PROBE, b"")
            storage.delete(PROBE)
    except PeciaError as error:
        return DoctorCheck("storage", "fault", str(error))
    except OSError as error:
        return DoctorCheck("storage", "fault", f"cannot write in {folder}: {error.strerror}")
    free_gb = shutil.disk_usage(folder).free / 2**30
    detail = ("" if storage.is_local else f"{storage.location} can be written; ") + f"{free_gb:.1f} GB free in {folder}"
    return DoctorCheck("storage", "ok" if free_gb >= LEAST_FREE_GB else "warning", detail)
