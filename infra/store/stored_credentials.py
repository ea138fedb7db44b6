"""Migration 0011: takes `user:password@` out of the rows that format 1 stored. It can be repeated at any point.

In each table, a clean copy of every such row is inserted, under the key of its clean URL, and then the row is
deleted. The keys are hashes that SQL cannot compute, so they are first put into a table of their own.
"""

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from .engines.statement import key_id, url_key

if TYPE_CHECKING:
    from .store import Store

_KEYS = "credential_keys"
_IN_URL = r"(?i)^(\\s*(?:url:)?https?:[/\\\\]*)[^/\\\\?#]*@"
_IN_TEXT = r"""(?i)(https?://)[^/\\\\?#\\s"<>]*@"""
_IN_LINK = r"(?i)(\\]\\(<?https?://)[^/\\\\?#\\s]*@"  # a manual may show credentials in its text
_IN_KAFKA_KEY = r"^()[^/:@]+:[^/]*@"
_OF_AN_OUTCOME = ("url", "submitted_url", "final_url", "unstripped_url")


class _Table(NamedTuple):
    name: str
    urls: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()  # of URLs
    maps: tuple[str, ...] = ()  # whose values may hold URLs
    texts: tuple[tuple[str, str], ...] = ()  # with the pattern to remove from each
    keyed_by: str = ""  # the column that `url_key` is a hash of
    has_key_id: bool = False

    def cleaned(self) -> dict[str, str]:
        """By column, the expression for its value without credentials."""
        return (
            {name: _clean(name, _IN_URL) for name in self.urls}
            | {name: _clean(name, pattern) for name, pattern in self.texts}
            | {name: f"arrayMap(x -> {_clean('x', _IN_URL)}, {name})" for name in self.lists}
            | {name: f"mapApply((k, x) -> (k, {_clean('x', _IN_URL)}), {name})" for name in self.maps}
        )

    def is_dirty(self) -> str:
        return " OR ".join(f"{name} != {clean}" for name, clean in self.cleaned().items())


_AGAIN = ("again", _IN_TEXT)
_PAGES = _Table(
    "page_rows", ("url", "submitted_url", "canonical_url"), texts=(("markdown", _IN_LINK),), keyed_by="url"
)
_OUTCOMES = _Table("outcome_rows", _OF_AN_OUTCOME, texts=(("detail", _IN_TEXT), _AGAIN))
_TABLES = (
    _PAGES,
    _OUTCOMES,
    _Table("fetch_rows", ("url",)),
    _Table("rule_rows", ("url", "submitted_url"), texts=(_AGAIN,)),
    _Table("content_rows", ("url", "canonical_url")),
    _Table("copy_rows", ("url",), keyed_by="url"),
    _Table("link_rows", ("source",), ("targets",), keyed_by="source"),
    _Table("dead_rows", texts=(("reason", _IN_TEXT), ("value", _IN_TEXT), ("key", _IN_KAFKA_KEY))),
    _Table("candidate_rows", ("url", "key"), ("images",), ("fields", "shown"), keyed_by="url"),
    _Table(
        "product_rows", ("url", "key", "image"), ("images",), ("fields",), keyed_by="url", has_key_id=True
    ),
    _Table("answer_rows", texts=(("item", _IN_TEXT),), has_key_id=True),
    _Table("price_rows", ("key",)),
    _Table("correction_rows", ("key", "value")),
)


def remove_stored_credentials(store: "Store") -> None:
    dirty = [
        each for each in _TABLES if store.rows(f"SELECT 1 FROM {each.name} WHERE {each.is_dirty()} LIMIT 1")
    ]
    if dirty:
        store.execute(
            f"CREATE TABLE IF NOT EXISTS {_KEYS} (clean String, new_url_key UUID, new_key_id UUID) "
            "ENGINE = ReplacingMergeTree ORDER BY clean"
        )
    for table in dirty:
        _compute_keys(store, table)
        if table is _PAGES:
            _move_search_entries(store)
        if table is _OUTCOMES:
            _add_outcome_keys(store)
        _replace_rows(store, table)
    store.execute(f"DROP TABLE IF EXISTS {_KEYS}")


