"""Removes an erasure's rows from the database. Every step is safe to repeat, to interrupt, and to run twice at once.

It uses ALTER TABLE, which writes each part again without the rows. DELETE FROM would only hide them.
"""

import time
from collections.abc import Iterator

import msgspec

from ...schemas.output.results import UrlResult
from ...schemas.policy.erasures import Erasure, Erasures
from .engines.statement import time_text
from .errors import Refusal
from .feeds.changes import record_erasure
from .store import Store
from .tables import rollups
from .tables.catalog import TABLES
from .tables.erased_rows import NEVER, Coverage
from .values import time_of

_POLL = 0.1
_CLEANUP_PAUSE, _CLEANUP_TIMEOUT = 4.0, 60.0
_MINUTES_AT_ONCE = 10_000
_LINK_COLUMNS = ("targets", "texts", "kinds", "verdicts", "traps")


def stored_erasures(store: Store, *, unsettled: bool = False) -> Erasures:
    rows = store.rows("SELECT * FROM erasure_rows FINAL" + " WHERE NOT settled" * unsettled)
    return Erasures(msgspec.convert(row | {"at": time_of(row["at"])}, Erasure) for row in rows)


def store_erasure(store: Store, erasure: Erasure, *, settled: bool = False) -> None:
    row = {"id": erasure.id, "extent": erasure.extent, "name": erasure.name, "at": time_text(erasure.at)}
    store.insert("erasure_rows", [row | {"settled": settled}])


def count_rows(store: Store, coverage: Coverage) -> dict[str, int]:
    """By kind, without the kinds that have none."""
    counts = {}
    for table in TABLES:
        if table.erased.label:
            source = f"{table.name} FINAL" if table.name != "search_rows" else table.name
            where = f"{coverage.direct(table)} OR {coverage.indirect(table)}"
            [row] = store.rows(f"SELECT {table.erased.counted_by} AS n FROM {source} WHERE {where}")
            counts[table.erased.label] = row["n"]
    [row] = store.rows(
        f"SELECT sum(arrayCount(t -> {coverage.of_url('t')}, targets)) AS n FROM link_rows FINAL "
        f"WHERE NOT {coverage.of_table('link_rows')}"
    )
    counts["links to it"] = row["n"]
    return {label: count for label, count in counts.items() if count}


def redirect_targets(store: Store, coverage: Coverage) -> list[str]:
    """A few of the URLs that erased ones redirect to, and that are not erased themselves."""
    rows = store.rows(
        f"SELECT DISTINCT final_url FROM outcome_rows WHERE outcome = 'redirected' AND purpose = 'page' "
        f"AND final_url != '' AND {coverage.of_url('url')} AND NOT {coverage.of_url('final_url')} "
        "ORDER BY final_url LIMIT 5"
    )
    return [row["final_url"] for row in rows]


def other_hosts(store: Store, site: str, host: str) -> list[str]:
    """A few of the site's other hosts that have pages."""
    rows = store.rows(
        "SELECT DISTINCT host FROM page_rows WHERE site = {site:String} AND host != {host:String} "
        "ORDER BY host LIMIT 5",
        site=site,
        host=host,
    )
    return [row["host"] for row in rows]


def waiting_results(store: Store, coverage: Coverage) -> list[UrlResult]:
    """Those of submitted URLs that are erased, and that still wait for their response to be read."""
    query = (
        "SELECT JSONExtractRaw(ending, 'result') AS result FROM waiting_rows FINAL WHERE NOT (closed OR replayed) "
        f"AND JSONExtractBool(ending, 'is_submitted') AND {coverage.of_table('waiting_rows')}"
    )
    return [msgspec.json.decode(row["result"], type=UrlResult) for row in store.stream_rows(query)]


def corrected_items(store: Store, coverage: Coverage) -> set[tuple[str, str]]:
    """The site and key of each erased item that has a correction."""
    rows = store.rows(
        f"SELECT site, key FROM product_rows FINAL WHERE {coverage.of_table('product_rows')} "
        "AND (site, key) IN (SELECT site, key FROM correction_rows)"
    )
    return {(row["site"], row["key"]) for row in rows}


def picture_urls(store: Store, coverage: Coverage) -> list[str]:
    query = f"SELECT DISTINCT url FROM outcome_rows WHERE purpose = 'image' AND {coverage.of_url('url')}"
    return [row["url"] for row in store.stream_rows(query)]


def purge(store: Store, coverage: Coverage) -> Iterator[float]:
    """Yields the seconds to pause for, whenever it waits for ClickHouse."""
    record_erasure(store, pages=coverage.of_table("page_rows"), items=coverage.of_table("product_rows"))
    _keep_counters(store)
    for rows_of in (coverage.indirect, coverage.direct):
        yield from _alter(store, [(table.name, "DELETE", rows_of(table)) for table in TABLES])
    link = coverage.of_url("t")
    kept_links = ", ".join(
        f"{column} = arrayFilter((each, t) -> NOT {link}, {column}, targets)" for column in _LINK_COLUMNS
    )
    mentions = [
        ("link_rows", f"UPDATE {kept_links}", f"arrayExists(t -> {link}, targets)"),
        ("page_rows", "UPDATE submitted_url = url", coverage.of_url("submitted_url")),
    ]
    yield from _alter(store, mentions)


def purge_now(store: Store, erasure: Erasure) -> None:
    for pause in purge(store, Coverage(store, erasure)):
        time.sleep(pause)


def remove_old_parts(store: Store) -> bool:
    """Waits until the files that ALTER TABLE has replaced are off the disk. False if a long query still reads some."""

    def old_parts() -> set[tuple[str, str]]:
        rows = store.rows(
            "SELECT table, name FROM system.parts WHERE database = currentDatabase() AND NOT active "
            "AND table IN {tables:Array(String)}",
            tables=[table.name for table in TABLES],
        )
        return {(row["table"], row["name"]) for row in rows}

    left, deadline = old_parts(), time.monotonic() + _CLEANUP_TIMEOUT
    while left and time.monotonic() < deadline:
        time.sleep(_CLEANUP_PAUSE)
        for table in {table for table, _ in left}:
            # There is no such partition, but the attempt removes the parts that are past `old_parts_lifetime`.
            # ClickHouse's own cleanup can take minutes to come, and an embedded one may have been closed by then.
            store.execute(f"ALTER TABLE {table} DROP PARTITION ID 'none'")
        left &= old_parts()
    return not left


def _keep_counters(store: Store) -> None:
    """Each minute's counters are computed from rows that are about to go, so they are copied first."""
    while rollups.refresh(store, _MINUTES_AT_ONCE) > _MINUTES_AT_ONCE:
        pass
    store.execute("INSERT INTO minute_rows SELECT * FROM counted_minutes")


def _alter(store: Store, changes: list[tuple[str, str, str]]) -> Iterator[float]:
    """Each change is a table, an action and a condition. It ends when ClickHouse has finished them all."""
    altered = []
    for table, action, condition in changes:
        if condition != NEVER and store.rows(f"SELECT 1 FROM {table} WHERE {condition} LIMIT 1"):
            store.execute(f"ALTER TABLE {table} {action} WHERE {condition}")
            altered.append(table)
    while altered and (
        rows := store.rows(
            "SELECT latest_fail_reason AS fault FROM system.mutations WHERE database = currentDatabase() "
            "AND table IN {tables:Array(String)} AND NOT is_done ORDER BY fault DESC",
            tables=altered,
        )
    ):
        if rows[0]["fault"]:
            raise Refusal(rows[0]["fault"]).as_failure()
        yield _POLL
