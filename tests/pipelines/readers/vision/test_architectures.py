"""Each architecture on a real vLLM engine, with random weights. `-m gpu` runs them on a card."""

import asyncio
import io
import math
from contextlib import aclosing, closing, contextmanager
from importlib.util import find_spec
from typing import Any, NamedTuple

import pytest
from PIL import Image

from cluster.hub import fetch_model
from cluster.settings import load_settings
from pipelines.answers.vllm_writer import VllmWriter
from pipelines.readers.vision.adapter import load_adapter
from pipelines.readers.vision.engines import open_engine
from pipelines.readers.vision.known_page import LINES, TITLE, draw_known_page
from pipelines.readers.vision.reader import ATTEMPTS, VisionReader
from pipelines.readers.vision.view import view_of_image
from pipelines.readers.vision.vllm_engine import engine_args
from tests import checkpoints
from tests.checkpoints import DEEPSEEK_IMAGE, DEEPSEEK_START, QWEN_IMAGE
from tests.pdfs import Pdf
from tests.pipelines.readers.vision.scripted import lane_settings, viewed

pytestmark = [pytest.mark.vllm, pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")]

A4_PT = 595, 842
SMALL_PAGE = view_of_image(draw_known_page().resize((352, 512)))  # For tests in which the picture's size is no matter.
PLACEMENT = {"max_num_seqs": 4, "kv_cache_memory_bytes": 1 << 28, "gpu_memory_utilization": 0.1}
ON_CPU = {"enforce_eager": True, "worker_extension_cls": "tests.cpu_kernels.OnlyThoseBuilt"}
ENDLESS = {"ignore_eos": True, "max_tokens": 4000}


class Running(NamedTuple):
    engine: Any
    tokenizer: Any
    run: Any  # Runs a coroutine in the engine's own event loop.
    prompts: list[list[int]]  # Of all requests so far, as vLLM was given them.

    def ask(self, image=SMALL_PAGE.image, **changes):
        return self.run(collect(self.engine.stream(image, changes)))

    def last_prompt(self):
        return self.tokenizer.decode(self.prompts[-1])

    def tokens(self, text):
        return self.tokenizer.encode(text, add_special_tokens=False)

    def favouring(self, letters):
        """A logit bias under which the model writes the first of these that it may."""
        return {token: 100 - 20 * rank for rank, token in enumerate(self.tokens(letters))}


class Dictated:
    """An engine whose model is made to write the given tokens. vLLM reports such a reply as cut off."""

    def __init__(self, engine, tokens):
        self._engine, self._tokens, self.model, self.revision = engine, tokens, engine.model, engine.revision

    def stream(self, image, changes):
        return self._engine.stream(image, {**changes, "trace_decode_token_ids": self._tokens})


async def collect(stream):
    return [piece async for piece in stream]


def text_of(deltas):
    return "".join(delta.text for delta in deltas)


def page_for(adapter, size_pt=A4_PT):
    """A page's picture at the size that the adapter asks for."""
    return viewed(Pdf(*size_pt).text(10, 20, TITLE), adapter, max_pixels=10**9).image


@pytest.fixture(scope="module", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    from vllm.platforms import current_platform

    if not (current_platform.is_cpu() if request.param == "cpu" else current_platform.is_cuda_alike()):
        pytest.skip(f"vLLM has no {request.param.upper()} to run on")
    return request.param


@contextmanager
def running(folder, device, open_with):
    """On a card the model is compiled and its graphs are captured, as in a job. A CPU would take minutes over that."""
    from transformers import PreTrainedTokenizerFast
    from vllm.v1.engine.async_llm import AsyncLLM

    prompts, add_request = [], AsyncLLM.add_request

    def recorded(llm, request_id, prompt, *arguments, **options):
        prompts.append(prompt["prompt_token_ids"])
        return add_request(llm, request_id, prompt, *arguments, **options)

    async def start():
        return open_with(PLACEMENT | (ON_CPU if device == "cpu" else {"enforce_eager": False}))

    with pytest.MonkeyPatch.context() as patch, asyncio.Runner() as runner:
        patch.setattr(AsyncLLM, "add_request", recorded)
        patch.setenv("VLLM_WORKER_MULTIPROC_METHOD", "spawn")  # As under Ray. A fork could not use this process's CUDA.
        if device == "cpu":
            patch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")  # Saves starting a worker process beside the engine's.
        with closing(runner.run(start())) as engine:
            yield Running(engine, PreTrainedTokenizerFast.from_pretrained(folder), runner.run, prompts)


def running_lane(adapter, folder, device, **arguments):
    settings = lane_settings(model=str(folder), engine={"enable_trace_replay": True, **arguments})
    return running(folder, device, lambda placement: open_engine(load_adapter(adapter), settings, placement))


async def check_abort(start_request):
    """Of two running requests one is closed, and the engine's scheduler must then count one."""
    from vllm.v1.metrics.reader import get_metrics_snapshot

    async def comes_to(count):
        for _ in range(100):  # Steps of the other request, since the engine reports only when it has run one.
            await anext(kept)
            if count == sum(each.value for each in get_metrics_snapshot() if each.name == "vllm:num_requests_running"):
                return True
        return False

    async with aclosing(start_request()) as kept:
        async with aclosing(start_request()) as dropped:
            await anext(dropped)
            assert await comes_to(2)
        assert await comes_to(1)


class VisionTests:
    """What holds for every vision model. A subclass gives `adapter`, its `reply` to the known page, and `model`."""

    def test_a_reply_streams_with_one_logprob_a_token(self, model):
        deltas = model.ask(max_tokens=200, allowed_token_ids=model.tokens("abcdef"))
        assert len(deltas) > 1
        assert len(text_of(deltas)) == sum(delta.tokens for delta in deltas) == 200
        assert all(len(delta.logprobs) == delta.tokens for delta in deltas)
        assert all(-math.inf < logprob < 0 for delta in deltas for logprob in delta.logprobs)
        assert [delta.finish for delta in deltas] == [None] * (len(deltas) - 1) + ["length"]

    def test_the_end_token_stops_a_reply_and_is_no_part_of_it(self, model):
        deltas = model.ask(min_tokens=3, logit_bias=model.favouring(f"{model.tokenizer.eos_token}a"))
        assert (text_of(deltas), deltas[-1].finish) == ("aaa", "stop")

    def test_asking_again_gives_another_reply(self, model):
        options = {"max_tokens": 30, "allowed_token_ids": model.tokens("abcdefghijklmnopqrstuvwxyz")}
        replies = {text_of(model.ask(**options, **changes)) for changes in ATTEMPTS}
        assert len(replies) == len(ATTEMPTS)

    def test_a_reply_in_the_models_notation_becomes_blocks(self, model):
        reader = VisionReader(load_adapter(self.adapter), Dictated(model.engine, model.tokens(self.reply)))
        content = model.run(reader.read(SMALL_PAGE))
        assert content.raw == self.reply
        assert [(block.type, block.text) for block in content.blocks] == [("heading", TITLE), ("paragraph", LINES[0])]
        assert content.blocks[0].box == pytest.approx((0.11, 0.1, 0.62, 0.13), abs=0.001)
        assert content.confidence < 0.1  # The model would never have chosen these tokens.

    def test_a_closed_request_leaves_the_engine(self, model):
        model.run(check_abort(lambda: model.engine.stream(SMALL_PAGE.image, ENDLESS)))


class TestQwen35(VisionTests):
    """LightOnOCR-3 in both sizes, and Chandra 2."""

    adapter = "lightonocr-3-small"
    reply = f"![title](110,100,620,130) # {TITLE}\n\n![text](110,160,860,240) {LINES[0]}"

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, qwen3_5, device):
        with running_lane(cls.adapter, qwen3_5, device) as model:
            yield model

    def test_a_page_is_one_token_for_each_32_px_square_and_thinking_is_off(self, model):
        model.ask(page_for(self.adapter), max_tokens=1)
        picture = f"<|vision_start|>{QWEN_IMAGE * (45 * 64)}<|vision_end|>"  # 1447 by 2048 px.
        expected = f"<|im_start|>user\n{picture}grounding<|im_end|>\n<|im_start|>assistant\n<think></think>"
        assert model.last_prompt() == expected

    def test_the_reply_depends_on_the_picture(self, model):
        black = view_of_image(Image.new("RGB", (352, 512))).image
        options = {"trace_decode_token_ids": model.tokens("a")}
        first, again, other = (model.ask(image, **options)[0].logprobs for image in [SMALL_PAGE.image] * 2 + [black])
        assert first == pytest.approx(again, abs=0.01)
        assert first != pytest.approx(other, abs=0.01)


class TestDeepseekOcr2(VisionTests):
    adapter = "deepseek-ocr-2"
    reply = (
        f"<|ref|>title<|/ref|><|det|>[[110, 100, 620, 130]]<|/det|>\n# {TITLE}\n\n"
        f"<|ref|>text<|/ref|><|det|>[[110, 160, 860, 240]]<|/det|>\n{LINES[0]}"
    )

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, deepseek_ocr_2, device):
        on_cpu = {"logits_processors": None, "worker_cls": "tests.deepseek_worker.Worker"} if device == "cpu" else {}
        with running_lane(cls.adapter, deepseek_ocr_2, device, load_format="dummy", **on_cpu) as model:
            yield model

    def test_a_page_is_an_overview_and_six_tiles_before_the_makers_prompt(self, model):
        model.ask(page_for(self.adapter), max_tokens=1)
        picture = DEEPSEEK_IMAGE * (256 + 6 * 144 + 1)
        assert model.last_prompt() == f"{DEEPSEEK_START}{picture}\n<|grounding|>Convert the document to markdown."

    def test_the_guard_breaks_a_loop_in_just_the_requests_that_ask_for_it(self, model):
        loop = {"logit_bias": model.favouring("abc"), "max_tokens": 61}
        sparing = {**load_adapter(self.adapter).sampling["extra_args"], "whitelist_token_ids": model.tokens("a")}

        async def together(*changes):
            return await asyncio.gather(*(collect(model.engine.stream(SMALL_PAGE.image, loop | c)) for c in changes))

        guarded, unguarded, spared = map(
            text_of, model.run(together({}, {"extra_args": None}, {"extra_args": sparing}))
        )
        assert guarded == "a" * 30 + "b" + "a" * 29 + "c"  # Each break is where 30 tokens would come a second time.
        assert unguarded == spared == "a" * 61


