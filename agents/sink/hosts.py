"""The rows of hosts' states and their robots.txt."""

from ...infra.store import Store
from ...infra.store.engines.statement import time_text
from ...schemas.state.hosts import Hosts, HostState
from ...schemas.urls import host_of, site_of
from .rows import Row, unsigned


def write(store: Store, reports: list[Hosts]) -> None:
    store.insert("host_rows", [_host(state, time_text(each.at)) for each in reports for state in each.states])
    store.insert(
        "robots_rows",
        [
            {"host": host_of(file.origin), "origin": file.origin, "at": time_text(each.at)}
            | {"status": unsigned(file.status, 16), "text": file.text}
            for each in reports
            for file in each.robots
        ],
    )


def _host(state: HostState, at: str) -> Row:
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
