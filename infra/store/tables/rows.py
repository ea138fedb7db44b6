"""Writes pages, outcomes and dead letters. Writing one again changes nothing, and no value is refused."""

import json
from collections.abc import Mapping
from hashlib import md5

import msgspec

from ....schemas.dead_letters import Dead
from ....schemas.messages import Copy, Fetch, Outcome, Purpose, Result, Tally
from ....schemas.output.pages import Page
from ....schemas.policy.parameters import shape_of
from ....schemas.policy.rules import LOSSLESS, is_refuted
from ....schemas.rendering import response_of
from ..engines.statement import time_text, url_key, valid_text
from ..store import Store
from ..values import Row, fields_of, signed, slices, unsigned

# The table does not keep `text`, and takes such a column only by name.
_COLUMNS = (
    "url, shape, host, site, fetch_id, fetched_at, signature, title, canonical_url, characters, "
    "link_digests, text"
)
_SKETCHED = 10_000  # characters of a page's text that near-duplicates are told by
_STEADY_TIME = (Result.DUPLICATE, Result.DROPPED)

Marks = Mapping[str, Row]  # by `url_key`, the `gone_reason` and `gone_at` of a URL that is known to be gone
_NO_MARKS: Marks = {}


def write(
    store: Store, pages: list[Page], outcomes: list[Outcome], dead: list[Dead], marks: Marks = _NO_MARKS
) -> None:
    """Returns once everything is on disk. After an error, call it again with the same messages."""
    times = _first_times(store, outcomes)
    # Keys go first: they are what remembers an outcome's time if the rest of this batch is lost.
    store.insert("outcome_keys", [row for outcome in outcomes for row in _keys(outcome, times[outcome.id])])
    store.insert("outcome_rows", [_outcome(outcome, times[outcome.id]) for outcome in outcomes])
    store.insert(
        "fetch_rows",
        [_fetch(each, each.fetch) for each in outcomes if each.fetch and each.purpose != Purpose.ROBOTS],
    )
    # An asset is not its URL's copy: it may answer a POST, and it is never exported, replayed or restored.
    outcomes = [each for each in outcomes if each.purpose != Purpose.ASSET]
    # A script may ask for a page's own URL, and the answer to that is not the page's copy.
    copies = [_copy(each, each.copy) for each in outcomes if each.copy and each.purpose != Purpose.ASSET]
    store.insert("copy_rows", copies)
    store.insert("page_rows", [_marked(page_row(page), marks) for page in pages])
    store.insert("dead_rows", [_dead(letter) for letter in dead])
    _write_history(
        store, [page for page in pages if not page.replayed], [each for each in outcomes if not each.replayed]
    )


def _write_history(store: Store, pages: list[Page], outcomes: list[Outcome]) -> None:
    """The rows behind rates, yields and the learner. Replays write none: a new signature would look like a change."""
    store.insert("extraction_rows", [_extraction(page) for page in pages])
    store.insert(
        f"content_rows ({_COLUMNS})",
        [*map(_content, pages), *(_no_content(each) for each in outcomes if is_refuted(each))],
    )
    store.insert(
        "rule_rows", [_ruled(each, rule) for each in outcomes for rule in each.rules if rule not in LOSSLESS]
    )


def write_imports(store: Store, pages: list[Page], outcomes: list[Outcome], marks: Marks = _NO_MARKS) -> None:
    """Pages from WARC files took no request, so they count in no rate and teach the learner nothing.

    Call it before the batch's other rows are written: retention spares an old row only once it is noted.
    """
    imported = [page for page in pages if page.imported]
    times = {(page.fetched_at, page.extracted_at) for page in imported}
    times |= {(each.copy.at, each.at) for each in outcomes if each.copy and each.outcome is Result.IMPORTED}
    store.insert(
        "import_rows",
        [{"captured_at": time_text(captured)[:19], "imported_at": time_text(at)} for captured, at in times],
    )
    store.insert("page_rows", [_marked(page_row(page), marks) for page in imported])


def write_withdrawn(store: Store, blanks: list[Page]) -> None:
    store.insert("page_rows", [page_row(page) | {"withdrawn": True} for page in blanks])


def write_tallies(store: Store, tallies: list[Tally]) -> None:
    rows = [
        {"id": each.id, "at": time_text(each.at), "duplicates": unsigned(each.duplicates, 32)}
        for each in tallies
    ]
    store.insert("tally_rows", rows)


def _first_times(store: Store, outcomes: list[Outcome]) -> dict[str, str]:
    """The time is part of a row's key, but an outcome that took no request is timed anew when a crash makes
    its stage repeat it. So each keeps the time with which it was first written."""
    times = {outcome.id: time_text(outcome.at) for outcome in reversed(outcomes)}
    unsteady = [each for each in outcomes if each.fetch is None and each.outcome not in _STEADY_TIME]
    for some in slices(unsteady, 500):
        rows = store.rows(
            "SELECT id, min(at) AS first FROM outcome_keys "
            "WHERE url_key IN {keys:Array(UUID)} "
            "AND lower(hex(MD5(id))) IN {ids:Array(String)} GROUP BY id",
            keys=[url_key(outcome.url) for outcome in some],
            ids=[_digest(outcome.id) for outcome in some],
        )
        known = {row["id"]: row["first"] for row in rows}
        times |= {each.id: known[valid_text(each.id)] for each in some if valid_text(each.id) in known}
    return times