class TestQwen3:
    """The answer model."""

    MESSAGES = ({"role": "system", "content": "Cite pages."}, {"role": "user", "content": "Who rang the bell?"})

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, tmp_path_factory, device):
        folder = checkpoints.write_qwen3(tmp_path_factory.mktemp("qwen3"))
        letter = checkpoints.byte_token("a")
        answers = {"model": str(folder), "sampling": {"max_tokens": 1000, "allowed_token_ids": [letter]}}
        settings = load_settings(overrides={"answers": answers}).answers
        with running(folder, device, lambda placement: VllmWriter(settings, placement)) as model:
            yield model

    def test_an_answer_streams_and_thinking_is_off(self, model):
        pieces = model.run(collect(model.engine.stream(self.MESSAGES)))
        assert len(pieces) > 1
        assert "".join(pieces) == "a" * 1000
        assert model.last_prompt() == (
            "<|im_start|>system\nCite pages.<|im_end|>\n<|im_start|>user\nWho rang the bell?<|im_end|>\n"
            "<|im_start|>assistant\n<think></think>"
        )

    def test_a_closed_request_leaves_the_engine(self, model):
        model.run(check_abort(lambda: model.engine.stream(self.MESSAGES)))


@pytest.fixture(scope="module")
def qwen3_5(tmp_path_factory):
    return checkpoints.write_qwen3_5(tmp_path_factory.mktemp("qwen3_5"))


