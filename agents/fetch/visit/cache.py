"""Stores responses in `fetched`, and tells whether one is any different from its URL's copy there."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import NamedTuple
from zlib import crc32

from confluent_kafka.admin import AdminClient
from msgspec.structs import replace

from ....infra.http.response import Response
from ....infra.processes.workers import GivenUp, LazyPool, cores
from ....schemas import bodies
from ....schemas.errors import MessageError, ServiceError
from ....schemas.messages import Copy, Fetch, Fetched, Purpose, Request
from ....schemas.policy.calls import is_post
from ....schemas.settings import Settings
from ....schemas.state.frontier import Cached, UrlRecord
from ....streams.admin.offsets import Offsets, Place
from ....streams.admin.topics import Topic, narrow_segments, partition_of, widen_segments
from ....streams.io.codecs import encode
from ....streams.io.lookup import Copies
from ....streams.io.outbox import Outbox, Parcel
from ....streams.io.unread import UnreadResponses
from ...content.comparing.changes import Body, Hashes
from .cache_space import CacheSpace

_CHECK_EVERY = 15.0
_CHECK_CLOSELY = 0.5  # while fetching waits for space
_LONGEST_VALIDATOR = 256
_WIDE_TRIES = 25
_STAGE_HEADERS = ("content-type", "x-robots-tag", "content-language")  # those that stages read
# These describe the 304 itself, or the stored bytes, which it does not change (RFC 9111, section 3.2).
_NOT_UPDATED = frozenset(
    {"content-length", "content-encoding", "content-range", "transfer-encoding", "connection", "keep-alive"}
)

log = logging.getLogger(__name__)


class Unchanged(NamedTuple):
    cached: Cached  # brought up to date
    reason: str


class Changed(NamedTuple):
    response: Response  # to be stored
    hashes: Hashes = Hashes(b"", b"")  # if they were needed
    minor: bool = False


class CopyGone:
    """A 304 changes the headers of a copy that has just left the topic, so the URL must be asked for again."""


Comparison = Unchanged | Changed | CopyGone


def validators(cached: Cached | None) -> dict[str, str]:
    """The headers of a conditional request (RFC 9110, section 13.1)."""
    pairs = {"If-None-Match": cached.etag, "If-Modified-Since": cached.last_modified} if cached else {}
    return {name: value for name, value in pairs.items() if value}


def _validator(response: Response, name: str) -> str:
    """One that could not be sent back would fail every later request."""
    value = response.header(name).strip()
    return value if len(value) <= _LONGEST_VALIDATOR and value.isascii() and value.isprintable() else ""


def _stage_headers(headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers if name in _STAGE_HEADERS]


def _header_checksums(headers: list[tuple[str, str]]) -> list[int]:
    """One for each header that stages read, and 0 for one that is missing."""
    values = ([value for name, value in headers if name == wanted] for wanted in _STAGE_HEADERS)
    return [crc32(repr(each).encode()) if each else 0 for each in values]


def updated_headers(stored: list[tuple[str, str]], answer: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A copy's headers after a 304. A Content-Type that only leaves out the charset changes nothing."""
    types = {value.partition(";")[0].strip().lower() for name, value in stored if name == "content-type"}
    new = [
        (name, value)
        for name, value in answer
        if name not in _NOT_UPDATED and not (name == "content-type" and value.strip().lower() in {"", *types})
    ]
    replaced = {name for name, _ in new}
    return [*(header for header in stored if header[0] not in replaced), *new]


def _checksum(response: Response) -> int:
    headers = repr(_stage_headers(response.headers)).encode()
    return len(response.body) << 32 | crc32(response.body, crc32(headers))


