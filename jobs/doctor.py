"""`pecia doctor`: how the settings fit this hardware, and whether a job has what it needs."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Literal

import psutil
from msgspec import Struct
from rich.console import Console
from rich.table import Column, Table

from cluster.errors import PeciaError
from cluster.hardware import Hardware, local_cards
from cluster.hub import cached_model
from cluster.plan import Plan
from cluster.settings import VISION_POOLS, Settings
from jobs.models import licence_notices, needed_models, plan_for
from jobs.terminal import counted
from pipelines.readers.vision.adapter import load_adapter
from pipelines.store.header import check_vacant, has_header
from pipelines.store.recovery import checked_follower
from pipelines.store.storage import Storage

# Of main memory: Ray, Serve and the question API, and then the workers of each core.
BASE_GB, GB_PER_CORE = 2.5, 0.75
LEAST_FREE_GB = 1.0
PROBE = ".doctor"
CUDA_PROBE = "import torch; torch.ones(1, device='cuda').sum().item(); print(torch.version.cuda)"


class Check(Struct, frozen=True):
    subject: str
    result: Literal["ok", "warning", "fault"]
    detail: str


class Diagnosis(Struct, frozen=True):
    hardware: Hardware
    plan: Plan | None
    checks: list[Check]


def diagnose(settings: Settings, hardware: Hardware, corpus: str | None) -> Diagnosis:
    """The checks are of this machine, even where the hardware is a cluster's."""
    checks, plan = [*_drivers(), _faiss(), _memory(settings)], None
    try:
        plan = plan_for(settings, hardware)
        notices = (*plan.notices, *licence_notices(settings, plan.served))
        checks += [*(Check("plan", "warning", notice) for notice in notices), *_models(settings, plan)]
        checks += _tight_cards(settings, hardware, plan)
    except PeciaError as error:
        checks.append(Check("plan", "fault", str(error)))
    return Diagnosis(hardware, plan, checks + ([_storage(Storage(corpus))] if corpus else []))


def print_diagnosis(console: Console, diagnosis: Diagnosis, settings: Settings) -> None:
    hardware, plan = diagnosis.hardware, diagnosis.plan
    size = f" of {hardware.card_gb:.0f} GB" if hardware.card_gb else ""
    parts = counted(len(hardware.nodes), "node"), counted(hardware.cpus, "core"), counted(hardware.gpus, "GPU") + size
    console.print(", ".join(parts) + "\n")
    if plan:
        table = Table(
            "part", Column("model", overflow="fold"), "replicas", "GPUs each", "card memory", box=None, pad_edge=False
        )
        for pool, served in plan.served.items():
            vision = None if pool == "ocr" else settings.lanes.vision(pool)
            model = vision.endpoint or load_adapter(vision.adapter).source(vision)[0] if vision else "PP-OCR"
            table.add_row(pool, model, str(served.max_replicas), f"{served.gpus:g}", _share(served.memory_share))
        table.add_row("embedding", settings.search.embedder.model, str(plan.indexers), f"{plan.indexer_gpus:g}")
        table.add_row("questions", settings.search.reranker, str(settings.serve.replicas), f"{plan.search_gpus:g}")
        if answers := plan.answers:
            table.add_row("answers", settings.answers.model, "1", f"{answers.gpus:g}", _share(answers.memory_share))
        console.print(table, "")
    for check in diagnosis.checks:
        style = {"ok": "green", "warning": "yellow", "fault": "red"}[check.result]
        console.print(f"{check.result:<8}", style=style, end="")
        console.print(f"{check.subject}: {check.detail}")


def _tight_cards(settings: Settings, hardware: Hardware, plan: Plan) -> Iterator[Check]:
    for pool in (pool for pool in VISION_POOLS if pool in plan.served and plan.served[pool].gpus):
        model = settings.lanes.vision(pool)
        wanted_gb = load_adapter(model.adapter).card_gb
        # A card that is sold as 24 GB shows a little less.
        if hardware.card_gb and not model.model and 1.1 * hardware.card_gb * model.tensor_parallel_size < wanted_gb:
            yield Check("plan", "warning", f"{model.adapter} fits, but batches well only with about {wanted_gb:g} GB")


def _share(share: float | None) -> str:
    return f"{share:.0%}" if share else ""


def _installed(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _drivers() -> Iterator[Check]:
    if not (cards := local_cards()):
        found = shutil.which("nvidia-smi")
        yield Check(
            "driver", "warning" if found else "ok", "nvidia-smi lists no usable GPU" if found else "no NVIDIA driver"
        )
        return
    probe = subprocess.run([sys.executable, "-c", CUDA_PROBE], capture_output=True, text=True)
    about = f"{cards[0].driver} for {counted(len(cards), cards[0].name)}"
    if probe.returncode:
        cause = probe.stderr.strip().rpartition("\n")[2]
        yield Check("driver", "fault", f"{about}, which torch cannot use ({cause}); `make install-gpu` may mend that")
    else:
        yield Check("driver", "ok", f"{about}, with CUDA {probe.stdout.strip()}")


def _faiss() -> Check:
    builds = [f"{name} {found}" for name in ("faiss-cpu", "faiss-gpu") if (found := _installed(name))]
    if len(builds) == 1:
        return Check("FAISS", "ok", builds[0])
    return Check(
        "FAISS", "fault", f"found {' and '.join(builds) or 'none'}; install exactly one of faiss-cpu, faiss-gpu"
    )


def _memory(settings: Settings) -> Check:
    total_gb, cores = psutil.virtual_memory().total / 2**30, settings.cluster.cpus or psutil.cpu_count() or 1
    need_gb = BASE_GB + GB_PER_CORE * cores
    detail = f"{total_gb:.0f} GB, and {counted(cores, 'core')} may need about {need_gb:.0f}"
    if total_gb < need_gb:
        return Check("memory", "warning", f"{detail}; lower cluster.cpus")
    return Check("memory", "ok", detail)


def _models(settings: Settings, plan: Plan) -> Iterator[Check]:
    for model, revision in needed_models(settings, settings.search.embedder, plan.served, plan.answers is not None):
        if cached_model(model, revision):
            yield Check("model", "ok", model)
        else:
            yield Check("model", "warning", f"{model} is not here yet; `pecia models pull` fetches it")


def _storage(storage: Storage) -> Check:
    place = Path(storage.location) if storage.is_local else storage.local_cache
    folder = next(path for path in (place, *place.parents) if path.exists())
    try:
        checked_follower(storage) if has_header(storage) else check_vacant(storage)
        tempfile.TemporaryFile(dir=folder).close()
        if not storage.is_local:
            storage.write(PROBE, b"")
            storage.delete(PROBE)
    except PeciaError as error:
        return Check("storage", "fault", str(error))
    except OSError as error:
        return Check("storage", "fault", f"cannot write in {folder}: {error.strerror}")
    free_gb = shutil.disk_usage(folder).free / 2**30
    detail = ("" if storage.is_local else f"{storage.location} can be written; ") + f"{free_gb:.1f} GB free in {folder}"
    return Check("storage", "ok" if free_gb >= LEAST_FREE_GB else "warning", detail)