@pytest.fixture(scope="module")
def deepseek_ocr_2(tmp_path_factory):
    return checkpoints.write_deepseek_ocr_2(tmp_path_factory.mktemp("deepseek_ocr_2"))


@pytest.fixture(scope="module")
def granite():
    return fetch_model(load_adapter("granite-docling").model, None).folder


def picture_budget(adapter, folder, **arguments):
    """What vLLM works out at its start: the picture that it warms up on, and the room that it keeps for pictures."""
    from vllm.multimodal import MULTIMODAL_REGISTRY
    from vllm.multimodal.encoder_budget import MultiModalBudget

    # The CPU build would refuse DeepSeek's guard. The step is that of a GPU.
    arguments |= {"logits_processors": None, "max_num_batched_tokens": 8192}
    chosen = engine_args(load_adapter(adapter), lane_settings(engine=arguments), {"model": str(folder), **PLACEMENT})
    return MultiModalBudget(chosen.create_engine_config(), MULTIMODAL_REGISTRY)


def processed(budget, picture):
    """The number of tokens that vLLM makes of a picture, and the shape of the pixels that the model gets."""
    processor = budget.processor
    items = processor.info.parse_mm_data({"image": Image.open(io.BytesIO(picture))})
    inputs = processor(processor.dummy_inputs.get_dummy_text({"image": 1}), items)
    return inputs["mm_placeholders"]["image"][0].get_num_embeds(), inputs["mm_kwargs"].get_data()["pixel_values"].shape


@pytest.mark.parametrize(
    ("adapter", "checkpoint"),
    [
        ("lightonocr-3-small", "qwen3_5"),
        ("lightonocr-3-large", "qwen3_5"),
        ("chandra-2", "qwen3_5"),
        ("deepseek-ocr-2", "deepseek_ocr_2"),
        ("granite-docling", "granite"),
    ],
)
def test_vllm_prepares_for_the_adapters_largest_picture_and_shrinks_none(adapter, checkpoint, request):
    folder = request.getfixturevalue(checkpoint)
    budget, unbounded = picture_budget(adapter, folder), picture_budget(adapter, folder, mm_processor_kwargs=None)
    pages = [page_for(adapter, size_pt) for size_pt in (A4_PT, (792, 612), (600, 600), (40, 6000))]
    results = [processed(budget, page) for page in pages]
    assert results == [processed(unbounded, page) for page in pages]

    largest = max(tokens for tokens, _ in results)
    (warm_up,) = budget.processor.get_dummy_mm_inputs({"image": 1})["mm_placeholders"]["image"]
    assert largest <= warm_up.get_num_embeds() == budget.mm_max_toks_per_item["image"] <= 1.13 * largest
    assert budget.get_encoder_budget() == 8192
    if checkpoint == "qwen3_5":  # The others cut a page into a fixed number of tiles, and need no bound.
        assert unbounded.get_encoder_budget() == 16384
