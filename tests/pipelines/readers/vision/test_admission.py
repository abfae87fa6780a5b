import asyncio

from pipelines.readers.vision.admission import QUEUE, Admission


class Pages:
    """More than an engine can take. Each stays in it until it is cancelled."""

    def __init__(self, count):
        self.admission, self.admitted = Admission(), {}
        self.tasks = [asyncio.create_task(self._page(number)) for number in range(count)]

    async def _page(self, number):
        async with self.admission.admitted() as started:
            self.admitted[number] = started
            await asyncio.Event().wait()

    async def step(self, queued, cache_used):
        """Every page that is in gets a token. Says how many have been let in by the time that all is still."""
        for started in list(self.admitted.values()):
            started()
        self.admission.report(queued, cache_used)
        return await self.settled()

    async def settled(self):
        for _ in range(4 * QUEUE):
            await asyncio.sleep(0)
        return len(self.admitted)


def test_pages_enter_in_order_as_the_engines_queue_and_cache_allow():
    async def scene():
        pages = Pages(100)
        assert await pages.settled() == QUEUE
        assert await pages.step(queued=0, cache_used=0.0) == 2 * QUEUE
        assert await pages.step(queued=QUEUE, cache_used=0.0) == 2 * QUEUE
        assert await pages.step(queued=0, cache_used=0.85) == 2 * QUEUE + 1
        assert await pages.step(queued=0, cache_used=0.95) == 2 * QUEUE + 1
        assert await pages.step(queued=0, cache_used=0.45) == 2 * QUEUE + 1 + QUEUE // 2
        assert list(pages.admitted) == sorted(pages.admitted)

    asyncio.run(scene())


def test_an_engine_that_has_emptied_takes_a_page_whatever_it_said_last():
    async def scene():
        pages = Pages(QUEUE + 5)
        await pages.settled()
        await pages.step(queued=3, cache_used=1.0)
        for task in pages.tasks[: QUEUE + 1]:  # With the first of those that wait.
            task.cancel()
        await pages.settled()
        assert list(pages.admitted)[QUEUE:] == [QUEUE + 1]

    asyncio.run(scene())
