"""Queues again the URLs whose responses retention deleted before a stage had read them."""

import asyncio
import time
from itertools import islice

from msgspec.structs import replace

from ....schemas.admitted import Gap
from ....schemas.messages import Purpose
from ....schemas.policy.rulebook import Rulebook
from ....schemas.state.frontier import URL, Step, UrlRecord
from ..jobs.keys import lane_of
from ..jobs.records import ask_again
from . import dedup
from .queued_rules import requeued
from .state import State

_RECORDS_A_TURN = 1000


def after_loss(record: UrlRecord, gaps: set[Gap], now: float, order: int) -> UrlRecord | None:
    """The record that fetches its URL again, if its copy or its rendered document stood in one of the gaps."""
    # No stage waits there for a picture or an asset.
    if record.cached is None or record.cached.purpose in (Purpose.IMAGE, Purpose.ASSET):
        return None
    copy, purpose, rendered = record.cached.copy, record.cached.purpose, record.rendered
    copies = (copy, rendered.copy) if rendered and rendered.plain_id == copy.fetch_id else (copy,)
    if not any(
        gap.partition == each.partition and gap.start <= each.offset < gap.end
        for gap in gaps
        for each in copies
    ):
        return None
    request, record = replace(record.request, force=True), replace(record, cached=None, seen_at=0)
    if record.step is not Step.DONE:
        return replace(record, request=request)
    # Outcomes are named after their request, so this one needs an id of its own.
    again = request.renewed(f"{copy.fetch_id}:again", now, purpose=purpose)
    if (
        request.is_submitted
    ):  # As after a redirect, its ending is the submission's, whose first cannot be read.
        again = replace(again, id=f"{request.id.partition('>')[0]}>{again.id}", internal=False)
    return dedup.queued_anew(record, again, order, now)


async def refetch_lost(state: State, book: Rulebook, gaps: set[Gap]) -> None:
    """Reads every URL's record, since a loss is too rare to deserve an index. Safe to repeat."""
    cursor = URL
    while gaps and (
        keys := [key for key, _ in islice(state.log.scan(cursor), _RECORDS_A_TURN) if key.startswith(URL)]
    ):
        of_jobs = []
        for key in keys:
            record = state.url(key[1:])
            if not (record and (again := after_loss(record, gaps, time.time(), state.next_order()))):
                continue
            if lane_of(again.request):
                ask_again(state, again.request, time.time())
                of_jobs.append(key[1:])
            else:
                state.put_url(key[1:], requeued(again, book) if record.step is Step.DONE else again)
        if of_jobs:  # Once a copy is forgotten, a repeat would not find its URL.
            await state.log.sync()
        for key in of_jobs:
            if record := state.url(key):
                state.put_url(key, replace(record, cached=None, seen_at=0))
        cursor = keys[-1] + b"\0"
        await asyncio.sleep(0)
