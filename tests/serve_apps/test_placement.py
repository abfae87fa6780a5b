import pytest

from cluster.placement.plan import PoolPlan
from cluster.settings import load_settings
from pipelines.flow.app_health import AppHealth
from serve_apps.deployments.lanes import lane_app
from serve_apps.deployments.placement import engine_arguments

GB = 2**30
HALF_A_CARD = PoolPlan(1, 96, gpus=0.45, memory_share=0.5, card_gb=40)


@pytest.fixture
def model(tmp_path):
    for shard in ("model-1.safetensors", "model-2.safetensors"):
        with (tmp_path / shard).open("wb") as file:
            file.truncate(3 * GB)  # Sparse.
    return tmp_path


def test_an_engine_is_told_the_size_of_its_cache_from_its_share_and_its_real_weights(model):
    arguments = engine_arguments(HALF_A_CARD, {}, model)
    cache = pytest.approx((1.5 + 0.85 * (20 - 6 - 4.5)) * GB)
    assert arguments == {"max_num_seqs": 96, "gpu_memory_utilization": 0.5, "kv_cache_memory_bytes": cache}


def test_the_cache_follows_the_users_share_and_parallel_size(model):
    def cache_gb(**own):
        return engine_arguments(HALF_A_CARD, own, model)["kv_cache_memory_bytes"] / GB

    assert cache_gb(gpu_memory_utilization=0.25) == 1.5
    assert cache_gb(tensor_parallel_size=2) == pytest.approx(cache_gb() + 0.85 * 3)


def test_without_a_card_of_known_size_vllm_sizes_the_cache_itself(model):
    assert engine_arguments(PoolPlan(1, 2), {}, model) == {"max_num_seqs": 2}


def test_a_start_that_serve_will_try_again_is_no_fault():
    error = "Error:\nTraceback (most recent call last):\n  ...\ncluster.errors.PeciaError: vLLM did not start: no room"
    assert (
        AppHealth("RUNNING", 0, f"A replica failed to start with exception. Retrying 2 more time(s). {error}").fault
        is None
    )
    given_up = f"The deployment failed to start 3 times in a row. {error}"
    assert AppHealth("UNHEALTHY", 0, given_up).fault == "vLLM did not start: no room"
    assert AppHealth("UNHEALTHY", 1, given_up).fault is None


def test_jobs_whose_languages_need_the_same_ocr_models_share_one_application():
    def name(*languages):
        return lane_app("ocr", load_settings(None, {"reading": {"languages": languages}}), PoolPlan(1, 1)).name

    assert name("de", "fr") == name("fr", "de") == name() != name("ru", "el") == name("el", "de", "uk")
