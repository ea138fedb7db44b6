"""Stores responses in `fetched`, and tells whether one is any different from its URL's copy there."""

import asyncio
import logging
import time
from zlib import crc32

from confluent_kafka.admin import AdminClient
from msgspec.structs import replace

from ...schemas import bodies
from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Copy, Fetch, Fetched, Purpose, Request
from ...schemas.rules import PROBE
from ...schemas.settings import Settings
from ...schemas.state import Cached, UrlRecord
from ...streams.codecs import encode
from ...streams.copies import Copies
from ...streams.offsets import Offsets, Place
from ...streams.outbox import Outbox
from ...streams.topics import Topic
from ..workers import GivenUp, WorkerPool, cores
from .response import Response

_LOOK_EVERY = 15.0
_LONGEST_VALIDATOR = 256
_TELLING_HEADERS = ("content-type", "x-robots-tag")

log = logging.getLogger(__name__)


def validators(cached: Cached | None) -> dict[str, str]:
    """The headers of a conditional request (RFC 9110, section 13.1)."""
    pairs = {"If-None-Match": cached.etag, "If-Modified-Since": cached.last_modified} if cached else {}
    return {name: value for name, value in pairs.items() if value}


def _validator(response: Response, name: str) -> str:
    """One that could not be sent back would fail every later request."""
    value = response.header(name).strip()
    return value if len(value) <= _LONGEST_VALIDATOR and value.isascii() and value.isprintable() else ""


def _telling(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name in _TELLING_HEADERS]


def _checksum(response: Response) -> int:
    return len(response.body) << 32 | crc32(response.body, crc32(repr(_telling(response.headers)).encode()))


class Cache:
    """A first fetch costs only a checksum. Pages are parsed, in a process of their own, when checksums differ."""

    def __init__(self, settings: Settings, admin: AdminClient) -> None:
        self._settings = settings
        self._admin = admin
        self._copies = Copies(settings)
        self._reading = asyncio.Lock()  # so that reads wait here, and not in all the loop's threads
        self._pool: WorkerPool | None = None
        self._starts: dict[Place, int] = {}
        self._ends: dict[Place, int] = {}
        self._looked_at = 0.0

    async def aclose(self) -> None:
        if self._pool:
            await self._pool.__aexit__()

    async def look(self) -> None:
        """Learns how far retention has eaten into the topic."""

        def ask() -> tuple[dict[Place, int], dict[Place, int]]:
            offsets = Offsets(self._admin, self._settings)
            return offsets.starts([Topic.FETCHED]), offsets.ends([Topic.FETCHED])

        now = time.time()
        try:
            self._starts, self._ends = await asyncio.to_thread(ask)
            self._looked_at = now
        except ServiceError as error:
            log.info("%s", error)

    async def keep_looking(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            await self.look()

    def holds(self, copy: Copy) -> bool:
        place = Topic.FETCHED, copy.partition
        if place not in self._starts or copy.offset < self._starts[place]:
            return False
        # An old copy past the end was in a topic that has been made again.
        recent = copy.at.timestamp() > self._looked_at - self._settings.fetch.timeout - _LOOK_EVERY
        return recent or copy.offset < self._ends[place]

    def usable(self, record: UrlRecord) -> Cached | None:
        """The copy that a response may be found the same as. The learner's probes need pages of their own."""
        cached, request = record.cached, record.request
        if cached is None or cached.purpose is not request.purpose or request.id.startswith(PROBE):
            return None
        return cached if self.holds(cached.copy) else None

    async def compare(
        self, cached: Cached | None, request: Request, fetch: Fetch, response: Response
    ) -> tuple[Cached | None, str]:
        """Gives the copy's record, brought up to date, and why nothing changed; or no reason if something did.

        In that case the record's essence is the response's.
        """
        if cached is None:
            return None, ""
        etag, last_modified = _validator(response, "etag"), _validator(response, "last-modified")
        if response.status == 304:
            return replace(cached, etag=etag or cached.etag), "not_modified"
        latest = replace(cached, etag=etag, last_modified=last_modified, checksum=_checksum(response))
        if latest.checksum == cached.checksum:
            return latest, "same_bytes"
        if request.purpose is not Purpose.PAGE:
            return None, ""
        try:
            same, latest.essence = await self._same_in_essence(cached, request, fetch, response)
        except (GivenUp, MessageError):  # in doubt, it has changed
            return None, ""
        return latest, "same_content" if same else ""

    async def _same_in_essence(
        self, cached: Cached, request: Request, fetch: Fetch, response: Response
    ) -> tuple[bool, bytes]:
        """Also gives the essence of the body that is to be the copy."""
        threshold = self._settings.cache.change_threshold
        new = bodies.pack(response.body), _telling(response.headers), fetch.at
        if cached.essence:
            essence, _, _ = await self._weigh(request.url, new, None)
            if essence == cached.essence or not threshold:
                return essence == cached.essence, essence
        async with self._reading:
            old = await asyncio.to_thread(self._copies.read, cached.copy)
        if old is None:
            return False, b""
        essence, former, share = await self._weigh(
            request.url, new, (old.body, _telling(old.headers), old.at)
        )
        same = essence == former or 0 < share <= threshold
        return same, former if same else essence

    async def _weigh(self, url: str, new: object, old: object) -> tuple[bytes, bytes, float]:
        if self._pool is None:
            size, deadline = max(1, cores() // 2), self._settings.extract.deadline
            self._pool = WorkerPool(f"{__package__}.changes:weigh", size=size, deadline=deadline)
            await self._pool.__aenter__()
        result: tuple[bytes, bytes, float] = await self._pool.call(url, new, old)
        return result

    async def store(
        self,
        outbox: Outbox,
        request: Request,
        fetch: Fetch,
        response: Response,
        sitemaps: list[str],
        partition: int,
    ) -> Cached:
        """Returns once it is delivered. Raises MessageError if Kafka cannot hold it."""
        fetched = Fetched(
            id=fetch.id,
            at=fetch.at,
            request=replace(request, cookies=[]),
            status=response.status,
            headers=response.headers,
            body=bodies.pack(response.body),
            sitemaps=sitemaps,
        )
        parcel, value = outbox.parcel(), encode(fetched)
        parcel.send_bytes(Topic.FETCHED.of(self._settings), request.url.encode(), value, partition)
        try:
            await parcel.delivered()
        except MessageError as error:
            raise MessageError(f"{len(value):,} bytes compressed: {error}") from None
        return Cached(
            copy=Copy(
                fetch_id=fetch.id, at=fetch.at, partition=parcel.partitions[0], offset=parcel.offsets[0]
            ),
            purpose=request.purpose,
            etag=_validator(response, "etag"),
            last_modified=_validator(response, "last-modified"),
            checksum=_checksum(response),
        )
