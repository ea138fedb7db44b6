"""The requests that rules dropped or changed, and that are yet to be submitted again.

Each function takes the times of releases, by rule. A request is due if its rule acted before that time.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from ..store import Parameter, Store
from ..values import slices

_ROWS_AT_ONCE = 20_000
_DUE = (
    "FROM rule_rows FINAL WHERE rule IN {rules:Array(String)} AND NOT restored "
    "AND rules_as_of < toFloat64(arrayElement({times:Array(String)}, indexOf({rules:Array(String)}, rule)))"
)


def count_due(store: Store, releases: Mapping[str, float]) -> int:
    return sum(int(store.rows(f"SELECT count() AS n {_DUE}", **part)[0]["n"]) for part in _parts(releases))


def some_due(store: Store, releases: Mapping[str, float]) -> list[dict[str, Any]]:
    """Empty only if none is left."""
    for part in _parts(releases):
        if rows := store.rows(f"SELECT * {_DUE} LIMIT {_ROWS_AT_ONCE}", **part):
            return rows
    return []


def mark_restored(store: Store, rows: list[dict[str, Any]]) -> None:
    """Call it only once the rows are delivered, so that an interruption loses none."""
    store.insert("rule_rows", [row | {"restored": 1} for row in rows])


def _parts(releases: Mapping[str, float]) -> Iterator[dict[str, Parameter]]:
    for some in slices(list(releases), 1000):
        yield {"rules": list(some), "times": [repr(releases[id]) for id in some]}
