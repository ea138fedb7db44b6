"""What the tables of results say about jobs."""

from collections.abc import Collection

from ....schemas.products import IMAGE
from ....schemas.rendering import RENDERED_MARK
from ..store import Store
from ..values import slices, time_of

_IDS_A_QUERY = 1000
_MOST_NAMES = 100


def jobs_awaiting(store: Store) -> set[str]:
    """The jobs with a request that has ended, but whose response has not been read."""
    rows = store.rows(
        "SELECT DISTINCT job FROM waiting_rows FINAL WHERE NOT (closed OR replayed OR job = '')"
    )
    return {row["job"] for row in rows}


def jobs_with_fetches(store: Store, fetch_ids: Collection[str]) -> set[str]:
    """The jobs that have a final or a waiting row on one of these fetches. The ids lack the rendered mark."""
    jobs: set[str] = set()
    for some in slices(list(fetch_ids), _IDS_A_QUERY):
        ids = [*some, *(id + RENDERED_MARK for id in some)]
        # A wait is closed only after its final row is written, so in this order neither is missed.
        for table in ("waiting_rows", "job_url_rows"):
            sql = f"SELECT DISTINCT job FROM {table} WHERE fetch_id IN {{ids:Array(String)}} AND job != ''"
            jobs.update(row["job"] for row in store.rows(sql, ids=ids))
    return jobs


def fetches_awaiting_pictures(store: Store, fault: str) -> dict[str, str]:
    """The fetches with an item whose picture has that fault, each with the job that made it, which asks for pictures.

    The ids lack the rendered mark. An item whose answer was lost keeps the fault, so only the last day's count.
    """
    awaits = f"judged_at > now() - INTERVAL 1 DAY AND faults['{IMAGE}'] = {{fault:String}}"
    items = store.rows(
        f"SELECT fetch_id, min(fetched_at) AS at FROM product_rows FINAL WHERE {awaits} "
        f"AND (site, key_id) IN (SELECT site, key_id FROM product_rows WHERE {awaits}) GROUP BY fetch_id",
        fault=fault,
    )
    jobs = {row["fetch_id"].removesuffix(RENDERED_MARK): "" for row in items}
    for some in slices(items, _IDS_A_QUERY):
        # A fetch's outcome has its id. A rendered document can be much later than its fetch.
        rows = store.rows(
            "SELECT id, job FROM outcome_rows WHERE at >= {since:DateTime64(6, 'UTC')} - INTERVAL 1 DAY "
            "AND id IN {ids:Array(String)}",
            since=min(time_of(row["at"]) for row in some),
            ids=[row["fetch_id"].removesuffix(RENDERED_MARK) for row in some],
        )
        jobs |= {row["id"]: row["job"] for row in rows}
    return jobs


def ignored_fields(store: Store, job: str | None = None) -> dict[str, int]:
    """How many results came from a line with each unknown field, the most frequent first."""
    of_job = "" if job is None else " AND job = {job:String}"
    rows = store.rows(
        "SELECT arrayJoin(ignored_fields) AS name, uniqExact(request_id) AS lines FROM result_rows "
        f"WHERE notEmpty(ignored_fields){of_job} GROUP BY name ORDER BY lines DESC, name LIMIT {_MOST_NAMES}",
        job=job or "",
    )
    return {row["name"]: row["lines"] for row in rows}