def _clean(column: str, pattern: str) -> str:
    return rf"replaceRegexpAll({column}, '{pattern}', '\\1')"


def _item_key(table: _Table) -> str:
    return _clean("key" if "key" in table.urls else "JSONExtractString(item, 'key')", _IN_URL)


def _compute_keys(store: "Store", table: _Table) -> None:
    urls = _OF_AN_OUTCOME if table is _OUTCOMES else [table.keyed_by] * bool(table.keyed_by)
    texts = [*(_clean(name, _IN_URL) for name in urls), *[_item_key(table)] * table.has_key_id]
    if not texts:
        return
    query = f"SELECT DISTINCT arrayJoin([{', '.join(texts)}]) FROM {table.name} WHERE {table.is_dirty()}"
    result = b"".join(store.stream(query, "JSONCompactEachRow"))
    found = (msgspec.json.decode(line)[0] for line in result.splitlines())
    while some := list(islice(found, 50_000)):
        rows = [{"clean": text, "new_url_key": url_key(text), "new_key_id": key_id(text)} for text in some]
        store.insert(_KEYS, rows)


def _join(column: str, clean: str) -> str:
    return f"JOIN (SELECT clean AS of_{column}, {column} FROM {_KEYS} FINAL) AS {column}s ON {clean} = of_{column}"


def _replace_rows(store: "Store", table: _Table) -> None:
    values, joins = table.cleaned(), []
    if table.keyed_by:
        values["url_key"] = "new_url_key"
        joins.append(_join("new_url_key", _clean(table.keyed_by, _IN_URL)))
    if table.has_key_id:
        values["key_id"] = "new_key_id"
        joins.append(_join("new_key_id", _item_key(table)))
    if table.name == "dead_rows":  # so that a resend reads the message whole from its topic
        values["truncated"] = f"truncated OR value != {values['value']}"
    columns = [
        row["name"]
        for row in store.rows(
            "SELECT name FROM system.columns WHERE database = currentDatabase() AND table = {table:String} "
            "AND default_kind IN ('', 'DEFAULT') ORDER BY position",
            table=table.name,
        )
    ]
    store.execute(
        f"INSERT INTO {table.name} ({', '.join(columns)}) "
        f"SELECT {', '.join(values.get(name, name) for name in columns)} "
        f"FROM (SELECT * FROM {table.name} FINAL WHERE {table.is_dirty()}) AS dirty {' '.join(joins)} "
        "SETTINGS max_partitions_per_insert_block = 0"
    )
    _delete(store, table.name, table.is_dirty())


def _move_search_entries(store: "Store") -> None:
    clean = _clean("url", _IN_URL)
    moved = f"SELECT DISTINCT url_key AS old_key, url FROM `{store.name}`.page_rows WHERE url != {clean}"
    moves = f"SELECT old_key, new_url_key FROM ({moved}) AS moved {_join('new_url_key', clean)}"
    for table in ("search_rows", "search_versions"):
        store.execute(
            f"INSERT INTO {table} SELECT old.* REPLACE (new_url_key AS url_key) "
            f"FROM {table} AS old JOIN ({moves}) AS moves ON old.url_key = old_key "
            f"WHERE (new_url_key, old.version) NOT IN (SELECT url_key, version FROM {table})"
        )
        _delete(store, table, f"url_key IN (SELECT old_key FROM ({moved}))")


def _add_outcome_keys(store: "Store") -> None:
    urls = ", ".join(_clean(name, _IN_URL) for name in _OF_AN_OUTCOME)
    store.execute(
        "INSERT INTO outcome_keys SELECT DISTINCT new_url_key, id, at "
        f"FROM (SELECT id, at, arrayJoin([{urls}]) AS text FROM outcome_rows WHERE {_OUTCOMES.is_dirty()}) AS dirty "
        f"{_join('new_url_key', 'text')} WHERE text != '' SETTINGS max_partitions_per_insert_block = 0"
    )


def _delete(store: "Store", table: str, condition: str) -> None:
    store.execute(f"ALTER TABLE {table} DELETE WHERE {condition} SETTINGS mutations_sync = 2")
