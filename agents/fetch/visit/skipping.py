"""Carries out the skips of a visit. Their messages are delivered before their records are written."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from ....schemas.admitted import Admitted
from ....schemas.messages import Copy, Purpose, Request, Result, Revisit
from ....schemas.policy.rulebook import Rulebook
from ....schemas.settings import Settings
from ....schemas.state.frontier import UrlRecord
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Outbox, Parcel
from ...admission.screen import drop_or_forward
from ..jobs.duplicates import failed
from ..jobs.keys import lane_of
from ..queue.followed_links import goes_further, with_reach
from ..queue.frontier import Frontier
from ..queue.skips import Skip
from ..queue.state import State
from .cache import Cache
from .rendered_copies import early_walks, rendered_copy
from .robots_visits import send_to_owner


@dataclass
class Skipper:
    _settings: Settings
    _frontier: Frontier
    _state: State
    _book: Rulebook
    _cache: Cache
    _outbox: Outbox

    async def skip(self, skips: list[Skip]) -> None:
        frontier, parcel = self._frontier, self._outbox.parcel()
        rules, now = self._book.digest, time.time()
        successors = [skip.successor for skip in skips if skip.successor]
        outcomes = frontier.enqueue(successors, now) if successors else []
        ruled = [(skip.request, skip.removed_by) for skip in skips if skip.removed_by]
        outcomes += await drop_or_forward(self._outbox, self._settings.name, ruled)
        copies = {skip.key: copy for skip in skips if (copy := _copy_to_walk(skip))}
        gone = {key: copy for key, copy in copies.items() if not self._cache.holds(copy)}
        outcomes += [skip.outcome for skip in skips if skip.outcome and skip.key not in gone]
        parcel.send_outcomes(outcomes)
        for skip in skips:
            if skip.onward:
                parcel.send(Topic.URLS, skip.onward.url, skip.onward)
            elif skip.seen and skip.key in copies and skip.key not in gone:
                send_revisit(parcel, skip.request, copies[skip.key], frontier.sitemaps_for(skip.request))
                if rendered := rendered_copy(skip.seen):
                    send_revisit(parcel, skip.request, rendered, [])
            elif not (skip.until or skip.successor or skip.seen or skip.withdrawn):
                forget_chain(parcel, skip.request)
        await parcel.delivered()
        await self._state.log.sync()  # A request is durable in its new record before the old one ends.
        now = time.time()
        for skip in skips:
            if skip.key in gone:
                frontier.records.refetch(skip.key, gone[skip.key])
                frontier.put_back(skip.key)
            elif skip.seen:
                self._finish_duplicate(skip, skip.seen, now)
            elif skip.withdrawn:
                frontier.records.withdraw(skip.key, now)
                frontier.put_back(skip.key)
            elif not skip.until:
                self._finish(skip, now)
            elif rules == self._book.digest:
                frontier.set_aside(skip)
            else:  # the rule that held it may be gone
                frontier.put_back(skip.key)

    def _finish(self, skip: Skip, now: float) -> None:
        """A refusal by robots.txt, or a failure, is the URL's answer. A drop is this request's alone."""
        if skip.outcome and skip.outcome.outcome is not Result.DROPPED:
            failure = failed(skip.request, skip.outcome, now)
            self._frontier.finish(skip.key, now, skip.outcome.outcome, seen_at=0, failure=failure)
        else:
            self._frontier.finish(skip.key, now, Result.DROPPED, seen_at=0)

    def _finish_duplicate(self, skip: Skip, seen: UrlRecord, now: float) -> None:
        own, request = self._state.url(skip.key) or seen, skip.request
        latest = self._frontier.records.shared(skip.key, own) or seen
        walks = own.early_walks
        if _copy_to_walk(skip):
            if rendered_copy(latest) and not rendered_copy(seen):  # It has been rendered during this turn.
                self._frontier.put_back(skip.key)
                return
            is_rendered = self._settings.render.mode != "never"
            walks = early_walks(replace(latest, early_walks=walks), request, now) if is_rendered else []
        given = {"seen_at": seen.seen_at} if lane_of(request) else {}
        followed = with_reach(seen.followed, request)
        self._frontier.finish(
            skip.key, now, Result.DUPLICATE, frozenset(), followed=followed, early_walks=walks, **given
        )


def _copy_to_walk(skip: Skip) -> Copy | None:
    """The copy whose links a duplicate follows further than earlier requests did."""
    seen = skip.seen
    return seen.cached.copy if seen and seen.cached and goes_further(seen, skip.request) else None


def send_revisit(parcel: Parcel, request: Request, copy: Copy, sitemaps: list[str]) -> None:
    revisit = Revisit(request=replace(request, cookies=[]), copy=copy, sitemaps=sitemaps)
    parcel.send(Topic.REVISITS, request.url, revisit)


def forget_chain(parcel: Parcel, request: Request) -> None:
    """The URLs that redirected to a failure stop counting as seen."""
    if request.purpose is Purpose.ASSET:  # Those URLs' own records are of pages.
        return
    for url in dict.fromkeys(request.chain):
        send_to_owner(parcel, url, Admitted(forget=[url]))
