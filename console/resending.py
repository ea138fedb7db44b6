"""Sends dead letters and failed URLs again. Both are streamed, so there may be any number."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime

import msgspec

from ..agents.gate.admit import BadLine, read_message
from ..infra.store import Store
from ..infra.store.failures import Failure, mark_resent
from ..schemas.errors import MessageError
from ..schemas.messages import Admitted, Dead, Purpose, Submission
from ..schemas.onward import anew
from ..schemas.settings import Settings
from ..streams.codecs import decode, encode
from ..streams.lookup import Lookup
from ..streams.submitter import Submitter
from ..streams.topics import READS, Topic

_MARKS_AT_ONCE = 5000
# The gate keeps none of such a line's fields in its outcome.
_BAD_LINE = {"not_utf8", "invalid_json", "wrong_field", "meta_too_large", "bad_lineage", "invalid_scope"}


class Tally(msgspec.Struct):
    resent: int = 0
    skipped: Counter[str] = msgspec.field(default_factory=Counter)  # by why


class _Unsendable(Exception):
    pass


def resend_failures(settings: Settings, failures: Iterable[Failure]) -> Tally:
    """Each is a new, forced submission, so the frontier takes it for neither a duplicate nor a redelivery."""
    tally = Tally()
    with Submitter(settings) as submitter:
        for each in failures:
            if not each.host or each.reason in _BAD_LINE:
                tally.skipped["not a URL or a line that can be crawled; correct it and submit it"] += 1
                continue
            plain = Submission(
                url=each.submitted_url, priority=each.priority, depth=each.depth, meta=each.meta, force=True
            )
            submitter.submit(anew(each.again, plain))
            tally.resent += 1
    return tally


def resend_letters(settings: Settings, store: Store, letters: Iterable[Dead]) -> Tally:
    """A letter is marked only once it is delivered, so an interruption can repeat some but lose none."""
    tally = Tally()
    unmarked: list[tuple[str, datetime]] = []

    def mark() -> None:
        submitter.flush()
        mark_resent(store, unmarked)
        unmarked.clear()

    with Submitter(settings) as submitter, Lookup(settings) as lookup:
        for letter in letters:
            try:
                topic = _topic_of(letter)
                value = _whole(letter, topic, lookup) if letter.truncated else letter.value
            except _Unsendable as why:
                tally.skipped[str(why)] += 1
                continue
            value = _without_robots(value) if topic is Topic.ADMITTED else value
            submitter.send(topic, letter.key, value, letter.partition)
            tally.resent += 1
            unmarked.append((letter.id, letter.at))
            if len(unmarked) >= _MARKS_AT_ONCE:
                mark()
        mark()
    return tally


def _topic_of(letter: Dead) -> Topic:
    if letter.reason.startswith("LOST:"):
        raise _Unsendable("a notice of lost messages holds none of them; submit their URLs again")
    if letter.stage == "bridge":
        raise _Unsendable(
            "from a topic that is not tidecrawl's, which it never writes to; submit the URLs with `tidecrawl submit`"
        )
    if letter.topic not in READS.get(letter.stage, ()):
        raise _Unsendable("from a stage or topic that this tidecrawl does not know; upgrade it")
    return Topic(letter.topic)


def _whole(letter: Dead, topic: Topic, lookup: Lookup) -> bytes:
    found = lookup.first_from((topic, letter.partition), letter.offset)
    # A topic that was made again has other messages at the same offsets.
    if found is None or found.offset != letter.offset or letter.value not in found.value:
        raise _Unsendable("only the start was kept, and the whole has left its topic; submit the URLs again")
    if not (line := re.fullmatch(r"gate:urls:(\d+-\d+-[0-9a-f]+)-\d+", letter.id)):
        return found.value
    # The message's other lines were used, and a forced one must not be fetched twice.
    for each in read_message(found.value, line[1], found.at):
        if isinstance(each, BadLine) and letter.id == f"gate:urls:{each.id}":
            return each.value
    return found.value[found.value.index(letter.value) :].splitlines()[0]


def _without_robots(value: bytes) -> bytes:
    """An old robots.txt must not replace newer rules, and its origin has long stopped waiting for it.

    Requests keep their ids: the frontier knows by them the ones that it took in before the message died.
    """
    try:
        admitted = decode(Admitted, value)
    except MessageError:
        return value
    requests = [request for request in admitted.requests if request.purpose is not Purpose.ROBOTS]
    return encode(msgspec.structs.replace(admitted, requests=requests, robots=[]))
