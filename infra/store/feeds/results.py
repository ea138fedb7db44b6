"""What the tables of results say about jobs."""

from collections.abc import Collection

from ....schemas.rendering import RENDERED_MARK
from ..store import Store
from ..values import slices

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


def ignored_fields(store: Store, job: str | None = None) -> dict[str, int]:
    """How many results came from a line with each unknown field, the most frequent first."""
    of_job = "" if job is None else " AND job = {job:String}"
    rows = store.rows(
        "SELECT arrayJoin(ignored_fields) AS name, uniqExact(request_id) AS lines FROM result_rows "
        f"WHERE notEmpty(ignored_fields){of_job} GROUP BY name ORDER BY lines DESC, name LIMIT {_MOST_NAMES}",
        job=job or "",
    )
    return {row["name"]: row["lines"] for row in rows}
