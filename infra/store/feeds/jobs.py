"""What is stored of each job, counted."""

from collections.abc import Set
from datetime import UTC, datetime

from msgspec import Struct

from ..store import Store
from ..values import time_of
from .results import ignored_fields

_RECENT = 120  # seconds over which a job's rate is taken
_SHORTEST = 5  # the sink stores several seconds' rows at once, so a rate over less would be far too high


class Counts(Struct, kw_only=True):
    results: int = 0
    pages: int = 0
    unread: int = 0
    failed: int = 0
    disallowed: int = 0
    dropped: int = 0
    ignored_fields: dict[str, int] = {}
    per_minute: float = 0
    first_at: datetime | None = None
    last_at: datetime | None = None


def exists(store: Store, job: str) -> bool:
    return any(
        store.rows(f"SELECT 1 FROM {table} WHERE job = {{job:String}} LIMIT 1", job=job)
        for table in ("job_urls", "results")
    )


def counts(store: Store, names: Set[str]) -> dict[str, Counts]:
    """Of those jobs, or of all."""
    chosen = "job IN {names:Array(String)}" if names else "job != ''"
    found: dict[str, Counts] = {}
    for row in store.rows(
        f"""
        SELECT job, countIf(result = 'page') AS pages, countIf(result = 'unread') AS unread,
            countIf(result = 'failed') AS failed, countIf(result = 'disallowed') AS disallowed,
            countIf(result = 'dropped') AS dropped, min(stored_at) AS first_at, max(stored_at) AS last_at,
            countIf(stored_at > now() - {_RECENT}) AS recent
        FROM job_urls WHERE {chosen} GROUP BY job
        """,
        names=sorted(names),
    ):
        job, recent = row.pop("job"), row.pop("recent")
        first, last = time_of(row.pop("first_at")), time_of(row.pop("last_at"))
        seconds = min(_RECENT, _SHORTEST + max(0, (datetime.now(UTC) - first).total_seconds()))
        found[job] = Counts(**row, first_at=first, last_at=last, per_minute=round(60 * recent / seconds, 1))
    for row in store.rows(
        "SELECT job, count() AS results, countIf(notEmpty(ignored_fields)) AS odd "
        f"FROM results WHERE {chosen} GROUP BY job",
        names=sorted(names),
    ):
        job = found.setdefault(row["job"], Counts())
        job.results = row["results"]
        job.ignored_fields = ignored_fields(store, row["job"]) if row["odd"] else {}
    return found
