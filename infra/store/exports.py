"""Tables as files for other programs. ClickHouse writes the format, a block at a time."""

from collections.abc import Generator
from datetime import UTC, datetime

from ...schemas.urls import site_of
from .store import Store

_FORMATS = {"jsonl": "JSONEachRow", "csv": "CSVWithNames", "parquet": "Parquet"}
_TEXTS = (
    "url",
    "submitted_url",
    "host",
    "site",
    "title",
    "text",
    "language",
    "date",
    "author",
    "description",
    "canonical_url",
    "encoding",
    "markdown",
)
_PLAIN = ("depth", "fetched_at", "noindex")
_MAPS = ("meta", "fields")
# Spreadsheets skip leading space, and some take the full-width signs too.
_FORMULA = r"^[\t\r]|^[\s\x{3000}]*[-=+@＝＋－＠]"
_SETTINGS = (
    "max_threads = 1, max_block_size = 1024, output_format_parallel_formatting = 0, "
    "date_time_output_format = 'iso', output_format_json_escape_forward_slashes = 0, "
    "output_format_parquet_row_group_size_bytes = 33554432"
)


def export_pages(
    store: Store, format: str, host: str = "", since: datetime | None = None
) -> Generator[bytes, None, None]:
    """`host` keeps the pages of that host and of those under it, within its site."""
    columns = [*_TEXTS, *_PLAIN, *_MAPS]
    if format == "csv":
        columns = [f"concat(if(match(p.{n}, {{formula:String}}), '\\'', ''), p.{n}) AS {n}" for n in _TEXTS]
        columns += [*_PLAIN, *(f"toJSONString(p.{name}) AS {name}" for name in _MAPS)]
    conditions = ["p.fetched_at >= {since:DateTime64(6, 'UTC')}"]
    if host:
        conditions += ["p.site = {site:String}", "endsWith(concat('.', p.host), {host:String})"]
    return store.stream(
        f"SELECT {', '.join(columns)} FROM pages AS p WHERE {' AND '.join(conditions)} SETTINGS {_SETTINGS}",
        _FORMATS[format],
        formula=_FORMULA,
        since=since or datetime.fromtimestamp(0, UTC),
        site=site_of(host) if host else "",
        host=f".{host}",
    )
