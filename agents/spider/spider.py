"""Turns a fetched response into the URLs to ask for next, and its part of the link graph."""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from ...infra.processes.workers import GivenUp, LazyPool
from ...schemas.bodies import unpack
from ...schemas.messages import Fetched, Lineage, Outcome, Purpose, Result, Revisit, Submission
from ...schemas.outcomes import moment, outcome_of
from ...schemas.output.links import Kind, Links, Verdict
from ...schemas.policy.walks import follows_links, scope_of
from ...schemas.settings import Settings
from ...schemas.urls import host_of, site_of
from ...streams.admin.topics import Topic
from ...streams.io.outbox import Parcel
from .frames import is_linked, may_be_frameset
from .worker_messages import Job, Outlink, Reading

# Raise the number when the same body and request would give different links.
VERSION = "4"

_SITEMAP_DEADLINES = 12  # deadlines, for a sitemap of up to 50 MB
_BYTES_A_MESSAGE = 250_000
_MANY = 2000


class Found(msgspec.Struct):
    submissions: list[Submission] = []
    links: list[Links] = []  # the parts of one page's links
    outcomes: list[Outcome] = []


class Spider(AbstractAsyncContextManager["Spider"]):
    """Starts no process until a page needs one."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        size, deadline = settings.extract.workers, settings.extract.deadline
        self._pages = LazyPool(f"{__package__}.page_links:read", size=size, deadline=deadline)
        self._sitemaps = LazyPool(
            f"{__package__}.page_links:read", size=1, deadline=_SITEMAP_DEADLINES * deadline
        )
        self._focus = LazyPool(
            f"{__package__}.focus:is_on_topic",
            prepare="tidecrawl.agents.content.text.body:warm_up",
            size=size,
            deadline=deadline,
        )

    async def __aexit__(self, *_: object) -> None:
        for pool in (self._pages, self._sitemaps, self._focus):
            await pool.__aexit__()

    def has_work(self, fetched: Fetched) -> bool:
        request = fetched.request
        if follows_links(request) or request.purpose is not Purpose.PAGE:
            return follows_links(request)
        if self._settings.spider.graph == "all":
            return True
        return not _stands_alone(fetched) and may_be_frameset(unpack(fetched.body))

    async def read(self, fetched: Fetched, replayed: bool = False) -> Found:
        """Raises MessageError if the body is corrupt, and ServiceError if no worker can be started."""
        if not self.has_work(fetched):
            return Found()
        try:
            reading = await self._read(fetched)
        except GivenUp as error:
            mend = "; extract.deadline sets the limit" if error.reason == "deadline" else ""
            detail = f"its links were not read: {error.detail}{mend}"
            return Found(outcomes=[_unwalked(fetched, error.reason, detail)])
        if len(reading.outlinks) > _MANY:  # the loop must stay free for Kafka's heartbeats
            return await asyncio.to_thread(self._found, fetched, reading, replayed)
        return self._found(fetched, reading, replayed)

    async def _read(self, fetched: Fetched) -> Reading:
        request, walk = fetched.request, fetched.request.walk
        job = Job(
            request=request,
            at=fetched.at.timestamp(),
            packed=fetched.body,
            headers=fetched.headers,
            sitemaps=fetched.sitemaps,
            rendered=bool(fetched.rendered_from),
            user_agent=self._settings.fetch.user_agent,
        )
        reading: Reading = await self._pages.call(job)
        if reading.is_large:
            reading = await self._sitemaps.call(replace(job, long_deadline=True))
        if not (walk and (walk.keywords or walk.languages) and is_linked(request)):
            return reading
        # Extraction costs ten times as much as links do, so it is left until a link depends on it.
        links = (
            each.link
            for each in reading.outlinks
            if each.link.verdict is Verdict.FOLLOWED and not each.is_frame
        )
        if at_stake := [link for link in links if link.kind not in (Kind.ENTRY, Kind.SITEMAP)]:
            labels = fetched.header("content-type"), fetched.header("content-language")
            if not await self._focus.call(fetched.body, fetched.at, request.url, *labels, walk):
                for link in at_stake:
                    link.verdict = Verdict.OFF_TOPIC
        return reading

    def _found(self, fetched: Fetched, reading: Reading, replayed: bool) -> Found:
        if _stands_alone(fetched):
            for frame in (each for each in reading.outlinks if each.is_frame):
                frame.link.verdict = Verdict.NO_DEPTH
        followed = [outlink for outlink in reading.outlinks if outlink.link.verdict is Verdict.FOLLOWED]
        found = Found(list(_submissions(fetched, followed, replayed)))
        if reading.reason:
            found.outcomes.append(_unwalked(fetched, reading.reason, reading.detail))
        if self._settings.spider.graph != "none":
            found.links = _graph(fetched, reading.outlinks, replayed, _message_size(self._settings))
        return found


def _stands_alone(fetched: Fetched) -> bool:
    """An import and the learner's probe lead to no request, not even for their frames."""
    return (fetched.imported or fetched.request.probe) and not follows_links(fetched.request)


