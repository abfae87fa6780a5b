import asyncio
from contextlib import suppress

from pipelines.flow.gate import Gate
from pipelines.flow.steering import Steering, nearness
from pipelines.sources.files import File, found_at


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


def test_nobody_enters_a_closed_gate_and_then_the_lowest_rank_goes_first():
    async def scenario():
        gate, order = Gate(), []

        async def visit(rank):
            async with gate.enter((rank,)):
                order.append(rank)

        visits = [asyncio.create_task(visit(rank)) for rank in (3, -1, 2, 1)]
        await settle()
        assert order == []
        visits.pop().cancel()
        gate.resize(1)
        await asyncio.gather(*visits)
        assert order == [-1, 2, 3]

    asyncio.run(scenario())


def test_one_death_halves_the_load_once_however_many_pages_it_took():
    async def scenario():
        gate, inside, death = Gate(), [], asyncio.Event()

        async def visit(number):
            with suppress(MemoryError):
                async with gate.enter((number,), overload=(MemoryError,)):
                    inside.append(number)
                    await (death if number < 8 else asyncio.Event()).wait()
                    raise MemoryError

        gate.resize(8)
        visits = [asyncio.create_task(visit(number)) for number in range(20)]
        await settle()
        death.set()
        await asyncio.gather(*visits[:8])
        await settle()
        assert inside[8:] == [8, 9, 10, 11]

    asyncio.run(scenario())


def test_pages_near_the_best_hits_come_first():
    assert sorted(range(1, 10), key=lambda page: nearness(page, (7, 2))) == [7, 2, 6, 8, 1, 3, 5, 9, 4]
    assert sorted([3, 1, 2], key=lambda page: nearness(page, ())) == [1, 2, 3]


def test_a_repeated_question_or_one_about_another_jobs_source_hurries_nothing():
    found = found_at("/a", "/a/mine", [File(b"/a/mine", 1, 1)])
    steering = Steering([found])
    for key, hits in [("/a/mine", ()), ("/a/mine", ()), ("theirs", ()), ("/a/mine", (4,))]:
        steering.ask(key, hits)
    assert [tuple(question) for question in steering.take()] == [(1, found, ()), (2, found, (4,))]
    assert steering.take() == []
