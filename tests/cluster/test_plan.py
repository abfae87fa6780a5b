from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluster.cards import WORKING_GB, Demand, NoRoomError, allot
from cluster.errors import UsageError
from cluster.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.models import plan_for


def machines(gpus, gb=80, nodes=1):
    return Hardware((Node(16, gpus, gb),) * nodes, has_vllm=True)


def plan(hardware, **tree):
    return plan_for(load_settings(None, tree), hardware)


def parallel(size):
    return {"engine": {"tensor_parallel_size": size}}


@pytest.mark.parametrize(("gpus", "nodes", "indexers"), [(1, 1, 1), (16, 1, 1), (8, 8, 8), (1, 64, 8)])
def test_gpu_indexers_grow_with_the_cluster_but_never_share_a_node(gpus, nodes, indexers):
    result = plan(machines(gpus, nodes=nodes))
    assert result.indexer_gpus
    assert result.indexers == indexers


def test_with_no_gpu_there_are_two_lanes_and_a_notice():
    result = plan(Hardware((Node(4),), has_vllm=False))
    assert result.lanes == ("text", "ocr")
    assert (result.served["ocr"].max_replicas, result.answers, result.indexer_gpus) == (4, None, 0)
    assert "No GPU found" in result.notices[0]


def test_an_endpoint_gives_a_lane_without_gpu_or_vllm():
    result = plan(Hardware((Node(4),), has_vllm=False), lanes={"standard": {"endpoint": "http://localhost:1/v1"}})
    assert result.lanes == ("text", "ocr", "standard")
    assert result.served["standard"].gpus == 0


@pytest.mark.parametrize(
    ("gpus", "gb", "lanes", "answers"),
    [
        (1, 12, ["standard"], False),
        (1, 16, ["standard"], False),
        (1, 24, ["standard", "dense"], False),
        (1, 80, ["standard", "dense"], True),
        (2, 12, ["standard"], False),
        (2, 24, ["standard", "dense"], False),
        (2, 40, ["standard", "dense"], True),
        (8, 24, ["standard", "dense"], True),
    ],
)
def test_what_fits_runs_and_what_gives_way_is_announced(gpus, gb, lanes, answers):
    result = plan(machines(gpus, gb))
    assert list(result.lanes[2:]) == lanes
    assert (result.answers is not None) == answers
    assert any("Dense pages go to the standard lane" in notice for notice in result.notices) == ("dense" not in lanes)
    assert any("Answers are quoted" in notice for notice in result.notices) == (not answers)


def test_one_card_is_shared_within_its_memory_and_rays_count():
    result = plan(machines(1, 80))
    models = [result.served["standard"], result.served["dense"], result.answers]
    assert sum(model.gpus for model in models) + result.indexer_gpus + result.search_gpus <= 1
    assert 0.85 < sum(model.memory_share for model in models) < 0.9
    assert result.served["dense"].memory_share > result.served["standard"].memory_share
    assert result.indexer_gpus > 0


def test_either_lane_may_take_every_card_but_those_that_the_others_need():
    result = plan(machines(8, nodes=2))
    assert [result.served[lane].max_replicas for lane in ("standard", "dense")] == [14, 14]


def test_ocr_takes_the_gpus_that_no_model_needs():
    result = plan(machines(2), lanes={"use": ["text", "ocr"]}, answers={"written": False})
    assert result.served["ocr"].max_replicas == 8
    assert 8 * result.served["ocr"].gpus + result.indexer_gpus + result.search_gpus <= 2


def test_tensor_parallelism_fits_a_large_model_on_small_cards():
    result = plan(machines(4, 12), lanes={"dense": parallel(2)})
    assert (result.served["dense"].gpus, result.served["dense"].max_replicas) == (2, 1)
    assert result.served["standard"].max_replicas == 2


@pytest.mark.parametrize(
    ("hardware", "lanes", "message"),
    [
        (machines(8), {"standard": parallel(3)}, "must divide the attention heads"),
        (machines(1, nodes=4), {"standard": parallel(2)}, "no node has more than 1 GPUs"),
        (machines(1, 12), {"use": ["dense"]}, "the dense lane needs 14 GB on each of its cards, and they have 12"),
        (machines(1, 16), {"use": ["standard", "dense"]}, "need 20 GB to share a card"),
        (machines(2), {"use": ["standard", "dense"], "dense": parallel(2)}, "2 GPUs are not enough"),
        (Hardware((Node(4),), has_vllm=False), {"use": ["standard"]}, "needs vLLM"),
        (machines(8), {"standard": {"adapter": "nougat"}}, "unknown adapter 'nougat'"),
    ],
)
def test_what_can_never_be_placed_is_refused_with_the_reason(hardware, lanes, message):
    with pytest.raises(UsageError, match=message):
        plan(hardware, lanes=lanes)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.sampled_from([1, 2, 4]), st.sampled_from([1, 2, 4]))
def test_wherever_one_lanes_replicas_fall_the_other_has_room_for_one(nodes, size, other):
    hardware = Hardware(tuple(Node(8, gpus, 80) for gpus in nodes), has_vllm=True)
    try:
        grants = allot({"a": Demand(9, size), "b": Demand(9, other)}, hardware).grants
    except NoRoomError:
        assert max(size, other) > 1
        return
    assert grants["a"].memory_share * 80 >= 9 / size + WORKING_GB
    for placed in product(*(range(gpus // size + 1) for gpus in nodes)):
        if sum(placed) <= grants["a"].max_replicas:
            free = [gpus - n * grants["a"].gpus for gpus, n in zip(nodes, placed, strict=True)]
            assert max(free) >= grants["b"].gpus
