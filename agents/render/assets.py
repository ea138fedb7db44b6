"""Answers the browser's requests from memory, or else from the frontier, which paces, guards and caches them."""

import asyncio
import time
import uuid
from contextlib import ExitStack
from typing import NamedTuple, Self

from cachetools import LRUCache

from ...infra.browser.messages import Answer, Ask
from ...schemas.bodies import unpack
from ...schemas.messages import Call, Lineage, Outcome, Purpose, Request, Submission
from ...schemas.policy.calls import redirected_call
from ...schemas.settings import DAY, MIB, Settings
from ...schemas.urls import origin_of, try_normalise
from ...streams.admin.topics import Topic
from ...streams.io.lookup import Copies
from ...streams.io.outbox import Outbox
from .replies import PREFIX, Replies
from .results import NotRendered

# How old an answer may be. Data is the page's content, and a script seldom changes under one URL.
_FRESH_CODE, _FRESH_DATA = DAY, 600.0
_FRESH_FAILURE = 60.0
_LONGEST_WAIT = 600.0
_MOST_DETOURS = 6
_REMEMBERED = 64 * MIB


class _Key(NamedTuple):
    origin: str  # of the page, so that what one was given with credentials passes to no other
    identity: str
    url: str
    method: str
    headers: tuple[tuple[str, str], ...]
    body: bytes


class _Known(NamedTuple):
    at: float
    answer: Answer | None
    failure: str = ""


class _Pending(NamedTuple):
    at: float
    task: asyncio.Task[_Known]


class Stalled(Exception):
    """A request has waited longer than its page may keep a tab."""

    def __init__(self, task: asyncio.Task[_Known]) -> None:
        self._task = task

    async def until_answered(self) -> None:
        await asyncio.shield(self._task)


class Assets:
    def __init__(self, settings: Settings, outbox: Outbox) -> None:
        self._outbox = outbox
        self._stack = ExitStack()
        self._copies = self._stack.enter_context(Copies(settings))
        self._replies = Replies(settings)
        self._pending: dict[_Key, _Pending] = {}
        self._known = LRUCache[_Key, _Known](_REMEMBERED, getsizeof=_size_of)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for pending in self._pending.values():
            pending.task.cancel()
        await self._replies.aclose()
        self._stack.close()

    async def answer(self, page: Request, patience: float, failures: list[str], ask: Ask) -> Answer | None:
        """Adds to `failures`. Raises Stalled after `patience` seconds, and leaves the request on its way."""
        if not (url := try_normalise(ask.url)):
            return None
        known = await self._look_up(page, patience, ask, url)
        if known.failure:
            failures.append(known.failure)
        return known.answer

    async def _look_up(self, page: Request, patience: float, ask: Ask, url: str) -> _Known:
        headers = tuple(sorted(ask.headers.items()))
        key = _Key(origin_of(page.url), page.identity, url, ask.method, headers, ask.body)
        ttl, since = _freshness(page, ask)
        known = self._known.get(key)
        if known and known.at >= max(since, time.time() - (_FRESH_FAILURE if known.failure else ttl)):
            return known
        if key not in self._pending:
            task = asyncio.create_task(self._fetch(key, page, ttl, since))
            self._pending[key] = _Pending(time.monotonic(), task)
            task.add_done_callback(lambda ended: self._ended(key, ended))
        began, task = self._pending[key]
        if not (await asyncio.wait([task], timeout=max(0, began + patience - time.monotonic())))[0]:
            raise Stalled(task)
        return task.result()

    def _ended(self, key: _Key, task: asyncio.Task[_Known]) -> None:
        del self._pending[key]
        if not task.cancelled() and not task.exception() and _size_of(task.result()) <= _REMEMBERED:
            self._known[key] = task.result()

    async def _fetch(self, key: _Key, page: Request, ttl: float, since: float) -> _Known:
        is_plain = key.method == "GET" and not key.headers
        call = Call(
            method="POST" if key.method == "POST" else "GET", headers=dict(key.headers), body=key.body
        )
        lineage = Lineage(
            purpose=Purpose.ASSET,
            parent=page.url,
            login=page.login,
            since=since,
            call=None if is_plain else call,
        )
        line = Submission(url=key.url, ttl=ttl, tidecrawl=lineage)
        for _ in range(_MOST_DETOURS):
            outcome = await self._ask_frontier(line, lineage)
            if outcome.copy and (stored := await asyncio.to_thread(self._copies.read, outcome.copy)):
                body = await asyncio.to_thread(unpack, stored.body)
                at = time.time() if outcome.fetch else stored.at.timestamp()
                return _Known(at, Answer(stored.status, stored.headers, body, outcome.url))
            if outcome.copy:  # it has left the cache
                line.force = True
            elif outcome.final_url != outcome.url:  # it is known to redirect
                asked = Request(id="", url=line.url, at=0, call=lineage.call)
                lineage.call = redirected_call(asked, 302, outcome.final_url)
                lineage.chain, line.url = [*lineage.chain, line.url], outcome.final_url
            else:
                break
        code = outcome.reason.removeprefix("http_")
        answer = Answer(int(code), [], b"", outcome.url) if code.isdecimal() else None
        return _Known(time.time(), answer, f"{key.url[:200]}: {outcome.detail[:200] or outcome.reason}")

    async def _ask_frontier(self, line: Submission, lineage: Lineage) -> Outcome:
        # The frontier answers an id once, and that answer may have gone to a process that has ended.
        lineage.id = uuid.uuid4().hex
        lineage.reply = PREFIX + lineage.id
        async with self._replies.expecting(lineage.reply) as reply:
            parcel = self._outbox.parcel()
            parcel.send(Topic.URLS, line.url, line)
            await parcel.delivered()
            try:
                return await asyncio.wait_for(reply, _LONGEST_WAIT)
            except TimeoutError:
                detail = f"{line.url[:200]} was not fetched in {_LONGEST_WAIT / 60:.0f} minutes"
                raise NotRendered(
                    "render_waited", f"{detail}; `tidecrawl replay render` tries again"
                ) from None


def _freshness(page: Request, ask: Ask) -> tuple[float, float]:
    """The greatest age of an answer, and the time before which none counts."""
    is_code = ask.kind == "script"
    is_renewed = page.ignores_seen or ask.method == "POST" or (page.scheduled and not is_code)
    since = max(page.at * is_renewed, page.since, page.walk.since if page.walk else 0)
    return _FRESH_CODE if is_code else min(_FRESH_DATA, _FRESH_DATA if page.ttl is None else page.ttl), since


def _size_of(known: _Known) -> int:
    return 2000 + (len(known.answer.body) if known.answer else 0)
