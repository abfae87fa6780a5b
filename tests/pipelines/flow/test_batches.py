import asyncio

from pipelines.flow.batches import Batches


def test_calls_gather_while_a_batch_is_under_way_and_an_error_fails_only_its_batch():
    sent = []

    async def share(numbers):
        sent.append(numbers)
        await asyncio.sleep(0.01)
        return [12 // number for number in numbers]

    async def call():
        batches = Batches(share)
        first = [asyncio.create_task(batches(number)) for number in (0, 1)]
        for _ in range(5):  # Turns of the loop, for the first batch to set off.
            await asyncio.sleep(0)
        later = [asyncio.create_task(batches(number)) for number in (2, 3, 4)]
        await asyncio.sleep(0)
        later[1].cancel()
        return [*await asyncio.gather(*first, *later, return_exceptions=True), await batches(6)]

    results = [type(one) if isinstance(one, BaseException) else one for one in asyncio.run(call())]
    assert results == [ZeroDivisionError, ZeroDivisionError, 6, asyncio.CancelledError, 3, 2]
    assert sent == [[0, 1], [2, 3, 4], [6]]
