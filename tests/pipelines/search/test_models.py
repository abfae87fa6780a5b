import numpy as np
import pytest

from cluster.errors import UsageError
from cluster.hub import fetch_model
from cluster.settings import load_settings
from pipelines.search.embedder import Embedder
from pipelines.search.models import loading
from pipelines.search.models.converted import GRAPH, ConvertedNetwork
from pipelines.search.models.original import OriginalNetwork
from pipelines.search.reranker import Reranker
from tests.questions import BELL, needs_gpu

SETTINGS = load_settings().search
QUESTION = "Why did they ring the bell by hand?"
TEXTS = [BELL, "Die Schule bekam ein neues Dach.", "石炭の値段が上がった。", "Oil\t12\t14\n" * 400]


def test_the_converted_embedder_agrees_with_the_original():
    original = OriginalNetwork(fetch_model(SETTINGS.embedder.model, None).folder, "embedder", use_gpu=False)
    expected = original.run([SETTINGS.embedder.passage_prefix + text for text in TEXTS])
    cosines = (Embedder(SETTINGS.embedder).passages(TEXTS) * expected).sum(axis=1) / np.linalg.norm(expected, axis=1)
    assert isinstance(loading.load_network("embedder", SETTINGS.embedder.model, None, False), ConvertedNetwork)
    assert cosines.min() > 0.97


def test_a_vector_does_not_depend_on_its_batch():
    embedder = Embedder(SETTINGS.embedder)
    assert np.array_equal(embedder.passages(TEXTS)[0], embedder.passages(TEXTS[:1])[0])
    assert embedder.passages([]).shape == (0, embedder.dimension)


def test_the_default_embedder_matches_across_languages():
    embedder = Embedder(SETTINGS.embedder)
    questions = ["Pourquoi a-t-on sonné la cloche à la main ?", "the school's new roof", "the price of coal"]
    passages = embedder.passages(TEXTS)
    assert [np.argmax(passages @ embedder.question(question)) for question in questions] == [0, 1, 2]


def test_the_reranker_tells_an_answer_from_other_text():
    answer, *others = Reranker(SETTINGS.reranker, threads=2).logits(QUESTION, TEXTS)
    assert answer > 0 > max(others)


def test_a_damaged_conversion_gives_way_to_the_original(tmp_path, monkeypatch):
    (tmp_path / GRAPH).write_bytes(b"junk")
    monkeypatch.setattr(loading, "converted_folder", lambda *_: tmp_path)
    network = loading.load_network("reranker", str(fetch_model(SETTINGS.reranker, None).folder), None, False)
    assert network.run([(QUESTION, BELL)])[0, 0] > 0
    assert not tmp_path.exists()


def test_a_folder_that_holds_no_model_is_named(tmp_path):
    with pytest.raises(UsageError, match=f"cannot load the embedder in {tmp_path}"):
        OriginalNetwork(tmp_path, "embedder", use_gpu=False)


@pytest.mark.gpu
@needs_gpu
def test_a_gpu_and_a_cpu_give_nearly_the_same_results():
    on_gpu, on_cpu = (Embedder(SETTINGS.embedder, use_gpu).passages(TEXTS) for use_gpu in (True, False))
    assert (on_gpu * on_cpu).sum(axis=1).min() > 0.97
    assert loading.load_network("embedder", SETTINGS.embedder.model, None, True).model.device.type == "cuda"
    on_gpu, on_cpu = (Reranker(SETTINGS.reranker, use_gpu).logits(QUESTION, TEXTS) for use_gpu in (True, False))
    assert on_gpu == pytest.approx(on_cpu, abs=1.5)


@pytest.mark.parametrize(("pooled_by_mean", "hooks"), [(False, 1), (True, 0)])
def test_the_last_layer_is_cut_to_one_token_only_where_that_changes_nothing(pooled_by_mean, hooks):
    import torch
    from transformers import BertConfig, BertModel

    from pipelines.search.models.shortcuts import take_shortcuts

    model = BertModel(BertConfig(vocab_size=9, hidden_size=8, num_hidden_layers=2, num_attention_heads=2)).eval()

    def vector():
        states = model(torch.tensor([[1, 5, 3, 7]])).last_hidden_state[0]
        return states.mean(0) if pooled_by_mean else states[0]

    expected = vector()
    take_shortcuts(model, lambda: torch.allclose(vector(), expected, atol=1e-5))
    assert torch.allclose(vector(), expected, atol=1e-5)
    assert len(model.encoder.layer[-1].attention.output._forward_pre_hooks) == hooks
