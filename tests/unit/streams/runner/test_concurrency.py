import asyncio

import pytest

from tidecrawl.streams.runner.concurrency import together


def test_results_keep_the_order_of_their_steps():
    async def step(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        return turns

    assert asyncio.run(together(map(step, (3, 1, 2)))) == [3, 1, 2]


def test_an_error_waits_for_the_other_steps():
    ended = []

    async def step(turns):
        for _ in range(turns):
            await asyncio.sleep(0)
        ended.append(turns)
        raise ValueError(f"after {turns}")

    with pytest.raises(ValueError, match="after 1"):
        asyncio.run(together(map(step, (1, 50))))
    assert ended == [1, 50]
