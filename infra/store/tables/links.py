"""Questions to the link graph."""

from typing import Any

from ..store import Store

_MOST = 5


def linking_to(store: Store, urls: list[str]) -> list[dict[str, Any]]:
    """A few of the links to these URLs, those that were followed first."""
    return store.rows(
        "SELECT source, verdicts[at] AS verdict, traps[at] AS trap FROM ("
        "SELECT source, verdicts, traps, arrayFirstIndex(t -> has({urls:Array(String)}, t), targets) AS at "
        "FROM link_rows FINAL WHERE hasAny(targets, {urls:Array(String)}) LIMIT 1000"
        ") ORDER BY verdict != 'followed', source LIMIT {most:UInt32}",
        urls=urls,
        most=_MOST,
    )
