"""Finds what has changed, after rows have been written, and records it for the change feed.

1. Compare each stored row with what the feed last announced. The row before is no guide: after a crash, a
   redelivered page is stored already.
2. Log the differences, for cursors. The sink also publishes them.
3. Note them as announced. A crash before this repeats them.
4. Look again, and repeat for those that another writer has changed meanwhile. So the last word on a key is right.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from ....schemas.output.pages import Page
from ..store import Store
from ..tables import retention
from ..tables.catalog import HISTORY, PAGES
from ..values import slices
from . import changes_log as log
from . import changes_states as states
from .changes_log import Entry
from .changes_states import KEYS, KINDS, Key, Kind, State

ERASED, EXPIRED, RESPELT = "erased", "expired", "respelt"

_AT_ONCE = 5000
_NOTHING = State()


class Reading(NamedTuple):
    """A version that was written. If another has replaced it, an export may have seen it all the same."""

    version: int
    page: Page | None = None
    differs: bool = False  # for an item: a later reading in its batch is not the same


class Comparison:
    """Call `log_differences` and `announce` in turn, until the first gives none. Either can be retried."""

    def __init__(self, kind: Kind, keys: Iterable[Key] = (), *, if_missing: str = EXPIRED) -> None:
        self.kind = kind
        self.readings: dict[Key, list[Reading]] = defaultdict(list, {key: [] for key in keys})
        self.found: dict[Key, State] = {}
        self._if_missing = if_missing
        self._told: dict[Key, State] = {}

    def log_differences(self, store: Store, *, from_sink: bool) -> list[Entry]:
        if self._told and self.kind == "page":  # A page's version shows any change, and is cheap to read.
            versions = states.page_versions(store, self._told)
            self.readings = {key: [] for key, told in self._told.items() if versions.get(key) != told.version}
        now = self._read(store)
        self.found, entries = {}, []
        for key, readings in self.readings.items():
            before = now.announced.get(key, _NOTHING)
            state = now.stored.get(key) or State(version=before.version, reason=self._if_missing)
            held = [before, *_passed_over(readings, before, state)]
            held += [self._told[key]] if key in self._told else []
            if any(each.digest != state.digest for each in held):
                self.found[key] = state
                entries += entries_for(key, state, [each for each in held if each.digest])
        log.append(store, self.kind, entries, from_sink=from_sink)
        return entries

    def pages_found(self) -> dict[Key, Page]:
        """Those of the differences whose stored version is one that was just written."""
        return {
            key: each.page
            for key, state in self.found.items()
            for each in self.readings[key]
            if each.page and each.version == state.version and each.page.url == state.url
        }

    def announce(self, store: Store) -> None:
        states.announce(store, self.kind, self.found)
        self._told, self.readings = self.found, {key: [] for key in self.found}

    def _read(self, store: Store) -> states.States:
        """First marks the pages that a later response has shown to be gone, whichever of the two came first."""
        now = states.read(store, self.kind, self.readings)
        marks = {
            key: mark
            for key, mark in now.gone.items()
            if (page := now.stored.get(key))
            and page.reason not in ("withdrawn", ERASED)
            and mark.version > page.version
            and mark.gone_at > page.gone_at
        }
        if marks:
            states.mark_gone(store, marks)
            now.stored.update(states.read(store, self.kind, marks).stored)
        return now


def entries_for(key: Key, state: State, held: Iterable[State]) -> list[Entry]:
    """What turns an index that holds any of these into one that holds `state`."""
    deleted = {
        each.name: each for each in held if each.name and not (state.digest and each.name == state.name)
    }
    entries = [Entry(*key, each.url, each.key, state.reason or RESPELT) for each in deleted.values()]
    if state.digest or (state.name and not entries):
        entries.append(Entry(*key, state.url, state.key, state.reason))
    return entries


def _passed_over(readings: list[Reading], before: State, now: State) -> Iterable[State]:
    for each in readings:
        if not before.version < each.version < now.version:
            continue
        if each.page and not each.page.noindex:
            yield State(each.page.url, digest=states.page_digest(each.page))
        else:
            yield State(digest=each.differs)


def record(store: Store, *comparisons: Comparison) -> None:
    """For any writer but the sink's handler. A running sink publishes it, or else the next to start."""
    for each in comparisons:
        while each.log_differences(store, from_sink=False):
            each.announce(store)


