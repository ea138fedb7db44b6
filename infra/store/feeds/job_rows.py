"""A job's pages and results, row by row, for a program that follows the job."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from ..store import Store
from ..values import Row

_ISO = "SETTINGS date_time_output_format = 'iso', output_format_json_quote_64bit_integers = 0"


def page_keys(store: Store, job: str, since: datetime) -> Iterator[Row]:
    """The `site`, `url_key` and `stored_at` of the job's URLs that gave a page, the first stored first."""
    return store.stream_rows(
        "SELECT site, url_key, stored_at FROM job_urls WHERE job = {job:String} AND result = 'page' "
        f"AND stored_at >= {{since:DateTime64(6, 'UTC')}} ORDER BY stored_at {_ISO}",
        job=job,
        since=since,
    )


def pages_at(store: Store, keys: Sequence[Row], columns: Sequence[str]) -> list[Row]:
    """A page that has been erased, withdrawn or found gone since is left out. Each row has its `url_key` too."""
    return store.rows(
        f"SELECT url_key, {', '.join(columns)} FROM page_rows FINAL "
        "WHERE site IN {sites:Array(String)} AND url_key IN {keys:Array(UUID)} AND NOT withdrawn "
        "AND gone_reason = '' ORDER BY fetched_at SETTINGS date_time_output_format = 'iso'",
        sites=list({key["site"] for key in keys}),
        keys=[key["url_key"] for key in keys],
    )


def results_of(store: Store, job: str) -> Iterator[Row]:
    return store.stream_rows(f"SELECT * FROM results WHERE job = {{job:String}} ORDER BY at {_ISO}", job=job)
