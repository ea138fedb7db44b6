"""Runs in the sink, which has ClickHouse. It weighs new evidence, and writes what it finds to `control`."""

import asyncio
import logging
import time
from typing import Any

import msgspec
from cachetools import LRUCache

from ....infra.store import AskStore
from ....infra.store.tables import learner_evidence
from ....schemas.labels import PROBE
from ....schemas.messages import MAX_PRIORITY, Lineage, Outcome, Result, Submission
from ....schemas.output.pages import Page
from ....schemas.policy.parameters import parameters_of, shape_of
from ....schemas.policy.resubmission import Asked, resubmission
from ....schemas.policy.rulebook import Rulebook
from ....schemas.policy.rules import LEARNED, Learned, Standing, is_refuted
from ....schemas.settings import DAY, Settings
from ....schemas.urls import dedup_key, fingerprint
from ....streams.admin.topics import Topic
from ....streams.io.outbox import Outbox
from .evidence import Findings, Probe, weigh
from .recheck import needs_recheck, recheck

_FIRST_LOOK = 8
_LONGEST_STRIDE = 200
_SIGHTINGS = 600
_OLDEST_EVIDENCE = 7 * DAY
_MOST_TRACKED = 100_000
_NO_PAGE = (Result.FAILED, Result.DROPPED, Result.DISALLOWED, Result.REDIRECTED, Result.UNREAD)

log = logging.getLogger(__name__)

Scope = tuple[str, str]  # a host, and a shape of path


class Learner:
    def __init__(self, settings: Settings, book: Rulebook, outbox: Outbox, ask: AskStore) -> None:
        self._enabled = settings.rules.learn
        self._book, self._outbox, self._ask = book, outbox, ask
        # By scope: its pages so far, and the count at which its evidence is next weighed.
        self._counts = LRUCache[Scope, tuple[int, int]](_MOST_TRACKED)
        self._awaited = LRUCache[str, bool](_MOST_TRACKED)  # probes, by dedup key
        self._failed: set[str] = set()  # the dedup keys of rechecks' probes that gave no page

    async def start(self) -> None:
        """Begins to check the rules whose evidence does not cover links and products."""
        unchecked = {(each.host, each.shape) for each in self._book.learned.values() if needs_recheck(each)}
        if self._enabled and unchecked:
            await self._weigh(sorted(unchecked))

    async def take(self, pages: list[Page], outcomes: list[Outcome]) -> None:
        """For a batch that has just been stored."""
        if not self._enabled:
            return
        await self._try_unstripped([each for each in outcomes if each.unstripped_url and is_refuted(each)])
        due = {scope for page in pages if (scope := self._due(page))}
        due |= {(each.host, shape_of(each.url)) for each in outcomes if is_refuted(each) and each.host}
        due |= {scope for each in outcomes if (scope := self._failed_recheck(each))}
        if due:
            await self._weigh(sorted(due))

    async def _try_unstripped(self, refuted: list[Outcome]) -> None:
        """A URL that gives no page without a parameter may need it."""
        parcel = self._outbox.parcel()
        for each in refuted:
            asked = msgspec.convert(each, Asked, from_attributes=True)
            id = PROBE + each.request_id.replace(">", "-")[-900:]
            again = resubmission(asked, each.unstripped_url, id=id, probe=True)
            if not each.probe:
                parcel.send(Topic.URLS, again.url, again)
        await parcel.delivered()

    def _unchecked(self, scope: Scope) -> list[Learned]:
        return [each for each in self._book.learned_for(*scope).values() if needs_recheck(each)]

    def _failed_recheck(self, outcome: Outcome) -> Scope | None:
        """Notes a probe that will bring no page for its URL, so that no recheck waits for it."""
        if not (outcome.probe and outcome.host):
            return None
        url = outcome.unstripped_url or outcome.url
        scope = outcome.host, shape_of(url)
        if self._unchecked(scope) and (outcome.outcome in _NO_PAGE or outcome.unstripped_url):
            self._failed.add(dedup_key(url))
            return scope
        return None

    def _due(self, page: Page) -> Scope | None:
        """A sample or a probe is weighed at once, and other pages at growing intervals."""
        if not page.link_digests:
            return None
        scope = page.host, shape_of(page.url)
        if self._awaited.pop(dedup_key(page.url), False) or self._unchecked(scope):
            return scope
        if "?" not in page.url:
            return None
        count, look = self._counts.get(scope, (0, _FIRST_LOOK))
        is_time = count + 1 >= look
        self._counts[scope] = count + 1, look + min(look // 4, _LONGEST_STRIDE) * is_time
        known = self._book.learned_for(*scope)
        is_sample = any(
            name in known and known[name].standing is Standing.LEARNED for name, _ in parameters_of(page.url)
        )
        return scope if is_time or is_sample else None

    async def _weigh(self, scopes: list[Scope]) -> None:
        now = time.time()
        seen = await self._ask(
            lambda store: learner_evidence.sightings(store, scopes, now - _OLDEST_EVIDENCE, _SIGHTINGS)
        )
        known = {scope: dict(self._book.learned_for(*scope)) for scope in scopes}
        unchecked = {scope: self._unchecked(scope) for scope in scopes}

        def weigh_all() -> list[Findings]:
            findings = []
            for scope in scopes:
                sightings = seen.get(scope, [])
                rechecks = [recheck(rule, sightings, self._failed, now) for rule in unchecked[scope]]
                findings += rechecks or [weigh(*scope, sightings, known[scope], now)]
            return findings

        parcel, changed = self._outbox.parcel(), []
        findings = await asyncio.to_thread(weigh_all)
        urls = [probe.url for _, probes in findings for probe in probes]
        stored = await self._ask(lambda store: learner_evidence.stored_pages(store, urls)) if urls else {}
        for changes, probes in findings:
            for change in changes:
                # The operator may have pinned or vetoed it meanwhile.
                weighed = known[change.host, change.shape].get(change.parameter)
                if self._book.learned.get(change.id) == weighed:
                    parcel.send(Topic.CONTROL, LEARNED.decode() + change.id, change)
                    changed.append(change)
            for probe in probes:
                self._awaited[dedup_key(probe.url)] = True
                parcel.send(Topic.URLS, probe.url, _submission(probe, stored.get(probe.url, {})))
        await parcel.delivered()
        for change in changed:
            _log_change(change, self._book.learned.get(change.id))
            self._book.put_learned(change.id, change)


def _submission(probe: Probe, stored: dict[str, Any]) -> Submission:
    """Its page replaces the stored one, so it carries that one's `meta` and depth.

    Its parent is the page that it is compared with, which the address guard has already let through.
    """
    id = f"{PROBE}{probe.against.fetch_id}-{fingerprint(probe.url).hex()[:8]}"
    lineage = Lineage(id=id, probe=True, parent=probe.against.url, hops=stored.get("depth", 0))
    meta = stored.get("meta", {})
    return Submission(url=probe.url, force=True, priority=MAX_PRIORITY, meta=meta, tidecrawl=lineage)


def _log_change(change: Learned, before: Learned | None) -> None:
    where = f"{change.parameter} on {change.host}{change.shape} ({change.id})"
    if change.contradiction:
        log.warning(
            "%s matters after all: %s differs from %s. Queueing again what it suppressed",
            where,
            *change.contradiction,
        )
    elif change.standing is Standing.WITHDRAWN:
        log.warning("%s could not be confirmed. Queueing again what it suppressed", where)
    elif before is None:
        log.debug("%s changes nothing, and is now stripped", where)