def up_to_date(store: Store, kind: Kind, entries: list[Entry]) -> dict[Entry, int]:
    """What has to be said now of the pages or items that these entries name, each with its digest."""
    named: dict[Key, list[Entry]] = defaultdict(list)
    for each in entries:
        named[each.site, each.id].append(each)
    now = states.read(store, kind, named)
    found: dict[Entry, int] = {}
    for key, earlier in named.items():
        state = now.stored.get(key) or State(reason=earlier[-1].reason or ERASED)
        held = [State(each.url, each.key) for each in earlier]
        found |= dict.fromkeys(entries_for(key, state, held), state.digest)
    return found


def record_erasure(store: Store, *, pages: str, items: str) -> None:
    """Records a delete for the rows of `page_rows` and `product_rows` that meet these SQL conditions.

    Call it before they are removed. It hides them first, so that no export can take them for live. Safe to repeat.
    """
    queries: dict[Kind, str] = {
        "page": f"SELECT site, url_key AS id FROM page_rows FINAL WHERE {pages}",
        "item": f"SELECT site, key_id AS id FROM product_rows FINAL WHERE {items}",
    }
    for kind, query in queries.items():
        keys = [(row["site"], row["id"]) for row in store.stream_rows(query)]
        for some in slices(keys, _AT_ONCE):
            _hide(store, kind, some)
            record(store, Comparison(kind, some, if_missing=ERASED))


def _hide(store: Store, kind: Kind, keys: Sequence[Key]) -> None:
    if kind == "page":
        query = (
            "SELECT site, url, url_key, host, fetched_at, extracted_at, revision FROM page_rows FINAL "
            f"WHERE (site, url_key) IN {KEYS}"
        )
        # Two revisions on, it also outranks a copy that a sink is marking as gone meanwhile.
        hidden = {"withdrawn": True, "gone_reason": ERASED}
        rows = states.by_keys(store, query, keys)
        store.insert("page_rows", [row | hidden | {"revision": row["revision"] + 2} for row in rows])
    else:
        query = (
            "SELECT site, key_id, url, url_key, key, fetched_at, revision FROM product_rows FINAL "
            f"WHERE (site, key_id) IN {KEYS}"
        )
        rows = states.by_keys(store, query, keys)
        store.insert(
            "product_rows", [row | {"state": ERASED, "revision": row["revision"] + 1} for row in rows]
        )


def expire(store: Store, now: datetime) -> None:
    cutoffs = {
        name: now - timedelta(seconds=seconds)
        for name, seconds in retention.in_force(store).items()
        if 0 < seconds < now.timestamp()
    }
    if HISTORY in cutoffs:
        log.expire(store, cutoffs[HISTORY])
    if PAGES in cutoffs:
        _record_expired(store, cutoffs[PAGES])


def _record_expired(store: Store, cutoff: datetime) -> None:
    """Records a delete for each page and item that retention has removed."""
    for kind in KINDS:
        last = ("", "00000000-0000-0000-0000-000000000000")
        while rows := store.rows(
            "SELECT site, id FROM announced_rows FINAL WHERE kind = {kind:String} AND digest != 0 "
            "AND version < {version:UInt128} AND (site > {site:String} OR site = {site:String} AND id > {id:UUID}) "
            f"ORDER BY site, id LIMIT {_AT_ONCE}",
            kind=kind,
            version=states.version_of(cutoff),
            site=last[0],
            id=last[1],
        ):
            keys = [(row["site"], row["id"]) for row in rows]
            record(store, Comparison(kind, keys))
            last = keys[-1]
