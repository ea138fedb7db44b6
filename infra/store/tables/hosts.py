"""Hosts as the frontier last reported them, with how their requests went over a range of time."""

from datetime import datetime
from typing import Any

from ....schemas.errors import InputError
from ....schemas.state.hosts import Hosts, HostState
from ....schemas.urls import host_of, site_of
from ..engines.statement import time_text
from ..store import Store
from ..values import Row, unsigned

SORTS = (
    "queued",
    "drain_seconds",
    "latency_ms",
    "errors",
    "delay",
    "lane",
    "breaker",
    "yield",
    "requests",
    "host",
)
_POINTS = 120
_RECENT = "fetched_at >= {start:DateTime64(6, 'UTC')}"
_ERROR = "(error != '' OR status >= 400)"


def write(store: Store, reports: list[Hosts]) -> None:
    store.insert("host_rows", [_row(state, time_text(each.at)) for each in reports for state in each.states])
    store.insert(
        "robots_rows",
        [
            {"host": host_of(file.origin), "origin": file.origin, "at": time_text(each.at)}
            | {"status": unsigned(file.status, 16), "text": file.text}
            for each in reports
            for file in each.robots
        ],
    )


def _row(state: HostState, at: str) -> Row:
    return {
        "host": state.host,
        "site": site_of(state.host),
        "at": at,
        "queued": unsigned(state.queued, 48),
        "delay": state.delay,
        "lane": "slow" if state.slow else "fast",
        "breaker": "open" if state.breaker_open else "closed",
        "until": unsigned(int(state.until), 32),
        "reason": state.reason,
    }


def hosts(
    store: Store, start: datetime, *, like: str = "", sort: str = "queued", rising: bool = False, limit: int
) -> list[dict[str, Any]]:
    if sort not in SORTS:
        raise InputError(f"hosts cannot be sorted by {sort!r}: choose from {', '.join(SORTS)}")
    # An open breaker and the slow lane sort after the usual, and so come first when falling.
    order = f"`{sort}` {'ASC' if rising else 'DESC'} NULLS LAST, host"
    return _hosts(store, start, "position(host, {name:String}) > 0", like.strip().lower(), order, limit)


def host(store: Store, start: datetime, name: str) -> dict[str, Any] | None:
    return next(iter(_hosts(store, start, "host = {name:String}", name, "host", 1)), None)


def _hosts(
    store: Store, start: datetime, chosen: str, name: str, order: str, limit: int
) -> list[dict[str, Any]]:
    return store.rows(
        f"""
        SELECT host, site, queued, delay, lane, breaker, until, reason, f.requests AS requests,
            if(requests > 0, round(f.latency), NULL) AS latency_ms, f.bad / nullIf(requests, 0) AS errors,
            least(c.distinct_pages, requests) / nullIf(requests, 0) AS yield,
            queued * (delay + f.latency / 1000) AS drain_seconds
        FROM (SELECT * FROM hosts WHERE {chosen}) AS h
        LEFT JOIN (
            SELECT host, count() AS requests, avg(latency_ms) AS latency, countIf({_ERROR}) AS bad
            FROM fetches WHERE {_RECENT} AND {chosen} GROUP BY host
        ) AS f USING host
        LEFT JOIN (
            SELECT host, uniq(signature) AS distinct_pages FROM content_rows
            WHERE {_RECENT} AND {chosen} AND signature != '' GROUP BY host
        ) AS c USING host
        ORDER BY {order} LIMIT {{limit:UInt32}} SETTINGS join_use_nulls = 0
        """,
        start=start,
        name=name,
        limit=limit,
    )


def history(store: Store, name: str, start: datetime, now: datetime) -> dict[str, list[float | None]]:
    """Requests and errors a minute, and mean latency, from its first request in the range."""
    step = 60 * max(1, int((now - start).total_seconds() / 60 / _POINTS))
    rows = store.rows(
        "SELECT intDiv(toUInt32(fetched_at), {step:UInt32}) * {step:UInt32} AS at, count() AS requests, "
        f"countIf({_ERROR}) AS errors, round(avg(latency_ms)) AS latency "
        f"FROM fetches WHERE {_RECENT} AND host = {{name:String}} GROUP BY at",
        step=step,
        start=start,
        name=name,
    )
    found = {row["at"]: row for row in rows}
    times = range(min(found, default=int(now.timestamp())), int(now.timestamp()) + 1, step)
    return {
        "at": list(times),
        **{
            key: [found[at][key] * 60 / step if at in found else 0 for at in times]
            for key in ("requests", "errors")
        },
        "latency_ms": [found[at]["latency"] if at in found else None for at in times],
    }


def latest_fetches(store: Store, name: str, start: datetime, limit: int) -> list[dict[str, Any]]:
    return store.rows(
        "SELECT fetched_at, url, status, error, latency_ms, bytes FROM fetches "
        f"WHERE {_RECENT} AND host = {{name:String}} ORDER BY fetched_at DESC LIMIT {{limit:UInt32}}",
        start=start,
        name=name,
        limit=limit,
    )


def robots(store: Store, name: str) -> list[dict[str, Any]]:
    sql = "SELECT origin, at, status, text FROM robots_rows FINAL WHERE host = {name:String} ORDER BY origin"
    return store.rows(f"{sql} LIMIT 10", name=name)
