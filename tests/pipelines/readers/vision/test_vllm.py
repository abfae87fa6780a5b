"""Checks what the adapters assume against the installed vLLM."""

import asyncio
import math
import random
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import httpx
import psutil
import pytest

from cluster.errors import PeciaError, UsageError
from cluster.hub import fetch_model
from cluster.ports import choose_port
from cluster.settings import load_settings
from pipelines.answers.vllm_writer import VllmWriter
from pipelines.readers.vision.adapter import adapter_names, load_adapter
from pipelines.readers.vision.engine import EngineDeadError, EngineError, EngineOutOfMemoryError
from pipelines.readers.vision.engines import open_engine
from pipelines.readers.vision.reader import ATTEMPTS, VisionReader
from pipelines.readers.vision.throttle import Throttle
from pipelines.readers.vision.vllm_engine import engine_args, sampling_params
from tests import checkpoints
from tests.pipelines.readers.vision.scripted import ADAPTER, diary_reply, diary_view, lane_settings

pytestmark = [pytest.mark.vllm, pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")]

VOCABULARY, SLOTS, LENGTH = 6, 8, 40


@pytest.mark.parametrize("name", adapter_names())
def test_vllm_takes_every_adapters_arguments(name, tmp_path):
    from vllm.config import MultiModalConfig
    from vllm.v1.worker.gpu.sample.logits_processor import build_custom_logits_processors_params_validator

    adapter, settings = load_adapter(name), lane_settings(engine={"max_num_seqs": 4})
    arguments = engine_args(adapter, settings, {"model": str(tmp_path), "max_num_seqs": 32})
    assert (arguments.max_model_len, arguments.max_num_seqs) == (adapter.engine["max_model_len"], 4)
    assert MultiModalConfig(limit_per_prompt=arguments.limit_mm_per_prompt).get_limit_per_prompt("image") == 1
    validate = build_custom_logits_processors_params_validator(arguments.logits_processors)
    for changes in ATTEMPTS:
        sampling = sampling_params(adapter, settings, changes)
        validate(sampling)
        assert sampling.temperature == {**adapter.sampling, **changes}["temperature"]
        assert sampling.max_tokens == adapter.sampling["max_tokens"]  # vLLM's own default is 16.


def test_a_setting_that_vllm_lacks_is_refused_by_name(tmp_path):
    adapter = load_adapter("granite-docling")
    with pytest.raises(UsageError, match="swap_space"):
        engine_args(adapter, lane_settings(engine={"swap_space": 4}), {"model": str(tmp_path)})
    with pytest.raises(UsageError, match="temperature"):
        sampling_params(adapter, lane_settings(sampling={"temperature": -1}), {})


def reader_over(generate, folder, monkeypatch, died=False):
    """A reader on Pecia's vLLM engine, in which `generate` stands in for the model."""
    from vllm.v1.engine.async_llm import AsyncLLM

    renderer = Mock(render_chat_async=AsyncMock(return_value=(None, ["prompt"])))
    llm = SimpleNamespace(generate=generate, renderer=renderer, errored=died)
    monkeypatch.setattr(AsyncLLM, "from_engine_args", lambda *_, **__: llm)
    adapter = load_adapter(ADAPTER)
    return VisionReader(adapter, open_engine(adapter, lane_settings(model=str(folder)), {}), Throttle(pause_s=0))


def test_vllms_outputs_give_text_and_confidence(tmp_path, monkeypatch):
    from vllm import CompletionOutput
    from vllm.logprobs import Logprob

    async def generate(*_):
        for n, character in enumerate(reply := diary_reply(), 1):
            end = "stop" if n == len(reply) else None
            output = CompletionOutput(0, character, [n], None, [{n: Logprob(math.log(0.95))}], finish_reason=end)
            yield SimpleNamespace(outputs=[output])

    content = asyncio.run(reader_over(generate, tmp_path, monkeypatch).read(diary_view(scanned=True)))
    assert (content.raw, content.confidence) == (diary_reply(), pytest.approx(0.95))


@pytest.mark.parametrize(
    ("cause", "died", "error"),
    [
        (RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"), False, EngineOutOfMemoryError),
        (KeyError("pixel_values"), False, EngineError),
        (RuntimeError("CUDA out of memory"), True, EngineDeadError),
    ],
)
def test_vllms_failures_are_told_apart(cause, died, error, tmp_path, monkeypatch):
    from vllm import CompletionOutput
    from vllm.v1.engine.exceptions import EngineGenerateError

    async def generate(*_):
        yield SimpleNamespace(outputs=[CompletionOutput(0, "a", [1], None, None)])
        raise EngineGenerateError from cause

    with pytest.raises(error) as caught:
        asyncio.run(reader_over(generate, tmp_path, monkeypatch, died).read(diary_view()))
    assert caught.type is error


def banned_by_definition(reply, ngram_size, window_size, whitelist_token_ids):
    window = reply[-window_size:]
    ngrams = [window[n : n + ngram_size] for n in range(len(window) - ngram_size + 1)]
    return {ngram[-1] for ngram in ngrams if ngram[:-1] == reply[1 - ngram_size :]} - set(whitelist_token_ids)


def test_the_ngram_guard_bans_exactly_the_tokens_that_would_repeat():
    import torch
    from vllm import SamplingParams
    from vllm.v1.worker.gpu.sample.logits_processor import LogitsContext, LogitsProcRequestState

    from pipelines.readers.vision.ngram_guard import NGramGuard

    chance, bans = random.Random(0), 0
    tokens, prompts = torch.zeros(SLOTS, LENGTH, dtype=torch.int32), torch.zeros(SLOTS, dtype=torch.int32)
    buffers = [SimpleNamespace(gpu=tensor) for tensor in (tokens, prompts, prompts, prompts)]
    states = LogitsProcRequestState(torch.device("cpu"), SLOTS, VOCABULARY, *buffers)
    guard = NGramGuard(SimpleNamespace(speculative_config=None), states)
    rules = [
        None,
        {"ngram_size": 2, "window_size": 5, "whitelist_token_ids": []},
        {"ngram_size": 3, "window_size": 20, "whitelist_token_ids": [1]},
    ]
    for _ in range(100):  # Slots are used again, in another order and under another rule.
        slots, ends, expected = chance.sample(range(SLOTS), 5), [], []
        for slot in slots:
            rule, history = chance.choice(rules), chance.choices(range(3), k=LENGTH)
            start = chance.randint(1, 10)
            ends.append(chance.randint(start, LENGTH))
            tokens[slot], prompts[slot] = torch.tensor(history), start
            assert guard.add_request(slot, SamplingParams(extra_args=rule)) == bool(rule)
            expected.append(banned_by_definition(history[start : ends[-1]], **rule) if rule else set())
        guard.apply_staged_writes()
        rows, positions = torch.tensor(slots, dtype=torch.int32), torch.tensor(ends) - 1
        context = LogitsContext(rows, rows, rows.numpy(), 0 * rows, tokens[slots, positions], positions, None)
        logits = guard.apply(torch.ones(len(slots), VOCABULARY), context).tolist()
        assert logits == [[-torch.inf if token in banned else 1 for token in range(VOCABULARY)] for banned in expected]
        bans += sum(map(len, expected))
    assert bans > 100
    with pytest.raises(ValueError, match="window_size"):
        NGramGuard.validate_params(SamplingParams(extra_args={"ngram_size": 30, "window_size": 10}))


@pytest.fixture
def granite_server(tmp_path, monkeypatch):
    model, port, log = load_adapter("granite-docling").model, choose_port(None, 0, "--port"), tmp_path / "vllm.log"
    for name, value in {"VLLM_API_KEY": "made-up-key", "VLLM_NO_USAGE_STATS": "1", "no_proxy": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-m", "vllm.entrypoints.cli.main", "serve", str(fetch_model(model, None).folder)]
    command += ["--served-model-name", model, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--max-model-len", "2048", "--max-num-seqs", "2", "--enforce-eager", "--dtype", "float32"]
    with log.open("w") as output:
        server = psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT)
    try:
        while not is_up(f"http://127.0.0.1:{port}/health"):
            assert server.poll() is None, log.read_text()
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        with suppress(psutil.NoSuchProcess):
            for process in (server, *server.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()


def is_up(url):
    with suppress(httpx.TransportError):
        return httpx.get(url).is_success
    return False


def test_a_real_server_reads_the_known_page(granite_server):
    adapter = load_adapter("granite-docling")
    engine = open_engine(adapter, lane_settings(endpoint=granite_server, api_key_variable="VLLM_API_KEY"), {})
    deltas, stream = [], engine.stream

    async def recorded(image, changes):
        async for delta in stream(image, changes):
            deltas.append(delta)
            yield delta

    engine.stream = recorded
    reader = VisionReader(adapter, engine)
    asyncio.run(reader.self_test())
    assert 50 < reader.tokens == sum(len(delta.logprobs) for delta in deltas)


def test_an_engine_that_cannot_start_gives_the_error_of_its_own_process(tmp_path, capfd, monkeypatch):
    monkeypatch.setenv("VLLM_WORKER_MULTIPROC_METHOD", "spawn")  # As under Ray.
    monkeypatch.setenv("VLLM_ENABLE_V1_MULTIPROCESSING", "0")  # Saves starting a worker process beside the engine's.
    model = checkpoints.write_qwen3(tmp_path)
    (model / "model.safetensors").unlink()
    settings = load_settings(None, {"answers": {"model": str(model), "engine": {"enforce_eager": True}}}).answers
    with pytest.raises(PeciaError, match=r"^vLLM did not start: RuntimeError: Cannot find any model weights"):
        VllmWriter(settings, {"gpu_memory_utilization": 0.1})


def test_a_b200_is_given_attention_that_fetches_no_kernels(tmp_path, monkeypatch):
    from vllm.platforms import current_platform

    def backend(**own):
        arguments = engine_args(load_adapter(ADAPTER), lane_settings(engine=own), {"model": str(tmp_path)})
        return arguments.attention_backend

    monkeypatch.setattr("pipelines.runtimes.vllm_calls.find_spec", lambda _: None)
    monkeypatch.setattr(type(current_platform), "is_device_capability_family", lambda _, family: family == 90)
    assert backend() is None
    monkeypatch.setattr(type(current_platform), "is_device_capability_family", lambda _, family: family == 100)
    assert (backend(), backend(attention_backend="FLASH_ATTN")) == ("TRITON_ATTN", "FLASH_ATTN")
