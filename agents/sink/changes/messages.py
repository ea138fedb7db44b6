"""The messages for the log's entries."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from ....infra.store import Store
from ....infra.store.feeds import changes_states as states
from ....infra.store.feeds.changes_log import Entry
from ....infra.store.feeds.changes_states import Key, Kind
from ....infra.store.values import time_of
from ....schemas.output.changes import Change, Delete, ItemUpsert, PageUpsert
from ....schemas.output.pages import Page

_NOT_STORED = ("v", "change", "kind", "truncated")
_OF_A_PAGE = [name for name in PageUpsert.__struct_fields__ if name not in _NOT_STORED]
_OF_AN_ITEM = [name for name in ItemUpsert.__struct_fields__ if name not in _NOT_STORED]
_NAMES = (*_NOT_STORED, "url", "site", "key")


def messages_for(
    store: Store, kind: Kind, entries: Sequence[Entry], at_hand: Mapping[Key, Page]
) -> list[Change]:
    """`at_hand` has pages that need not be read back. What is no longer live is left to whoever deleted it."""
    messages: list[Change] = [
        Delete(kind=kind, url=each.url, site=each.site, key=each.key, reason=each.reason)
        for each in entries
        if each.reason
    ]
    keys = {(each.site, each.id) for each in entries if not each.reason}
    for page in (at_hand[key] for key in keys & at_hand.keys()):
        messages.append(PageUpsert(**{name: getattr(page, name) for name in _OF_A_PAGE}))
    for row in states.live_rows(
        store, kind, keys - at_hand.keys(), _OF_A_PAGE if kind == "page" else _OF_AN_ITEM
    ):
        row["fetched_at"] = time_of(row["fetched_at"])
        messages.append(PageUpsert(**row) if kind == "page" else msgspec.convert(row, ItemUpsert))
    return messages


def shortened(change: Change) -> Change | None:
    """With the longest of its values cut by half. None if there is nothing left to cut."""
    if isinstance(change, Delete):
        return None
    values: dict[str, Any] = {
        name: value
        for name, value in asdict(change).items()
        if value and isinstance(value, str | list | dict) and name not in _NAMES
    }
    if not values:
        return None
    name = max(values, key=lambda each: len(msgspec.json.encode(values[each])))
    value = values[name]
    half = (
        dict(list(value.items())[: len(value) // 2]) if isinstance(value, dict) else value[: len(value) // 2]
    )
    return replace(change, truncated=True, **{name: half})