def revisited(copy: Fetched, revisit: Revisit) -> Fetched:
    """The stored response, as if the new request had brought it."""
    return replace(copy, request=revisit.request, sitemaps=revisit.sitemaps or copy.sitemaps)


def _unwalked(fetched: Fetched, reason: str, detail: str) -> Outcome:
    at = max(fetched.at, moment(fetched.request.at))  # a revisit comes after its copy
    return outcome_of(fetched.request, Result.UNWALKED, reason, detail, at=at, key=fetched.id)


def _submissions(fetched: Fetched, outlinks: list[Outlink], replayed: bool) -> Iterator[Submission]:
    request, scope = fetched.request, scope_of(fetched.request)
    for outlink in outlinks:
        url, is_sitemap = outlink.link.target, outlink.link.kind is Kind.SITEMAP
        yield Submission(
            url=url,
            priority=request.priority,
            depth=outlink.depth,
            ttl=request.ttl,
            meta=request.meta,
            job="" if replayed else request.job,
            recrawl=request.recrawl,
            tidecrawl=Lineage(
                id=blake2b(f"{request.id} {fetched.id} {url}".encode(), digest_size=10).hexdigest(),
                purpose=Purpose.SITEMAP if is_sitemap else Purpose.PAGE,
                seed=request.seed or request.url,
                scope=scope,
                parent=request.url,
                # A listed page is one link from its seed.
                hops=min(request.hops + (not (is_sitemap or outlink.is_frame)), 1_000_000),
                walk=request.walk,
                login=request.login,
                next_page=outlink.link.kind is Kind.NEXT,
                since=max(outlink.since, request.walk.since if request.walk else 0),
                trail=list(outlink.trail),
                replayed=replayed or request.replayed,
            ),
        )


def _graph(fetched: Fetched, outlinks: list[Outlink], replayed: bool, room: int) -> list[Links]:
    """A page without links has one empty part, which replaces the links that it had."""
    host = host_of(fetched.request.url)
    parts = [
        Links(
            fetch_id=fetched.id,
            fetched_at=fetched.at,
            read_at=datetime.now(UTC),
            spider=VERSION,
            replayed=replayed,
            job="" if replayed else fetched.request.job,
            source=fetched.request.url,
            host=host,
            site=site_of(host),
            links=[],
        )
    ]
    size = 0
    for outlink in outlinks:
        if size > room:
            parts.append(replace(parts[0], part=len(parts), links=[]))
            size = 0
        parts[-1].links.append(outlink.link)
        size += len(outlink.link.target) + 3 * len(outlink.link.text) + 80
    return [replace(part, parts=len(parts)) for part in parts]


def _message_size(settings: Settings) -> int:
    return min(_BYTES_A_MESSAGE, settings.kafka.max_message_bytes // 4)


def send(parcel: Parcel, settings: Settings, found: Found) -> None:
    """Puts it all in the parcel, whose delivery the caller awaits. URLs travel many to a message."""
    lines, room = bytearray(), _message_size(settings)
    for number, submission in enumerate(found.submissions, 1):
        lines += msgspec.json.encode(submission) + b"\n"
        if len(lines) > room or number == len(found.submissions):
            key = submission.tidecrawl.parent if submission.tidecrawl else submission.url
            parcel.send_bytes(Topic.URLS.of(settings), key.encode(), bytes(lines))
            lines.clear()
    for links in found.links:
        parcel.send(Topic.LINKS, links.source, links)
    parcel.send_outcomes(found.outcomes)
