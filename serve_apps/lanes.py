"""The replicas of the lanes. Each takes a page, and returns its content and the seconds that it took."""

import asyncio
import hashlib
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import ray
from ray import serve
from ray.serve.api import RunTarget

from cluster.plan import LanePlan, Plan
from cluster.settings import Lane, ReadingSettings, Settings, VisionSettings
from pipelines.checks.language import with_language
from pipelines.page import Content
from pipelines.watchdog import time_limit
from serve_apps.autoscaling import backlog_autoscaling

if TYPE_CHECKING:
    from pipelines.readers.ocr.scan import Scan
    from pipelines.readers.vision.view import View


class OcrLane:
    def __init__(self, reading: ReadingSettings, timeout_s: float) -> None:
        from pipelines.readers.ocr.reader import OcrReader

        self._reader, self._timeout_s = OcrReader(reading), timeout_s
        self._thread = ThreadPoolExecutor(1)  # Leaves the event loop free for Serve's health checks.

    async def __call__(self, scan: "Scan", language: str | None) -> tuple[Content, float]:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._read, scan, language)

    def _read(self, scan: "Scan", language: str | None) -> tuple[Content, float]:
        start = time.perf_counter()
        with time_limit(self._timeout_s):
            return with_language(self._reader.read(scan), language), time.perf_counter() - start


class VisionLane:
    def __init__(self, settings: VisionSettings, plan: LanePlan) -> None:
        from pipelines.readers.vision.adapter import load_adapter
        from pipelines.readers.vision.reader import VisionReader
        from pipelines.readers.vision.vllm_engine import VllmEngine

        os.environ.setdefault("VLLM_HOST_IP", ray.util.get_node_ip_address())  # Or vLLM probes a public address.
        adapter = load_adapter(settings.adapter)
        self._reader = VisionReader(adapter, VllmEngine(adapter, settings, _placement(settings, plan)))

    async def __call__(self, view: "View", language: str | None) -> tuple[Content, float]:
        start = time.perf_counter()
        return with_language(await self._reader.read(view), language), time.perf_counter() - start

    async def check_health(self) -> None:
        await self._reader.engine.check_health()

    def __del__(self) -> None:
        if hasattr(self, "_reader"):
            self._reader.engine.close()


def lane_app(lane: Lane, settings: Settings, plan: Plan) -> RunTarget:
    """Its name follows from its settings, so that jobs with equal settings share warm replicas."""
    served, timeout_s = plan.served[lane], settings.limits.lane_timeout_s
    replica: type[OcrLane | VisionLane]
    if lane == "ocr":
        replica, arguments = OcrLane, (settings.reading, timeout_s)
    else:
        replica, arguments = VisionLane, (settings.lanes.vision(lane), served)  # type: ignore[assignment]
    deployment = serve.deployment(
        replica,
        name=lane,
        ray_actor_options={"num_cpus": plan.actor_cpus, "num_gpus": served.gpus},
        max_ongoing_requests=served.pages_in_flight,
        autoscaling_config=backlog_autoscaling(served, settings.autoscaling),
        graceful_shutdown_timeout_s=timeout_s,  # Scaling down must not cut a page short.
        max_constructor_retry_count=2,
        logging_config={"enable_access_log": False},
    )
    digest = hashlib.sha256(repr((arguments, served, settings.autoscaling)).encode()).hexdigest()
    return RunTarget(deployment.bind(*arguments), name=f"pecia-{lane}-{digest[:8]}", route_prefix=None)


def _placement(settings: VisionSettings, plan: LanePlan) -> dict[str, Any]:
    placement: dict[str, Any] = {"max_num_seqs": plan.pages_in_flight}
    if settings.tensor_parallel_size > 1:
        # The replica holds all its GPUs on one node. Under Ray, vLLM would otherwise ask for them a second time.
        placement["distributed_executor_backend"] = "mp"
    if plan.memory_share:
        placement["gpu_memory_utilization"] = 0.9 * plan.memory_share
    return placement
