from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cluster.errors import UsageError
from cluster.placement.cards import HELPERS_GB, OCR_GB, RUNTIME_GB, WORKING_GB, Demand, NoRoomError, allot, cache_gb
from cluster.placement.hardware import Hardware, Node
from cluster.placement.plan import batch_answers_plan
from cluster.settings import load_settings
from jobs.running.models import plan_for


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
    ocr = result.served["ocr"]
    beside_gb = HELPERS_GB + ocr.max_replicas * OCR_GB
    assert 0.91 < sum(model.memory_share for model in models) + beside_gb / 80 <= 0.92
    assert (ocr.max_replicas, ocr.most_per_node, ocr.pages_in_flight) == (5, 5, 8)
    assert result.served["dense"].memory_share > result.served["standard"].memory_share
    assert result.indexer_gpus > 0


def test_either_lane_may_take_every_card_but_those_that_the_others_need():
    result = plan(machines(8, nodes=2))
    assert [result.served[lane].max_replicas for lane in ("standard", "dense")] == [14, 14]


def test_ocr_takes_the_gpus_that_no_model_needs():
    result = plan(machines(2), lanes={"use": ["text", "ocr"]}, answers={"written": False})
    assert result.served["ocr"].max_replicas == 4  # Two a card, which is what 16 cores can feed.
    assert 0.8 < 2 * result.served["ocr"].gpus + result.indexer_gpus + result.search_gpus <= 1


@pytest.mark.parametrize(
    ("hardware", "lanes", "why"),
    [
        (machines(1, 24), {}, "the models leave it too little of a card"),
        (machines(4), {"dense": parallel(2)}, "a tensor-parallel replica needs whole cards"),
        (Hardware((Node(2, 1, 80),), has_vllm=True), {}, "a node has too few cores to feed a card"),
    ],
)
def test_ocr_that_gets_no_card_takes_the_cores_and_says_why(hardware, lanes, why):
    result = plan(hardware, lanes=lanes)
    assert (result.served["ocr"].gpus, result.served["ocr"].max_replicas) == (0, hardware.cpus)
    assert f"OCR runs on the CPU, because {why}." in result.notices


def test_a_services_warm_ocr_replica_keeps_no_gpu_node_of_an_elastic_cluster_up():
    def ocr_gpus(**serve):
        return plan(machines(1, 24, nodes=8), autoscaling={"elastic": True}, serve=serve).served["ocr"].gpus

    assert ocr_gpus(corpora=["books"]) == 0 < ocr_gpus(corpora=["books"], warm_lanes=[]) == ocr_gpus()


def test_a_card_that_cannot_be_used_shapes_nothing_and_is_named():
    result = plan(Hardware((Node(64),), has_vllm=False, gpu_fault="torch is built for the CPU"))
    assert (result.served["ocr"].max_replicas, result.served["ocr"].gpus, result.indexers) == (64, 0, 16)
    assert result.notices[0] == "GPUs are left out, because torch is built for the CPU."


def test_where_vllm_could_not_start_its_lanes_give_way_unless_they_were_named():
    hardware = replace(machines(1), vllm_fault="there is no C compiler")
    result = plan(hardware)
    assert (result.lanes, result.answers) == (("text", "ocr"), None)
    assert result.served["ocr"].gpus
    assert "because there is no C compiler" in result.notices[0]
    for tree in ({"lanes": {"use": ["standard"]}}, {"answers": {"written": True}}):
        with pytest.raises(UsageError, match="no C compiler"):
            plan(hardware, **tree)


def test_only_lanes_that_nobody_named_may_give_way():
    result = plan(machines(2), lanes={"dense": {"endpoint": "http://localhost:1/v1"}})
    assert result.optional == ("standard",)
    assert result.only(["standard"], "standard").optional == ()
    assert plan(machines(2), lanes={"use": ["standard"]}).optional == ()


def test_models_that_share_a_card_are_tied_to_its_node_and_the_others_to_theirs():
    result = plan(Hardware((Node(8, id="head"), Node(16, 1, 40, "a"), Node(16, 1, 40, "b")), has_vllm=True))
    assert [model.node for model in (result.served["standard"], result.served["dense"], result.answers)] == list("abb")
    assert plan(Hardware((Node(16, 2, 40, "a"),), has_vllm=True)).answers.node is None


def test_pages_in_flight_follow_the_card_unless_they_are_set():
    small, shared, own = (plan(machines(gpus, gb)).served for gpus, gb in ((1, 24), (1, 80), (8, 80)))
    assert small["standard"].pages_in_flight < 40 < 96 < shared["standard"].pages_in_flight < 256
    assert own["standard"].pages_in_flight == 256
    assert 4 < small["dense"].pages_in_flight < shared["dense"].pages_in_flight < shared["standard"].pages_in_flight
    assert plan(machines(8), lanes={"dense": {"pages_in_flight": 7}}).served["dense"].pages_in_flight == 7


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.integers(1, 8), st.sampled_from([12, 16, 22.5, 24, 40, 48, 80, 140]), st.integers(2, 128), st.integers(1, 3))
def test_any_card_holds_its_engines_caches_and_all_that_its_node_runs_beside_them(gpus, gb, cpus, nodes):
    result = plan(Hardware(tuple(Node(cpus, gpus, gb, str(n)) for n in range(nodes)), has_vllm=True))
    weights_gb = {"standard": 2, "dense": 9, "answers": 8}
    models = {name: result.answers if name == "answers" else result.served.get(name) for name in weights_gb}
    models = {name: model for name, model in models.items() if model}
    ocr = result.served["ocr"]
    ocr_replicas = ocr.most_per_node if ocr.gpus else 0
    sharing = [name for name, model in models.items() if model.gpus < 0.5]
    for card in [sharing, *([name] for name in models if name not in sharing)]:
        caches_gb = [cache_gb(models[name].memory_share * gb, weights_gb[name]) for name in card]
        engines_gb = sum(caches_gb) + sum(weights_gb[name] + RUNTIME_GB for name in card)
        assert engines_gb + HELPERS_GB * bool(result.indexer_gpus) + OCR_GB * ocr_replicas <= 0.92 * gb
        beside = result.indexer_gpus + result.search_gpus + ocr.gpus * ocr_replicas
        assert sum(models[name].gpus for name in card) + beside <= 1


def test_tensor_parallelism_fits_a_large_model_on_small_cards():
    result = plan(machines(4, 12), lanes={"dense": parallel(2)})
    assert (result.served["dense"].gpus, result.served["dense"].max_replicas) == (2, 1)
    assert result.served["standard"].max_replicas == 2


@pytest.mark.parametrize(
    ("hardware", "lanes", "message"),
    [
        (machines(8), {"standard": parallel(3)}, "must divide the attention heads"),
        (machines(1, nodes=4), {"standard": parallel(2)}, "no node has more than 1 GPUs"),
        (machines(1, 12), {"use": ["dense"]}, "the dense lane needs 15 GB on each of its cards, and they have 12"),
        (machines(1, 16), {"use": ["standard", "dense"]}, "need 22 GB to share a card"),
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


@pytest.mark.parametrize(
    ("hardware", "answers", "replicas"),
    [
        (machines(8), {}, 8),
        (machines(8), parallel(2), 4),
        (machines(1, gb=8), {}, None),
        (machines(8), {"written": False}, None),
        (machines(0), {}, None),
        (machines(0), {"written": True}, 1),
    ],
)
def test_an_extraction_has_the_answer_model_on_every_card_that_holds_it(hardware, answers, replicas):
    found = batch_answers_plan(load_settings(None, {"answers": answers}), hardware)
    assert (found and found.max_replicas) == replicas