def _digest(text: str) -> str:
    """Of a fixed length, so that no id can make the query too long."""
    return md5(valid_text(text).encode(), usedforsecurity=False).hexdigest()


def _keys(outcome: Outcome, at: str) -> list[Row]:
    urls = {outcome.url, outcome.submitted_url, outcome.final_url, outcome.unstripped_url or outcome.url}
    return [{"url_key": key, "id": outcome.id, "at": at} for key in set(map(url_key, urls))]


def _outcome(outcome: Outcome, at: str) -> Row:
    return fields_of(outcome, "v", "fetch", "copy", "reply", "probe", "retracted", "answer") | {
        "at": at,
        "status": unsigned(outcome.fetch.status, 16) if outcome.fetch else 0,
        "priority": signed(outcome.priority, 32),
        "depth": unsigned(outcome.depth, 32),
    }


def _fetch(outcome: Outcome, fetch: Fetch) -> Row:
    return fields_of(fetch, "at") | {
        "request_id": outcome.request_id,
        "url": outcome.url,
        "host": outcome.host,
        "site": outcome.site,
        "purpose": outcome.purpose,
        "status": unsigned(fetch.status, 16),
        "bytes": unsigned(fetch.bytes, 48),  # leaves room for sums
        "latency_ms": unsigned(fetch.latency_ms, 32),
        "attempt": unsigned(fetch.attempt, 32),
        "fetched_at": time_text(fetch.at),
    }


def _copy(outcome: Outcome, copy: Copy) -> Row:
    return {
        "url_key": url_key(outcome.url),
        "url": outcome.url,
        "site": outcome.site,
        "fetch_id": copy.fetch_id,
        "fetched_at": time_text(copy.at),
        "partition": signed(copy.partition, 32),
        "offset": signed(copy.offset, 64),
    }


def page_row(page: Page) -> Row:
    return fields_of(page, "v", "link_digests", "document") | {
        "rendered_partition": signed(page.document.partition, 32) if page.document else -1,
        "rendered_offset": signed(page.document.offset, 64) if page.document else -1,
        "url_key": url_key(page.url),
        "depth": unsigned(page.depth, 32),
        "fetched_at": time_text(page.fetched_at),
        "extracted_at": time_text(page.extracted_at),
    }


def _marked(row: Row, marks: Marks) -> Row:
    mark = marks.get(row["url_key"])
    return row | mark if mark and mark["gone_at"] > row["fetched_at"] else row


def _fetch_of(page: Page) -> Row:
    """A rendered page took no request of its own, so in the history it takes the place of the plain one."""
    id, at = response_of(page.fetch_id, page.fetched_at, rendered=page.rendered)
    return {"fetch_id": id, "fetched_at": time_text(at)}


def _extraction(page: Page) -> Row:
    return _fetch_of(page) | {"site": page.site}


def _place(url: str) -> Row:
    return {"url": url, "shape": shape_of(url) if url.startswith(("http://", "https://")) else ""}


def _content(page: Page) -> Row:
    return _place(page.url) | {
        "host": page.host,
        "site": page.site,
        **_fetch_of(page),
        "signature": page.signature or _digest(page.title + page.text),
        "title": page.title[:200],
        "canonical_url": page.canonical_url,
        "characters": len(page.text),
        "link_digests": page.link_digests,
        "text": page.text[:_SKETCHED],
    }


def _no_content(outcome: Outcome) -> Row:
    fetch = {"fetch_id": outcome.id, "fetched_at": time_text(outcome.at)}
    return _place(outcome.url) | {"host": outcome.host, "site": outcome.site} | fetch


def _ruled(outcome: Outcome, rule: str) -> Row:
    return {
        "rule": rule,
        "request_id": outcome.request_id,
        "url": outcome.unstripped_url or outcome.url,
        "submitted_url": outcome.submitted_url,
        "priority": signed(outcome.priority, 32),
        "depth": unsigned(outcome.depth, 32),
        "meta": outcome.meta,
        "again": outcome.again,
        "rules_as_of": outcome.rules_as_of,
        "at": time_text(outcome.at),
    }


def _dead(letter: Dead) -> Row:
    return fields_of(letter, "v", "lost") | {
        "at": time_text(letter.at),
        "partition": signed(letter.partition, 32),
        "offset": signed(letter.offset, 64),
        "key": _verbatim(letter.key),
        "value": _verbatim(letter.value),
    }


def _verbatim(data: bytes) -> msgspec.Raw:
    """ClickHouse takes a JSON string's bytes as they stand, UTF-8 or not."""
    return msgspec.Raw(json.dumps(data.decode("latin-1"), ensure_ascii=False).encode("latin-1"))
