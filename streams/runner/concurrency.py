"""Runs the steps of a batch side by side."""

import asyncio
from collections.abc import Awaitable, Iterable
from typing import TypeVar

_T = TypeVar("_T")


async def together(steps: Iterable[Awaitable[_T]]) -> list[_T]:
    """Their results in order. Every step ends before the first error is raised, so none outlives its batch."""
    results = []
    for result in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results
