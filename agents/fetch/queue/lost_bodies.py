"""Queues again the URLs whose responses retention deleted before a stage had read them."""

import asyncio
import time
from itertools import islice

from msgspec.structs import replace

from ....schemas.admitted import Gap
from ....schemas.messages import Purpose
from ....schemas.policy.rulebook import Rulebook
from ....schemas.state.frontier import URL, Step, UrlRecord
from . import dedup
from .queued_rules import requeued
from .state import State

_RECORDS_A_TURN = 1000


def after_loss(record: UrlRecord, gaps: set[Gap], now: float, order: int) -> UrlRecord | None:
    """The record that fetches its URL again, if its copy or its rendered document stood in one of the gaps."""
    # No stage waits there for a picture or an asset.
    if record.cached is None or record.cached.purpose in (Purpose.IMAGE, Purpose.ASSET):
        return None
    copy, rendered = record.cached.copy, record.rendered
    copies = (copy, rendered.copy) if rendered and rendered.plain_id == copy.fetch_id else (copy,)
    if not any(
        gap.partition == each.partition and gap.start <= each.offset < gap.end
        for gap in gaps
        for each in copies
    ):
        return None
    request = replace(record.request, force=True)
    if record.step is not Step.DONE:
        return replace(record, request=request, cached=None)
    # Outcomes are named after their request, so this one needs an id of its own.
    request = request.renewed(f"{copy.fetch_id}:again", now, purpose=record.cached.purpose)
    return dedup.queued_anew(replace(record, cached=None), request, order)


async def refetch_lost(state: State, book: Rulebook, gaps: set[Gap]) -> None:
    """Reads every URL's record, since a loss is too rare to deserve an index. Safe to repeat."""
    cursor = URL
    while gaps and (
        keys := [key for key, _ in islice(state.log.scan(cursor), _RECORDS_A_TURN) if key.startswith(URL)]
    ):
        for key in keys:
            record = state.url(key[1:])
            if record and (again := after_loss(record, gaps, time.time(), state.next_order())):
                state.put_url(key[1:], requeued(again, book) if record.step is Step.DONE else again)
        cursor = keys[-1] + b"\0"
        await asyncio.sleep(0)
