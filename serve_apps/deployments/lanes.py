"""The replicas of the lanes. Each takes a page, and returns its content and the seconds that it took."""

import asyncio
import hashlib
import logging
import os
import pkgutil
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, NoReturn

from ray import serve
from ray.serve.api import RunTarget

from cluster.hub import fetch_model
from cluster.placement.plan import PoolPlan
from cluster.settings import Pool, ReadingSettings, Settings, VisionSettings
from pipelines.checks.language import with_language
from pipelines.flow.app_health import LaneReply
from pipelines.flow.metrics import ReplicaMetrics
from pipelines.flow.niceness import OCR, yield_to_others
from pipelines.readers.ocr.errors import CardFaultError
from pipelines.readers.ocr.recognition.scripts import one_for_each_script
from pipelines.readers.ocr.recognition.tessdata import pull_models
from pipelines.readers.vision.engine import Engine, EngineDeadError
from pipelines.runtimes.watchdog import SharedTimeLimit
from serve_apps.deployments.autoscaling import backlog_autoscaling
from serve_apps.deployments.placement import replica_options, vllm_placement

if TYPE_CHECKING:
    from pipelines.readers.ocr.scan import Scan
    from pipelines.readers.vision.adapter import Adapter
    from pipelines.readers.vision.view import View

HEALTH_CHECK_S = 5


class OcrLane:
    def __init__(self, reading: ReadingSettings, plan: PoolPlan, timeout_s: float) -> None:
        from pipelines.readers.ocr.reader import OcrReader

        # For a job of the service, or on another node than the job's.
        pull_models(reading.languages, logging.getLogger("ray.serve").info)
        self._reader, self._time_limit = OcrReader(reading, use_gpu=plan.gpus > 0), SharedTimeLimit(timeout_s)
        fallback = self._reader.fallback
        self._notice = fallback and f"OCR has fallen back to the CPU on {socket.gethostname()}: {fallback}"
        # Threads leave the event loop free for Serve's health checks. On a GPU their pages' lines share batches.
        threads = plan.pages_in_flight if self._reader.on_gpu else 1
        self._threads = ThreadPoolExecutor(threads, initializer=yield_to_others, initargs=(OCR,))
        self._metrics = ReplicaMetrics("ocr", plan.pages_in_flight)

    async def __call__(self, scan: "Scan", language: str | None) -> LaneReply:
        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, self._read, scan, language)
        except CardFaultError:
            _end_replica("its card has failed")

    async def check_health(self) -> None:
        self._metrics.report()

    def _read(self, scan: "Scan", language: str | None) -> LaneReply:
        start = time.perf_counter()
        with self._metrics.page(), self._time_limit.page():
            content = with_language(self._reader.read(scan), language)
        return LaneReply(content, time.perf_counter() - start, self._notice)


class VisionLane:
    async def __init__(self, pool: Pool, settings: VisionSettings, plan: PoolPlan) -> None:  # type: ignore[misc]
        from pipelines.readers.vision.adapter import load_adapter
        from pipelines.readers.vision.reader import VisionReader

        adapter = load_adapter(settings.adapter)
        self._reader = VisionReader(adapter, _open_engine(adapter, settings, plan))
        if settings.self_test:
            await self._reader.self_test()
        self._reader.tokens = 0
        self._slots = asyncio.Semaphore(plan.pages_in_flight)
        self._metrics = ReplicaMetrics(pool, plan.pages_in_flight)

    async def __call__(self, view: "View", language: str | None) -> LaneReply:
        try:
            async with self._slots:
                with self._metrics.page():
                    start = time.perf_counter()
                    content = await self._reader.read(view)
                    read_s = time.perf_counter() - start
        except EngineDeadError:
            _end_replica("its engine is dead")
        self._metrics.tokens_so_far(self._reader.tokens)
        return LaneReply(with_language(content, language), read_s)

    async def check_health(self) -> None:
        self._metrics.report()
        await self._reader.engine.check_health()

    def __del__(self) -> None:
        if hasattr(self, "_reader"):
            self._reader.engine.close()


def lane_app(pool: Pool, settings: Settings, plan: PoolPlan) -> RunTarget:
    """Its name follows from its settings, so that jobs with equal settings share warm replicas."""
    timeout_s = settings.limits.lane_timeout_s
    replica: type[Any] = OcrLane if pool == "ocr" else VisionLane
    arguments = (
        (_for_ocr(settings.reading), plan, timeout_s) if pool == "ocr" else (pool, settings.lanes.vision(pool), plan)
    )
    deployment = serve.deployment(
        replica,
        name=pool,
        max_ongoing_requests=plan.pages_held,
        autoscaling_config=backlog_autoscaling(plan, settings.autoscaling),
        graceful_shutdown_timeout_s=timeout_s,  # Scaling down must not cut a page short.
        health_check_period_s=HEALTH_CHECK_S,
        logging_config={"enable_access_log": False},
        **replica_options(plan),
    )
    digest = hashlib.sha256(repr((arguments, timeout_s, settings.autoscaling)).encode()).hexdigest()
    return RunTarget(deployment.bind(*arguments), name=f"pecia-{pool}-{digest[:8]}", route_prefix=None)


def _end_replica(cause: str) -> NoReturn:
    """Until Serve's next health check it would fail every page at once, and so draw ever more of them."""
    logging.getLogger("ray.serve").exception("this replica ends, because %s", cause)
    os._exit(1)


def _for_ocr(reading: ReadingSettings) -> ReadingSettings:
    """With one language for each script, so that no choice or order of them makes an application of its own."""
    return reading.model_copy(update={"languages": tuple(one_for_each_script(reading.languages))})


def _open_engine(adapter: "Adapter", settings: VisionSettings, plan: PoolPlan) -> Engine:
    from pipelines.readers.vision.engines import open_engine

    if settings.engine_factory:
        engine: Engine = pkgutil.resolve_name(settings.engine_factory)(adapter, settings)
        return engine
    if settings.endpoint:
        return open_engine(adapter, settings, {})
    placement = vllm_placement(plan, settings.engine, fetch_model(*adapter.source(settings)).folder)
    from vllm.v1.metrics.ray_wrappers import RayPrometheusStatLogger

    return open_engine(adapter, settings, placement, [RayPrometheusStatLogger])
