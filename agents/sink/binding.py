"""Binds a crawl to one database. Sinks share a consumer group, so one on another database would take rows away.

An address cannot identify a database: `localhost:8123` is another server on each machine. So a sink stores a random
mark in its database and then names it on `control`, and only a database with the latest mark may have a sink. The
mark is renewed at each start and every ten minutes, so an earlier copy of the database, which lacks rows, lacks it too.
"""

import asyncio
import logging
import socket
import time
from contextlib import suppress

from ...infra.processes.slots import token_of
from ...infra.store import NoCrawlError, Store, open_store
from ...infra.store.tables import identity, retention
from ...schemas.errors import InputError, MessageError, ServiceError
from ...schemas.messages import Outcome
from ...schemas.settings import Settings
from ...schemas.state.binding import Binding
from ...streams.admin.groups import describe_groups
from ...streams.admin.offsets import Offsets, Place
from ...streams.admin.topics import Topic, group_of
from ...streams.io import clients
from ...streams.io.bindings import Bindings
from ...streams.io.codecs import decode
from ...streams.io.follow import Follower
from ...streams.io.lookup import Lookup

_RENEWAL = 600.0
_SAMPLED_OUTCOMES = 48

log = logging.getLogger(__name__)


class WrongDatabaseError(InputError):
    def __init__(self, settings: Settings, here: str, binding: Binding | None) -> None:
        if binding is None:
            cause = f"the database in {here} lacks results that the crawl {settings.name} has stored"
        elif binding.place == here:
            cause = (
                f"the database in {here} is not the one that the crawl {settings.name} last wrote to. "
                "It is new, an earlier copy, or another at the same address"
            )
        else:
            cause = (
                f"the crawl {settings.name} writes its results to {binding.place}, "
                f"and the database in {here} is another one, or an earlier copy"
            )
        super().__init__(
            f"{cause}. Name the crawl's database with --clickhouse, --data or --config. To move the crawl to this "
            "one, stop its sinks and run `tidecrawl replay sink` with this command's --kafka, --clickhouse and --data"
        )


def check(settings: Settings) -> None:
    """For a command that is about to start a sink. Raises WrongDatabaseError, and changes nothing."""
    binding = Bindings(settings).load().current
    # Opening the embedded database costs the command time and memory, and the sink will check again.
    if _is_home(settings, binding) or not (binding or _stored_offsets(settings)):
        return
    try:
        with open_store(settings) as store:
            _verify(settings, store, binding)
    except NoCrawlError:
        raise WrongDatabaseError(settings, _place(settings, str(settings.folder)), binding) from None


def bind(settings: Settings, store: Store) -> Bindings:
    """For the sink, before it joins its group. It also puts the settings' retention in force."""
    _renew(settings, store, bindings := Bindings(settings), starting=True)
    return bindings


def ensure_bound(settings: Settings, store: Store) -> None:
    """For a command that is about to delete rows, since a crawl with no binding knows its database by them."""
    if (bindings := Bindings(settings).load()).current is None:
        _renew(settings, store, bindings, starting=False)


def move(settings: Settings) -> None:
    """Makes the database of these settings the crawl's, if it is not. Raises InputError while a sink runs."""
    bindings = Bindings(settings).load()
    with suppress(NoCrawlError, WrongDatabaseError), open_store(settings) as store:
        _verify(settings, store, bindings.current)
        return
    # A sink that was killed stays in its group until its session ends.
    group, deadline = group_of(settings, "sink"), time.monotonic() + settings.kafka.session_timeout + 2
    while describe_groups(settings, [group])[group].members:
        if time.monotonic() > deadline:
            there = f" to {bindings.current.place}" if bindings.current else ""
            raise InputError(
                f"a sink of the crawl {settings.name} is writing{there}, which is not this command's database. "
                "Name that database with --clickhouse, --data or --config, or stop the sink to move the crawl"
            )
        time.sleep(0.5)
    with open_store(settings, owner=True) as store:
        _claim(settings, store, bindings.load(), starting=True)
        log.warning("The crawl %s writes its results to %s from now on", settings.name, store.place)


