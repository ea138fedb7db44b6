"""For replays of the gate and the spider: admits only the URLs that were never requested and are not queued."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from ...infra.store.disk_set import DiskSet
from ...infra.store.engines.statement import url_key
from ...infra.store.reports import stored_rows
from ...schemas.admitted import Admitted
from ...schemas.errors import InputError, MessageError
from ...schemas.messages import Purpose, Request, Walk
from ...schemas.policy.rulebook import Rulebook
from ...schemas.state.frontier import URL, Step, UrlRecord, decode_record
from ...schemas.urls import fingerprint
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.io.control import Control
from ...streams.io.follow import Follower
from ...streams.io.replay import unread
from ..admission.admit import read_message
from ..admission.screen import screen
from ..admission.sending import send_admitted
from .context import Difference, Findings, ReplayContext


class NewUrls:
    def __init__(self, context: ReplayContext, maker: str) -> None:
        """`maker` names the stage and its version."""
        self._context = context
        self._book = _rulebook(context)
        self.version = f"{maker}+rules-{_digest(context, self._book)}"
        # Both hold fingerprints. The frontier's are kept apart, since its log also deletes records.
        self._known = context.stack.enter_context(closing(DiskSet()))
        self._in_frontier = context.stack.enter_context(closing(DiskSet()))
        self._loaded = False

    def admit(self, requests: list[Request]) -> Counter[str]:
        new, counts = self._choose_new(requests)
        replayed = [as_replayed(each, self.version) for each in new]
        self._context.deliver(lambda parcel: send_admitted(self._context.settings, parcel, replayed))
        self._known.update(fingerprint(each.url) for each in new)
        return counts

    def compare(self, requests: list[Request]) -> Findings:
        new, counts = self._choose_new(requests)
        self._known.update(fingerprint(each.url) for each in new)
        lines = ((each.url, f", from {each.parent}" if each.parent else "") for each in new)
        return Findings(counts, [Difference(url, [f"would be admitted{source}"]) for url, source in lines])

    def _choose_new(self, requests: list[Request]) -> tuple[list[Request], Counter[str]]:
        if not self._loaded:
            self._load()
        counts, candidates = Counter[str](), dict[bytes, Request]()
        # Whoever asked for a reply or a probe has long stopped waiting.
        for each in (each for each in requests if not each.reply and not each.probe):
            request, removed_by = screen(each, self._book)
            counts["ruled_out" if removed_by else "known"] += 1
            if not removed_by and not any(self._has(fingerprint(url)) for url in _spellings(request)):
                candidates.setdefault(fingerprint(request.url), request)
        urls = [url for request in candidates.values() for url in _spellings(request)]
        tried, capped = self._context.ask(lambda store: stored_rows.requested(store, urls))
        self._known.update(fingerprint(url) for url in urls if url_key(url) in tried)
        new = [
            request
            for request in candidates.values()
            if tried.isdisjoint(map(url_key, _spellings(request)))
            and not (
                request.parent and request.walk and request.walk.max_pages and url_key(request.url) in capped
            )
        ]
        counts.update(admitted=len(new), known=-len(new))
        return new, counts

    def _has(self, key: bytes) -> bool:
        return key in self._known or key in self._in_frontier

    def _load(self) -> None:
        """Reads the topics, then the frontier, then ClickHouse, so that a URL that moves on meanwhile is still seen."""
        context, settings = self._context, self._context.settings
        self._known.update(
            fingerprint(request.url) for request in self._in_topics() if request.purpose is not Purpose.ASSET
        )
        for partition in range(settings.kafka.partitions):
            with Follower(settings, Topic.FRONTIER_STATE, partition) as follower:
                for chunk in follower.catch_up():
                    context.pulse()
                    self._follow({key[1:]: value for _, key, value in chunk if key.startswith(URL)})
        if not context.dry:
            context.wait_for("sink")
        stored = any(
            at for (topic, _), at in context.offsets.committed("sink").items() if topic is Topic.OUTCOMES
        )
        if stored and context.ask(stored_rows.is_empty):
            raise InputError(
                "ClickHouse has lost its record of what was requested, so this replay could fetch pages again: "
                "run `tidecrawl replay sink` first"
            )
        self._loaded = True

    def _follow(self, records: dict[bytes, bytes | None]) -> None:
        held = {key for key, value in records.items() if value and _is_held(decode_record(UrlRecord, value))}
        self._in_frontier.update(held)
        self._in_frontier.difference_update(records.keys() - held)

    def _in_topics(self) -> Iterator[Request]:
        settings, offsets = self._context.settings, self._context.offsets
        for message in unread(settings, offsets, "gate"):
            self._context.pulse()
            lines = read_message(message.value, message.place, message.at)
            yield from (screen(line, self._book)[0] for line in lines if isinstance(line, Request))
        for message in unread(settings, offsets, "fetch"):
            self._context.pulse()
            with suppress(MessageError):
                admitted = decode(Admitted, message.value)
                yield from (*admitted.requests, *admitted.uncounted)


def as_replayed(request: Request, version: str) -> Request:
    """It forces nothing, nor do the links that follow from it, and its time in the queue begins now."""
    walk = request.walk and replace(request.walk, since=0)
    return request.renewed(
        id=f"replay:{version}:{request.id}",
        at=time.time(),
        replayed=True,
        force=False,
        since=0,
        walk=None if walk == Walk() else walk,
    )


def _spellings(request: Request) -> set[str]:
    """A page that was fetched before a rule stripped its URL is no new page."""
    return {request.url, request.unstripped or request.url}


def _is_held(known: UrlRecord) -> bool:
    return known.step is not Step.DONE or bool(known.seen_at or known.cached)


def _rulebook(context: ReplayContext) -> Rulebook:
    """A dry run has not published the config file's rules."""
    book = Control(context.settings).load().book
    if context.dry and context.settings.rule is not None:
        for id in [id for id, rule in book.rules.items() if rule.source == "config"]:
            book.put(id, None)
        for rule in context.settings.rule:
            book.put(rule.id, rule)
    return book


def _digest(context: ReplayContext, book: Rulebook) -> str:
    """Leaves out learned rules, which change all the time beside a live crawl."""
    rules = [context.settings.rules, *(book.rules[id].fields() for id in sorted(book.rules))]
    return blake2b(msgspec.json.encode(rules), digest_size=4).hexdigest()
