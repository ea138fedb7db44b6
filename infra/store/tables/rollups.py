"""Each minute's figures, counted once, so that a chart of any range reads a row a minute.

They are a cache of the exact tables. The sink touches a minute after it has written rows of it, and whoever
refreshes counts the touched minutes again, whole. So redelivered and late rows count exactly once.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from ..engines.statement import time_text
from ..reports.totals import COUNTERS
from ..store import Store
from ..values import time_of

_MINUTE = timedelta(minutes=1)
_NEAR = 10 * _MINUTE  # minutes this close are counted in one query
_SPAN = "{0} >= {{start:DateTime64(6, 'UTC')}} AND {0} < {{end:DateTime64(6, 'UTC')}}"
_DIGITS = "greatest(0, length(toString(latency_ms)) - 2)"
_CELL = f"90 * {_DIGITS} + intDiv(latency_ms, intExp10({_DIGITS}))"
_STALE = (
    "FROM (SELECT minute, max(touch) AS latest FROM touch_rows GROUP BY minute) AS t "
    "LEFT JOIN (SELECT minute, max(touch) AS counted FROM rollup_rows GROUP BY minute) AS r USING minute "
    "WHERE latest > ifNull(counted, 0)"
)


def touch(store: Store, times: Iterable[datetime]) -> None:
    minutes = {time_text(at)[:16] for at in set(times)}
    store.insert("touch_rows (minute)", [{"minute": f"{minute}:00"} for minute in minutes])


def refresh(store: Store, most: int) -> int:
    """Counts up to `most` touched minutes, the newest first, and gives how many are left."""
    stale = store.rows(
        f"SELECT minute, latest, count() OVER () AS total {_STALE} ORDER BY minute DESC LIMIT {{most:UInt32}}",
        most=most,
    )
    runs: list[list[dict[str, Any]]] = []
    for row in stale:
        row["at"] = time_of(row["minute"])
        if not runs or runs[-1][-1]["at"] - row["at"] > _NEAR:
            runs.append([])
        runs[-1].append(row)
    store.insert("rollup_rows", [counted for run in runs for counted in _count(store, run)])
    return stale[0]["total"] - len(stale) if stale else 0


def _count(store: Store, run: list[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    span = {"start": run[-1]["at"], "end": run[0]["at"] + _MINUTE}
    rows = {each["minute"]: {"minute": each["minute"], "touch": each["latest"]} for each in run}
    for row in store.rows(f"SELECT * FROM stats_per_minute WHERE {_SPAN.format('minute')}", **span):
        rows.get(row["minute"], {}).update({name: row[name] for name in COUNTERS})
    for row in store.rows(
        "SELECT toStartOfMinute(fetched_at) AS minute, sumMap([status], [1]) AS both, both.1 AS statuses, "
        f"both.2 AS status_counts, sumMapIf([toUInt16({_CELL})], [1], status != 0) AS cells "
        f"FROM fetches WHERE {_SPAN.format('fetched_at')} GROUP BY minute",
        **span,
    ):
        cells = dict(zip(*row["cells"], strict=True))
        latencies = [cells.get(cell, 0) for cell in range(max(cells, default=-1) + 1)]
        rows.get(row["minute"], {}).update(
            statuses=row["statuses"], status_counts=row["status_counts"], latencies=latencies
        )
    return rows.values()


def latency_of(cell: int) -> int:
    """The least number of milliseconds that falls in a cell."""
    digits = max(0, (cell - 10) // 90)
    return int((cell - 90 * digits) * 10**digits)