def _renew(settings: Settings, store: Store, bindings: Bindings, *, starting: bool) -> None:
    binding = bindings.load().current
    try:
        _verify(settings, store, binding)
    except WrongDatabaseError:
        # The database that was in this very folder has been deleted, so no other sink can be using it.
        if not _is_home(settings, binding) or identity.has_results(store):
            raise
        log.warning(
            "The database in %s is new. `tidecrawl replay sink` brings back earlier results", store.place
        )
    _claim(settings, store, bindings, starting=starting)


def _claim(settings: Settings, store: Store, bindings: Bindings, *, starting: bool) -> None:
    before = bindings.current
    if before and not identity.has_mark(store, before.mark):
        retention.keep_at_least(store, before.retention)
    if starting:
        retention.remember(store, settings.clickhouse, settings.given)
    bindings.claim(
        Binding(
            generation=before.generation + 1 if before else 1,
            mark=identity.add_mark(store),
            place=_place(settings, store.place),
            home=_home(settings),
            retention=retention.in_force(store),
        )
    )
    _verify(settings, store, bindings.current)


async def keep_bound(settings: Settings, store: Store, bindings: Bindings) -> None:
    """Renews the mark, and raises WrongDatabaseError if the crawl is moved while this sink lives."""
    follower = Follower(settings, Topic.CONTROL, offset=bindings.position, wait=10)
    verified, renew_at = bindings.current, time.monotonic() + _RENEWAL
    while True:
        await asyncio.sleep(1)
        with suppress(ServiceError):  # the sink reports an outage itself, and this is tried again
            bindings.apply(follower.poll(0))
            if time.monotonic() > renew_at:
                await asyncio.to_thread(_renew, settings, store, bindings, starting=False)
                renew_at = time.monotonic() + _RENEWAL
            elif bindings.current != verified:
                await asyncio.to_thread(_verify, settings, store, bindings.current)
            verified = bindings.current


def _verify(settings: Settings, store: Store, binding: Binding | None) -> None:
    if not (identity.has_mark(store, binding.mark) if binding else _holds_the_results(settings, store)):
        raise WrongDatabaseError(settings, _place(settings, store.place), binding)


def _holds_the_results(settings: Settings, store: Store) -> bool:
    """A crawl with no binding belongs to the database that has most of what its sinks have stored."""
    if not (stored := _stored_offsets(settings)):
        return True
    kept = retention.in_force(store)["retention"]
    ids = _sample_outcomes(settings, stored, since=time.time() - kept if kept else 0)
    return 2 * identity.count_outcomes(store, ids) > len(ids) if ids else identity.has_results(store)


def _stored_offsets(settings: Settings) -> dict[Place, range]:
    """For each partition from which sinks have stored anything, the stored offsets that Kafka still has."""
    offsets = Offsets(clients.connect(settings), settings)
    committed = {place: end for place, end in offsets.committed("sink").items() if end}
    starts = offsets.starts({topic for topic, _ in committed})
    return {place: range(starts[place], end) for place, end in committed.items()}


def _sample_outcomes(settings: Settings, stored: dict[Place, range], since: float) -> set[str]:
    spans = {place: span for place, span in stored.items() if place[0] is Topic.OUTCOMES}
    step = max(1, sum(map(len, spans.values())) // _SAMPLED_OUTCOMES)
    ids = set()
    with Lookup(settings) as lookup:
        for place, span in spans.items():
            for offset in span[::step]:
                if (found := lookup.first_from(place, offset)) and found.at > since:
                    with suppress(MessageError):
                        ids.add(decode(Outcome, found.value).id)
    return ids


def _place(settings: Settings, place: str) -> str:
    return place if settings.clickhouse.url else f"{place} on {socket.gethostname()}"


def _home(settings: Settings) -> str:
    """The token tells apart two machines that have one name."""
    token = "" if settings.clickhouse.url else token_of(settings, "sink", 0)
    return token and f"{socket.gethostname()} {settings.folder.resolve()} {token}"


def _is_home(settings: Settings, binding: Binding | None) -> bool:
    return bool(binding and binding.home and binding.home == _home(settings))
