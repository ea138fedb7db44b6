"""Tables as files for other programs. ClickHouse writes the format, a block at a time."""

from collections.abc import Generator
from datetime import UTC, datetime

from ....schemas.urls import site_of
from ..store import Parameter, Store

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
    "page_type",
)
_PLAIN = ("depth", "fetched_at", "noindex", "rendered")
_MAPS = ("meta", "fields")
_OF_ITEMS = (
    (
        "url",
        "site",
        "key",
        "sku",
        "name",
        "brand",
        "currency",
        "availability",
        "category",
        "image",
        "description",
    ),
    ("price", "list_price", "category_confidence", "image_alone", "gone", "fetched_at"),
    ("images", "breadcrumbs", "fields", "stale", "corrected", "meta"),
)
# Spreadsheets skip leading space, and some take the full-width signs too.
_FORMULA = r"^[\t\r]|^[\s\x{3000}]*[-=+@＝＋－＠]"
_SETTINGS = (
    "max_threads = 1, max_block_size = 1024, output_format_parallel_formatting = 0, "
    "date_time_output_format = 'iso', output_format_json_escape_forward_slashes = 0, "
    "format_csv_null_representation = '', output_format_parquet_row_group_size_bytes = 33554432"
)


def export_rows(
    store: Store, table: str, format: str, host: str = "", since: datetime | None = None
) -> Generator[bytes, None, None]:
    """`table` is `pages` or `items`. `host` keeps the rows of that host and of those under it, within its site."""
    texts, plain, nested = (_TEXTS, _PLAIN, _MAPS) if table == "pages" else _OF_ITEMS
    condition, parameters = selection("p.host" if table == "pages" else "domain(p.url)", host, since)
    columns = [*texts, *plain, *nested]
    if format == "csv":
        columns = [f"concat(if(match(p.{n}, {{formula:String}}), '\\'', ''), p.{n}) AS {n}" for n in texts]
        columns += [*plain, *(f"toJSONString(p.{name}) AS {name}" for name in nested)]
    return store.stream(
        f"SELECT {', '.join(columns)} FROM {table} AS p WHERE {condition} SETTINGS {_SETTINGS}",
        _FORMATS[format],
        formula=_FORMULA,
        **parameters,
    )


def selection(host_column: str, host: str, since: datetime | None) -> tuple[str, dict[str, Parameter]]:
    """The condition on a table called `p` that an export's filters make, and its parameters."""
    conditions = ["p.fetched_at >= {since:DateTime64(6, 'UTC')}"]
    if host:
        conditions.append("p.site = {site:String}")
    if host and host != site_of(host):
        conditions.append(f"endsWith(concat('.', {host_column}), {{host:String}})")
    start = since or datetime.fromtimestamp(0, UTC)
    return " AND ".join(conditions), {"since": start, "site": host and site_of(host), "host": f".{host}"}
