import asyncio

import pytest

from pipelines.readers.vision.engine import EngineOutOfMemoryError
from pipelines.readers.vision.throttle import Throttle


class Card:
    """Fails every request that it has no room for."""

    def __init__(self, room):
        self.room, self.running, self.failures, self.peak = room, 0, 0, 0

    async def request(self):
        self.running += 1
        self.peak = max(self.peak, self.running)
        fits = self.running <= self.room
        try:
            for _ in range(5):
                await asyncio.sleep(0)
        finally:
            self.running -= 1
        if not fits:
            self.failures += 1
            raise EngineOutOfMemoryError("full")
        return "read"


async def load(throttle, card, pages, slots=16):
    async def slot():
        return [await throttle.run(card.request) for _ in range(pages // slots)]

    return [result for results in await asyncio.gather(*(slot() for _ in range(slots))) for result in results]


def test_nothing_is_held_back_until_memory_runs_out():
    card = Card(room=16)
    asyncio.run(load(Throttle(0), card, 64))
    assert card.peak == 16


def test_every_page_is_read_on_a_card_with_little_room():
    card = Card(room=3)
    assert asyncio.run(load(Throttle(0), card, 320)) == ["read"] * 320
    assert card.failures < 320 / 3


def test_the_limit_is_halved_once_for_failures_together_and_recovers_slowly():
    async def limits():
        throttle, card = Throttle(0), Card(room=10)
        await load(throttle, card, 16)
        found, card.room = [throttle.limit], 100
        for pages in (48, 1600):
            await load(throttle, card, pages)
            found.append(throttle.limit)
        return found

    cut, soon, later = asyncio.run(limits())
    assert cut == 8 < soon < 12
    assert later >= 16


def test_a_page_that_never_fits_is_given_up():
    with pytest.raises(EngineOutOfMemoryError):
        asyncio.run(Throttle(0).run(Card(room=0).request))


def test_a_cancelled_request_frees_its_place():
    async def after_cancelling():
        throttle = Throttle(0)
        throttle.limit = 1
        stuck = asyncio.create_task(throttle.run(asyncio.Event().wait))
        waiting = asyncio.create_task(throttle.run(Card(room=1).request))
        await asyncio.sleep(0)
        stuck.cancel()
        return await waiting

    assert asyncio.run(after_cancelling()) == "read"
