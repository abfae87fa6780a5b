import asyncio

from cluster.placement.hardware import Hardware, Node
from cluster.settings import load_settings
from jobs.benchmarks.scripted import scripted_lane
from jobs.running.models import plan_for
from pipelines.flow.gate import DivertedError
from pipelines.flow.lane_gates import STARVING_S, Gates
from pipelines.flow.messages import Capacity, Conditions

LANES = ("text", "ocr", "standard")
SETTINGS = load_settings(None, {"lanes": {"use": LANES, "standard": scripted_lane("a") | {"pages_in_flight": 4}}})
PLAN = plan_for(SETTINGS, Hardware((Node(1),), has_vllm=False))
OCR_SLOTS, MODEL_SLOTS = 2, 6


class Scene:
    """Pages that never leave a lane once they are in."""

    def __init__(self):
        self.gates, self.diverted, self._tasks = Gates(PLAN, PLAN.served, dispatchers=1), [], []

    def queue(self, lane, ranks, may_skip=True):
        self._tasks += [asyncio.create_task(self._page(lane, rank, may_skip)) for rank in ranks]

    async def follow(self, now, overflow=100, model_replicas=1, lanes=LANES):
        await asyncio.sleep(0)
        self.gates.follow(Conditions(Capacity({"ocr": 1, "standard": model_replicas}, {}), lanes, overflow), False, now)
        await asyncio.sleep(0)
        return sorted(self.diverted)

    async def _page(self, lane, rank, may_skip):
        try:
            async with self.gates[lane].enter((rank,), may_skip=may_skip):
                await asyncio.Event().wait()
        except DivertedError:
            self.diverted.append(rank)


def played(test):
    return lambda: asyncio.run(test(Scene()))


@played
async def test_the_last_scans_skip_ocr_to_fill_a_model_that_has_been_starving(scene):
    scene.queue("ocr", range(20))
    scene.queue("ocr", range(20, 30), may_skip=False)
    scene.queue("standard", range(2))
    assert await scene.follow(0) == await scene.follow(STARVING_S - 1) == []
    assert await scene.follow(STARVING_S) == [16, 17, 18, 19]
    assert (scene.gates["ocr"].waiting, scene.gates["ocr"].free) == (30 - OCR_SLOTS - 4, 0)


@played
async def test_none_skips_ocr_that_is_not_far_behind(scene):
    scene.queue("ocr", range(20))
    await scene.follow(0)
    assert await scene.follow(100, overflow=0) == []
    assert await scene.follow(101, overflow=1) == [19]


@played
async def test_time_without_a_replica_or_with_a_queue_is_not_starving(scene):
    scene.queue("ocr", range(20))
    await scene.follow(0, model_replicas=0)
    await scene.follow(100, model_replicas=0)
    assert await scene.follow(101) == []
    scene.queue("standard", range(2 * MODEL_SLOTS))
    await scene.follow(200)
    assert await scene.follow(201, model_replicas=3) == []


@played
async def test_the_pages_of_a_lane_that_gives_way_are_all_turned_away(scene):
    scene.queue("standard", range(3), may_skip=False)
    assert await scene.follow(0, model_replicas=0) == []
    assert await scene.follow(1, model_replicas=0, lanes=("text", "ocr")) == [0, 1, 2]


@played
async def test_ocr_is_short_of_pages_only_once_its_queue_has_shrunk(scene):
    scene.queue("ocr", range(3 * OCR_SLOTS))
    await scene.follow(0)
    short = asyncio.create_task(scene.gates["ocr"].until_short_of_pages())
    await scene.follow(1)
    assert not short.done()
    scene.gates["ocr"].divert(1)
    await asyncio.wait_for(short, 10)