class Cache:
    """A first fetch costs only a checksum. Pages are parsed, in a process of their own, when checksums differ."""

    def __init__(self, settings: Settings, admin: AdminClient) -> None:
        self._settings = settings
        self._admin = admin
        self.space = CacheSpace(UnreadResponses(admin, settings))
        self._copies = Copies(settings)
        self._missing: set[str] = set()  # the ids of copies that were gone when they were read
        self._widening = asyncio.Lock()
        self._reading = asyncio.Lock()  # so that reads wait here, and not in all the loop's threads
        size, deadline = max(1, cores() // 2), settings.extract.deadline
        self._pool = LazyPool(
            "tidecrawl.agents.content.comparing.changes:weigh", size=size, deadline=deadline
        )
        self._starts: dict[Place, int] = {}
        self._ends: dict[Place, int] = {}
        self._checked_at = 0.0

    async def aclose(self) -> None:
        await self._pool.__aexit__()

    async def check(self) -> None:
        """Learns how much of the topic retention has deleted, and how much space is left there."""

        def ask() -> tuple[dict[Place, int], dict[Place, int]]:
            offsets = Offsets(self._admin, self._settings)
            return offsets.starts([Topic.FETCHED]), offsets.ends([Topic.FETCHED])

        now = time.time()
        try:
            self._starts, self._ends = await asyncio.to_thread(ask)
            self._checked_at = now
        except ServiceError as error:
            log.info("%s", error)
        await self.space.check()

    async def keep_checking(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_CLOSELY)
            if self.space.is_full() or not 0 <= time.time() - self._checked_at < _CHECK_EVERY:
                await self.check()

    def holds(self, copy: Copy) -> bool:
        place = Topic.FETCHED, copy.partition
        if place not in self._starts or copy.offset < self._starts[place] or copy.fetch_id in self._missing:
            return False
        # An old copy past the end was in a topic that has been made again.
        recent = copy.at.timestamp() > self._checked_at - self._settings.fetch.timeout - _CHECK_EVERY
        return recent or copy.offset < self._ends[place]

    def usable(self, record: UrlRecord) -> Cached | None:
        """The copy that a response may be found the same as. The learner's probes need pages of their own."""
        cached, request = record.cached, record.request
        if cached is None or request.ignores_copy(cached.copy.at) or request.probe:
            return None
        if record.rendered:  # Its data may have changed while its bytes have not.
            return None
        if cached.purpose is not request.purpose or not self.holds(cached.copy):
            return None
        if is_post(request):  # Validators would make it fail with 412.
            return replace(cached, etag="", last_modified="")
        if cached.essence and not cached.digest:
            # It has only been compared loosely, so its validators and checksum may be those of a changed body
            # that was discarded.
            return replace(cached, etag="", last_modified="", checksum=0)
        return cached

    async def compare_with_copy(
        self, cached: Cached | None, request: Request, fetch: Fetch, response: Response
    ) -> Comparison:
        if cached is None:
            return Changed(response)
        if response.status == 304:
            return await self._revalidated(cached, response)
        latest = replace(
            cached,
            etag=_validator(response, "etag"),
            last_modified=_validator(response, "last-modified"),
            checksum=_checksum(response),
            header_checksums=_header_checksums(response.headers),
        )
        if latest.checksum == cached.checksum:
            return Unchanged(latest, "same_bytes")
        if request.purpose is not Purpose.PAGE:
            return Changed(response)
        try:
            new, old, minor = await self._hash_with_copy(cached, request, fetch, response)
        except (GivenUp, MessageError):  # in doubt, it has changed
            return Changed(response)
        # The user's own code is given the whole source, so nothing is known to be of no interest to it.
        has_user_code = self._settings.extract.analyses or self._settings.parse.functions
        if old and new.digest == old.digest and not has_user_code:
            return Unchanged(replace(latest, digest=old.digest, essence=old.essence), "same_content")
        return Changed(response, new, minor)

    async def _revalidated(self, cached: Cached, answer: Response) -> Comparison:
        """A 304's headers replace the copy's (RFC 9111, 4.3.4). If a stage reads one that differs, it is stored."""
        latest = replace(
            cached,
            etag=_validator(answer, "etag") or cached.etag,
            last_modified=_validator(answer, "last-modified") or cached.last_modified,
        )
        known = cached.header_checksums or [0] * len(_STAGE_HEADERS)
        if all(new in (0, old) for new, old in zip(_header_checksums(answer.headers), known, strict=True)):
            return Unchanged(latest, "not_modified")
        if (old := await self._read(cached.copy)) is None:
            return CopyGone()
        headers = updated_headers(old.headers, answer.headers)
        if _header_checksums(headers) == _header_checksums(old.headers):
            return Unchanged(replace(latest, header_checksums=_header_checksums(headers)), "not_modified")
        return Changed(Response(status=old.status, headers=headers, body=bodies.unpack(old.body)))

    async def _read(self, copy: Copy) -> Fetched | None:
        async with self._reading:
            found = await asyncio.to_thread(self._copies.read, copy)
        if found is None:
            self._missing.add(copy.fetch_id)
        return found

    async def _hash_with_copy(
        self, cached: Cached, request: Request, fetch: Fetch, response: Response
    ) -> tuple[Hashes, Hashes | None, bool]:
        """The hashes of the response and of the copy, and whether they differ too little to hasten a recrawl."""
        threshold = self._settings.cache.change_threshold
        body = bodies.pack(response.body), _stage_headers(response.headers), fetch.at
        if cached.digest:
            new, _, _ = await self._hash(request.url, body, None)
            if new.digest == cached.digest or new.essence == cached.essence or not threshold:
                return new, Hashes(cached.digest, cached.essence), new.essence == cached.essence
        copy = await self._read(cached.copy)
        former = (copy.body, _stage_headers(copy.headers), copy.at) if copy else None
        new, old, share = await self._hash(request.url, body, former)
        return new, old, old is not None and (new.essence == old.essence or 0 < share <= threshold)

    async def _hash(self, url: str, new: Body, old: Body | None) -> tuple[Hashes, Hashes | None, float]:
        result: tuple[Hashes, Hashes | None, float] = await self._pool.call(url, new, old)
        return result

    async def store_changed(
        self,
        outbox: Outbox,
        request: Request,
        fetch: Fetch,
        changed: Changed,
        sitemaps: list[str],
        partition: int,
    ) -> Cached:
        """Waits for space, and returns once it is delivered. Raises MessageError if Kafka cannot hold it."""
        response = changed.response
        fetched = Fetched(
            id=fetch.id,
            at=fetch.at,
            request=replace(request, cookies=[], call=None),
            status=response.status,
            headers=response.headers,
            body=bodies.pack(response.body),
            sitemaps=sitemaps,
        )
        key, value = request.url.encode(), encode(fetched)
        size = len(key) + len(value)

        def preferred(count: int) -> int:
            return partition if partition >= 0 else partition_of(request.url, count)

        async with self.space.reserved(size, preferred) as chosen:
            try:
                parcel = await self._deliver(outbox, key, value, chosen)
            except MessageError as error:
                raise MessageError(f"{len(value):,} bytes compressed: {error}") from None
            copy = Copy(
                fetch_id=fetch.id, at=fetch.at, partition=parcel.partitions[0], offset=parcel.offsets[0]
            )
            self.space.note_stored(copy, size)
        return Cached(
            copy=copy,
            purpose=request.purpose,
            status=response.status,
            etag=_validator(response, "etag"),
            last_modified=_validator(response, "last-modified"),
            checksum=_checksum(response),
            header_checksums=_header_checksums(response.headers),
            digest=changed.hashes.digest,
            essence=changed.hashes.essence,
            minor=changed.minor,
        )

    async def _deliver(self, outbox: Outbox, key: bytes, value: bytes, partition: int) -> Parcel:
        async def send() -> Parcel:
            parcel = outbox.parcel()
            parcel.send_bytes(Topic.FETCHED.of(self._settings), key, value, partition)
            await parcel.delivered()
            return parcel

        try:
            return await send()
        except MessageError:
            if len(value) > self._settings.kafka.max_message_bytes:
                raise
        # Under a small size cap, the topic's segments are smaller than its largest message.
        async with self._widening:
            for _ in range(_WIDE_TRIES):
                if not await asyncio.to_thread(widen_segments, self._admin, self._settings, len(value)):
                    break
                with suppress(MessageError):  # the change has yet to take effect, or another worker undid it
                    parcel = await send()
                    await asyncio.to_thread(narrow_segments, self._admin, self._settings)
                    return parcel
                await asyncio.sleep(0.2)
            return await send()
