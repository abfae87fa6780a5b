import asyncio
from importlib.util import find_spec

import pytest

from cluster.placement.hardware import local_cards
from cluster.settings import load_settings
from pipelines.answers.vllm_writer import VllmWriter
from pipelines.answers.writer import WriterError
from pipelines.corpus import Corpus
from tests.corpora import open_writer
from tests.questions import ARCHIVE, NO_RERANKER, add_read

pytestmark = [pytest.mark.vllm, pytest.mark.skipif(not find_spec("vllm"), reason="vLLM is not installed")]

ANSWERS = {
    "model": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "engine": {"max_model_len": 1024},
    "sampling": {"max_tokens": 48},
}
PLACEMENT = {"enforce_eager": True, "max_num_seqs": 2, "kv_cache_memory_bytes": 1 << 28, "gpu_memory_utilization": 0.1}


class Blocking:
    def __init__(self, writer, runner):
        self._writer, self._runner = writer, runner

    def stream(self, messages):
        async def following():
            return await anext(pieces, None)

        pieces = self._writer.stream(messages)
        while (piece := self._runner.run(following())) is not None:
            yield piece


def test_a_real_model_writes_a_cited_answer_and_outlives_a_bad_request(tmp_path):
    async def start():
        precision = {} if local_cards() else {"dtype": "float32"}
        return VllmWriter(load_settings(overrides={"answers": ANSWERS}).answers, PLACEMENT | precision)

    with open_writer(tmp_path) as store:
        add_read(store, "log.pdf", ARCHIVE["lights/log.pdf"])
    with asyncio.Runner() as runner:
        writer = runner.run(start())
        try:
            with pytest.raises(WriterError, match="1024"):
                list(Blocking(writer, runner).stream([{"role": "user", "content": "bell " * 2000}]))
            runner.run(writer.check_health())
            corpus = Corpus(tmp_path, NO_RERANKER, writer=Blocking(writer, runner))
            *drafts, answer = corpus.stream("How many gallons of lamp oil did the supply boat bring?")
        finally:
            writer.close()
    assert len(drafts) > 1
    assert answer.kind == "written", (answer.note, drafts)
    assert "1,250" in answer.answer
    assert (answer.citations[0].page, answer.citations[0].quote) == (2, ARCHIVE["lights/log.pdf"][1])
    assert answer.citations[0].boxes
