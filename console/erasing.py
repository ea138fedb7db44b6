"""Erases a site, a host or a URL: removes what is stored of it, and drops it from then on."""

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from ..agents.judge.picture_classifier import Head
from ..agents.judge.pictures import scores_for
from ..agents.sink import binding
from ..agents.sink.erasing import carry_out, send_order
from ..infra.store import NoCrawlError, Store, open_store
from ..infra.store import erasure as stored
from ..infra.store.tables.erased_rows import Coverage
from ..schemas.errors import InputError
from ..schemas.messages import Request
from ..schemas.policy.erasures import Erasure, Erasures, Extent
from ..schemas.policy.rulebook import Rulebook
from ..schemas.settings import Settings
from ..schemas.urls import is_address, normalise, site_of, typed_host, with_scheme
from ..streams.admin.offsets import Offsets
from ..streams.admin.topics import Topic, config_of
from ..streams.io.control import Control
from .runtime.services import Services, connected

_NEVER_MS = 100 * 365 * 86_400_000  # Kafka writes "no limit" as -1 or as the greatest number
_HOST_NAME = re.compile(r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*|\[.*\]")
_NAME_NO_URL = (Topic.TALLIES, Topic.STATUS)


class Plan(NamedTuple):
    erasures: list[Erasure]  # two if rules strip parameters from a URL
    counts: dict[str, int]  # of the stored rows, by kind
    notes: list[str]  # where it covers more or less than may have been meant


class Remains(NamedTuple):
    topics: dict[str, datetime | None]  # when Kafka is due to have deleted its bytes from each; None is never
    has_old_parts: bool  # ClickHouse has yet to delete files that held its rows


def erasure_of(extent: Extent, text: str) -> Erasure:
    """Reads a name as a person typed it. Raises InputError."""
    text, now = text.encode(errors="replace").decode().strip(), datetime.now(UTC)
    if extent == "url":
        return Erasure(extent=extent, name=normalise(with_scheme(text), keep_route=True), at=now)
    host = typed_host(text)
    is_ambiguous = "://" not in text and "@" in text.partition("/")[0]
    if is_ambiguous or not _HOST_NAME.fullmatch(host):
        raise InputError(f"--{extent} takes one name, such as example.com, or a URL on it, not {text!r}")
    if extent == "site" and not is_address(host):
        if site_of(host) != host:
            raise InputError(
                f"{host} is one host of the site {site_of(host)}: give --host {host} for it alone, "
                f"or --site {site_of(host)} for all of that site's hosts"
            )
        if site_of(f"a.{host}") != host:
            raise InputError(
                f"{host} is a public suffix, so each name under it is a site of its own: "
                f"give one of those, or --host {host} for that host alone"
            )
    return Erasure(extent=extent, name=host, at=now)


def plan_erasure(settings: Settings, erasure: Erasure) -> Plan:
    """What `erase` would remove now. It changes nothing."""
    with connected(settings) as services:
        binding.check(services.settings)
        book = Control(services.settings).load().book
        erasures = [book.erasures.by_id.get(each.id, each) for each in _with_stripped(erasure, book)]
        plan = Plan(erasures, {}, [])
        if earlier := book.erasures.by_id.get(erasure.id):
            plan.notes.append(f"It was erased on {earlier.at:%Y-%m-%d}. Erasing it again is safe.")
        with suppress(NoCrawlError), open_store(services.settings) as store:
            for each in erasures:
                coverage = Coverage(store, each)
                for kind, count in stored.count_rows(store, coverage).items():
                    plan.counts[kind] = plan.counts.get(kind, 0) + count
                plan.notes.extend(_what_stays(store, coverage, each))
    return plan


def _with_stripped(erasure: Erasure, book: Rulebook) -> Erasures:
    """A page is stored under its URL without the parameters that rules strip."""
    erasures = Erasures([erasure])
    if erasure.extent == "url":
        url = book.ruling(Request(id="", url=erasure.name, at=0)).url
        erasures.add(Erasure(extent="url", name=url, at=erasure.at))
    return erasures


def _what_stays(store: Store, coverage: Coverage, erasure: Erasure) -> Iterator[str]:
    if targets := stored.redirect_targets(store, coverage):
        yield f"It redirects to URLs that this does not erase, such as {', '.join(targets)}"
    site = site_of(erasure.host)
    if erasure.extent == "host" and (hosts := stored.other_hosts(store, site, erasure.host)):
        yield f"Other hosts of {site} stay, such as {', '.join(hosts)}. --site {site} erases them all."


def erase(settings: Settings, erasures: list[Erasure]) -> Remains:
    """Returns when the rows are gone and no sink can store more. Once it has begun, a sink finishes it."""
    has_old_parts = False
    with connected(settings) as services:
        settings, offsets = services.settings, Offsets(services.admin, services.settings)
        binding.check(settings)  # On another database it would remove nothing, and report success.
        for erasure in erasures:
            send_order(settings, erasure)
        with suppress(NoCrawlError), open_store(settings) as store:
            binding.ensure_bound(settings, store)
            for erasure in erasures:
                _forget_pictures(settings, stored.picture_urls(store, Coverage(store, erasure)))
                for pause in carry_out(settings, offsets, store, erasure):
                    time.sleep(pause)
            has_old_parts = not stored.remove_old_parts(store)
        return Remains(_kafka_deadlines(services, offsets), has_old_parts)


def _forget_pictures(settings: Settings, urls: list[str]) -> None:
    """Deletes their scores from the judges' files in this data folder."""
    for file in (settings.folder / "state").glob(f"{settings.name}.judge-*/scores.sqlite") if urls else ():
        with closing(scores_for(Head.read(settings.judge.head), file.parent)) as scores:
            scores.forget(urls)


def _kafka_deadlines(services: Services, offsets: Offsets) -> dict[str, datetime | None]:
    now = datetime.now(UTC)
    used = {topic for (topic, _), end in offsets.ends(Topic).items() if end and topic not in _NAME_NO_URL}
    lives = {
        topic: longest_life(config_of(services.admin, services.settings, topic)) for topic in sorted(used)
    }
    return {
        topic.of(services.settings): None if life is None else now + life for topic, life in lives.items()
    }


def longest_life(config: Mapping[str, str]) -> timedelta | None:
    """How long a topic with this configuration may keep a message that is written now. None is without limit.

    Kafka deletes whole segments, once their newest message is past the retention. It compacts away a deleted key's
    old values only after their segment is closed, and is bound to do so only by `max.compaction.lag.ms`.
    """
    limits = {"delete": "retention.ms", "compact": "max.compaction.lag.ms"}
    spans = [int(config.get(key, -1)) for policy, key in limits.items() if policy in config["cleanup.policy"]]
    span = min((each for each in spans if each >= 0), default=_NEVER_MS) + int(config["segment.ms"])
    return timedelta(milliseconds=span) if span < _NEVER_MS else None


def list_erasures(settings: Settings) -> list[Erasure]:
    """The oldest first."""
    with connected(settings) as services:
        erasures = Control(services.settings).load().book.erasures
        with suppress(NoCrawlError), open_store(services.settings) as store:
            for each in stored.stored_erasures(store):
                erasures.add(each)
    return sorted(erasures, key=lambda each: each.at)
