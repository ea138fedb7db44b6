"""Runs in the sink, which has ClickHouse. It weighs new evidence, and writes what it finds to `control`."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from ...infra.store import Store, ruled
from ...schemas.messages import MAX_PRIORITY, Lineage, Outcome, Page, Submission
from ...schemas.onward import anew
from ...schemas.parameters import parameters_of, shape_of
from ...schemas.rulebook import Rulebook
from ...schemas.rules import LEARNED, PROBE, Learned, Standing
from ...schemas.settings import DAY, Settings
from ...schemas.urls import dedup_key
from ...streams.outbox import Outbox
from ...streams.topics import Topic
from .evidence import Findings, is_refuted, weigh
from .restore import restored

_FIRST_LOOK = 8
_LONGEST_STRIDE = 200
_SIGHTINGS = 600
_MEMORY = 7 * DAY
_MOST_TRACKED = 100_000

log = logging.getLogger(__name__)

Scope = tuple[str, str]  # a host, and a shape of path
Ask = Callable[[Callable[[Store], Any]], Awaitable[Any]]


class Learner:
    def __init__(self, settings: Settings, book: Rulebook, outbox: Outbox, ask: Ask) -> None:
        self._enabled = settings.rules.learn
        self._book, self._outbox, self._ask = book, outbox, ask
        self._begun = False
        self._counts: OrderedDict[Scope, tuple[int, int]] = (
            OrderedDict()
        )  # pages so far, and at the next look
        self._awaited: OrderedDict[str, None] = OrderedDict()  # probes, by dedup key

    async def start(self) -> None:
        """Looks at the rules whose evidence does not cover links and products."""
        if self._enabled:
            await self._look(sorted({(each.host, each.shape) for each in self._book.learned.values()}))

    async def take(self, pages: list[Page], outcomes: list[Outcome]) -> None:
        """For a batch that has just been stored."""
        # Also those that were on their way here when the rule was withdrawn.
        ended = {id for each in outcomes for id in each.rules if id in self._book.learned}
        if not self._begun:  # a crash may have come between a withdrawal and its mending
            self._begun, ended = True, set(self._book.learned)
        if self._enabled:
            await self._try_unstripped(
                [each for each in outcomes if each.unstripped_url and is_refuted(each)]
            )
            due = {scope for page in pages if (scope := self._due(page))}
            due |= {(each.host, shape_of(each.url)) for each in outcomes if is_refuted(each) and each.host}
            ended |= await self._look(sorted(due)) if due else set()
        if ids := [id for id in ended if id in self._book.learned and not self._book.learned[id].in_force]:
            for start in range(0, len(ids), 1000):
                await self._restore(ids[start : start + 1000])

    async def _try_unstripped(self, refuted: list[Outcome]) -> None:
        """A URL that gives no page without a parameter may need it."""
        parcel = self._outbox.parcel()
        for each in refuted:
            plain = Submission(
                url=each.unstripped_url,
                priority=each.priority,
                depth=each.depth,
                meta=each.meta,
                tidecrawl=Lineage(submitted=each.submitted_url),
            )
            again = anew(each.again, plain, PROBE + each.request_id.replace(">", "-")[-900:])
            if not each.request_id.startswith(PROBE):
                parcel.send(Topic.URLS, again.url, again)
        await parcel.delivered()

    def _due(self, page: Page) -> Scope | None:
        """A sample or a probe is weighed at once, and other pages at growing intervals."""
        if "?" not in page.url and not self._awaited:
            return None
        scope = page.host, shape_of(page.url)
        if self._awaited.pop(dedup_key(page.url), False) is None:
            return scope
        if "?" not in page.url:
            return None
        count, look = self._counts.pop(scope, (0, _FIRST_LOOK))
        is_time = count + 1 >= look
        self._counts[scope] = count + 1, look + min(look // 4, _LONGEST_STRIDE) * is_time
        if len(self._counts) > _MOST_TRACKED:
            self._counts.popitem(last=False)
        known = self._book.learned_for(*scope)
        is_sample = any(
            name in known and known[name].standing is Standing.LEARNED for name, _ in parameters_of(page.url)
        )
        return scope if is_time or is_sample else None

    async def _look(self, scopes: list[Scope]) -> set[str]:
        """Gives the ids of the rules that changed."""
        now = time.time()
        seen = await self._ask(lambda store: ruled.sightings(store, scopes, now - _MEMORY, _SIGHTINGS))
        known = {scope: dict(self._book.learned_for(*scope)) for scope in seen}

        def weigh_all() -> list[Findings]:
            return [weigh(host, shape, seen[host, shape], known[host, shape], now) for host, shape in seen]

        parcel, changed = self._outbox.parcel(), []
        for changes, probes in await asyncio.to_thread(weigh_all):
            for change in changes:
                # The operator may have pinned or vetoed it meanwhile.
                if self._book.learned.get(change.id) == known[change.host, change.shape].get(
                    change.parameter
                ):
                    parcel.send(Topic.CONTROL, LEARNED.decode() + change.id, change)
                    changed.append(change)
            for url, against in probes:
                self._awaited[dedup_key(url)] = None
                lineage = Lineage(id=f"{PROBE}{against.fetch_id}")
                parcel.send(
                    Topic.URLS, url, Submission(url=url, force=True, priority=MAX_PRIORITY, tidecrawl=lineage)
                )
        while len(self._awaited) > _MOST_TRACKED:
            self._awaited.popitem(last=False)
        await parcel.delivered()
        for change in changed:
            _tell(change, self._book.learned.get(change.id))
            self._book.put_learned(change.id, change)
        return {change.id for change in changed}

    async def _restore(self, ids: list[str]) -> None:
        while rows := await self._ask(lambda store: ruled.suppressed(store, ids)):
            parcel = self._outbox.parcel()
            for row in rows:
                parcel.send(Topic.URLS, row["url"], restored(row))
            await parcel.delivered()
            await self._ask(partial(ruled.mark_restored, rows=rows))


def _tell(change: Learned, before: Learned | None) -> None:
    where = f"{change.parameter} on {change.host}{change.shape} ({change.id})"
    if change.contradiction:
        log.warning(
            "%s matters after all: %s differs from %s. Queueing again what it suppressed",
            where,
            *change.contradiction,
        )
    elif before is None:
        log.debug("%s changes nothing, and is now stripped", where)
