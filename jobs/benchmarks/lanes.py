"""Each vision lane with one replica, beside bare vLLM with the same arguments on the same pages."""

import io
import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import fields, replace
from typing import Any

from cluster.errors import UsageError
from cluster.hub import fetch_model
from cluster.placement.hardware import local_hardware
from cluster.placement.plan import PoolPlan
from cluster.ports import LOOPBACK
from cluster.session import QUIET
from cluster.settings import LANES, VISION_LANES, Lane, Settings, VisionSettings
from jobs.benchmarks.cores import engine_apart
from jobs.benchmarks.harness import apart, busy_span, readings_of_job, shards_in
from jobs.running.models import plan_for
from jobs.running.request import JobRequest
from pipelines.model.page import Route
from pipelines.pages.shards import Shard
from pipelines.pages.steps import Steps
from pipelines.pages.transitions import AfterSurvey, next_lane
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.view import View
from pipelines.readers.vision.vllm_engine import engine_args, sampling_params
from pipelines.store.events import Entry, Routed
from pipelines.store.state import PageState
from serve_apps.deployments.placement import engine_arguments

SCAN = Route("standard", "ocr")


class AllScansSteps(Steps, frozen=True):
    """Takes every page for a scan, so that both sides read the same ones."""

    def survey(self, shard: Shard, states: Sequence[PageState], enough_s: float = 0) -> list[Entry]:
        due = next_lane(PageState(), AfterSurvey(SCAN, "unusable"), self.policy)
        return [Entry(Routed(shard.doc_id, page, SCAN, due)) for page in shard.pages]


def measurable_lanes(settings: Settings) -> list[Lane]:
    lanes = [lane for lane in plan_for(settings, local_hardware(settings)).lanes if lane in VISION_LANES]
    return [
        lane
        for lane in lanes
        if not (settings.lanes.vision(lane).endpoint or settings.lanes.vision(lane).engine_factory)
    ]


def run(request: JobRequest, gpu_hour_price: float) -> dict[str, Any]:
    if not (lanes := measurable_lanes(request.settings)):
        raise UsageError("no vision lane runs vLLM here; on vLLM's CPU build, name one with --lanes")
    requests = {lane: replace(request, settings=_alone(request.settings, lane), steps=AllScansSteps) for lane in lanes}
    return {lane: _measure(one, lane, gpu_hour_price) for lane, one in requests.items()}


def _alone(settings: Settings, lane: Lane) -> Settings:
    """With no other vision lane. OCR reads first if it would in a job, so that the checks against it count too."""
    tree = settings.model_dump()
    tree["lanes"]["use"] = ["ocr", lane] if "ocr" in (settings.lanes.use or LANES) else [lane]
    tree["lanes"][lane]["max_replicas"], tree["lanes"]["candidate"]["share"] = 1, 0
    tree["answers"]["written"], tree["cluster"]["address"] = False, None
    tree["reading"]["quality"] = "best"  # Or OCR would keep the plain pages from the model.
    return Settings.model_validate(tree)


def _measure(request: JobRequest, lane: Lane, gpu_hour_price: float) -> dict[str, Any]:
    from tokenizers import Tokenizer

    model, hardware = request.settings.lanes.vision(lane), local_hardware(request.settings)
    name, revision = load_adapter(model.adapter).source(model)
    tokenizer = Tokenizer.from_file(str(fetch_model(name, revision).folder / "tokenizer.json"))

    def figures(replies: list[str], seconds: float) -> dict[str, float]:
        tokens = sum(len(tokenizer.encode(reply, add_special_tokens=False).ids) for reply in replies)
        gpu_hours = model.tensor_parallel_size * seconds / 3600
        return {
            "pages": len(replies),
            "pages_per_second": len(replies) / seconds,
            "tokens_per_second": tokens / seconds,
            "cost_per_million_pages": gpu_hour_price * gpu_hours / len(replies) * 1e6,
        }

    plan, images = plan_for(request.settings, hardware).served[lane], _images(request, lane)
    with nullcontext() if hardware.gpus else engine_apart():
        readings = readings_of_job(request)
        bare = figures(*apart(_bare, model, plan, images)) if readings else {}
    if not readings:
        raise UsageError(f"the {lane} lane read no page of these sources")
    spans = list(map(busy_span, readings))
    seconds = max(done for _, done in spans) - min(begun for begun, _ in spans)
    pecia = figures([reading.content.raw or "" for reading in readings], seconds)
    ratio = pecia["tokens_per_second"] / bare["tokens_per_second"]
    return {"model": name, "on": "GPU" if hardware.gpus else "CPU", "pecia": pecia, "bare_vllm": bare, "ratio": ratio}


def _images(request: JobRequest, lane: Lane) -> list[bytes]:
    steps = Steps(request.settings, (lane,), request.passwords)
    views = (steps.render(shard, page, SCAN, lane)[1] for shard in shards_in(request, steps) for page in shard.pages)
    return [view.image for view in views if isinstance(view, View)]


def _bare(model: VisionSettings, plan: PoolPlan, images: list[bytes]) -> tuple[list[str], float]:
    """vLLM's offline batch call. Loading, a first page to warm up, and rendering are not timed."""
    os.environ.update(QUIET, VLLM_HOST_IP=LOOPBACK)
    os.dup2(2, 1)  # vLLM logs to standard output, which is for the results.
    from PIL import Image
    from vllm import LLM, EngineArgs
    from vllm.sampling_params import RequestOutputKind

    from pipelines.readers.vision.known_page import draw_known_page

    adapter = load_adapter(model.adapter)
    folder = fetch_model(*adapter.source(model)).folder
    arguments = vars(
        engine_args(adapter, model, {"model": str(folder), **engine_arguments(plan, model.engine, folder)})
    )
    llm = LLM(**{field.name: arguments[field.name] for field in fields(EngineArgs)})  # Less the asynchronous engine's.
    sampling = sampling_params(adapter, model, {"logprobs": None})
    sampling.output_kind = RequestOutputKind.FINAL_ONLY

    def read(pages: list[Image.Image]) -> list[str]:
        text = {"type": "text", "text": adapter.prompt()}
        chats = [[{"role": "user", "content": [{"type": "image_pil", "image_pil": page}, text]}] for page in pages]
        results = llm.chat(chats, sampling, use_tqdm=False, chat_template_kwargs=dict(adapter.template_options))
        return [result.outputs[0].text for result in results]

    if model.self_test:
        read([draw_known_page().convert("RGB")])
    start = time.perf_counter()
    replies = read([Image.open(io.BytesIO(image)).convert("RGB") for image in images])
    return replies, time.perf_counter() - start
