"""What tells one database from another: the marks that sinks have left in it, and the rows that it holds."""

import uuid

from ..engines.statement import valid_text
from ..store import Store

_RESULTS = (
    "outcome_rows",
    "minute_rows",
    "page_rows",
    "product_rows",
    "parser_rows",
    "host_rows",
    "dead_rows",
)


def add_mark(store: Store) -> str:
    mark = uuid.uuid4().hex
    store.insert("identity_rows", [{"mark": mark}])
    return mark


def has_mark(store: Store, mark: str) -> bool:
    return bool(store.rows("SELECT 1 FROM identity_rows WHERE mark = {mark:String} LIMIT 1", mark=mark))


def has_results(store: Store) -> bool:
    return any(store.rows(f"SELECT 1 FROM {table} LIMIT 1") for table in _RESULTS)


def count_outcomes(store: Store, ids: set[str]) -> int:
    """How many of these it holds."""
    [row] = store.rows(
        "SELECT uniqExact(id) AS found FROM outcome_rows WHERE id IN {ids:Array(String)}",
        ids=[valid_text(id) for id in ids],
    )
    return int(row["found"])
