"""The tables that hold a crawl's rows. Retention and the report of disk use go by this list."""

from typing import NamedTuple

HISTORY, PAGES = "retention", "page_retention"  # settings under [clickhouse]


class Table(NamedTuple):
    name: str
    view: str = ""  # the public table that its size counts towards; the first of each gives the row count
    kept_by: str = ""  # the setting that limits the age of its rows; empty if they stay for ever
    dated_by: str = ""  # the column that gives a row's age


TABLES = (
    Table("page_rows", "pages", PAGES, "fetched_at"),
    Table("search_rows", "pages", PAGES, "fetched_at"),
    Table("search_versions", "pages", PAGES, "fetched_at"),
    Table("link_rows", "links", PAGES, "fetched_at"),
    Table("fetch_rows", "fetches", HISTORY, "fetched_at"),
    Table("extraction_rows", "fetches", HISTORY, "fetched_at"),
    Table("copy_rows", "fetches", PAGES, "fetched_at"),
    Table("outcome_rows", "outcomes", HISTORY, "at"),
    Table("outcome_keys", "outcomes", HISTORY, "at"),
    Table("tally_rows", "outcomes", HISTORY, "at"),
    Table("dead_rows", "dead", HISTORY, "at"),
    Table("resent_rows", "dead", HISTORY, "at"),
    Table("host_rows", "hosts", HISTORY, "at"),
    Table("robots_rows", "hosts", HISTORY, "at"),
    Table("product_rows", "items", PAGES, "fetched_at"),
    Table("answer_rows", "items", PAGES, "fetched_at"),
    Table("price_rows", "items", PAGES, "at"),
    Table("judged_rows", "items", HISTORY, "fetched_at"),
    Table("candidate_rows", "candidates", PAGES, "fetched_at"),
    Table("minute_rows", "stats_per_minute"),
    Table("touch_rows", "stats_per_minute"),
    Table("rollup_rows", "stats_per_minute"),
    Table("content_rows", "", HISTORY, "fetched_at"),
    Table("rule_rows", "", HISTORY, "at"),
    Table("item_page_rows", "", PAGES, "fetched_at"),
    Table("import_rows", "", PAGES, "imported_at"),
    Table("parser_rows"),
    Table("correction_rows"),
    Table("retention_rows"),
    Table("identity_rows"),
    Table("dashboard_rows"),
)
