"""The tables that hold a crawl's rows. Retention, erasure and the report of disk use go by this list."""

from typing import NamedTuple

from ....schemas.policy.erased_messages import FIRST_URL, NAMED_URL
from ....schemas.policy.erasures import ERASED

HISTORY, PAGES = "retention", "page_retention"  # settings under [clickhouse]


class Via(NamedTuple):
    """Rows that name no URL go with the current rows of another table that have the same key."""

    key: str
    table: str
    its_key: str = ""  # if it is not spelt as `key` is
    shared: bool = False  # the row stays while another row of that table has the key


class Erased(NamedTuple):
    """Which rows of a table an erasure deletes: those that any of the first five fields finds."""

    urls: tuple[str, ...] = ()  # expressions that give a URL
    site: bool = False  # by the column `site`, when a site is erased
    host: bool = False  # by the column `host`, when a site or a host is
    url_key: bool = False  # by that column, when a URL is
    via: Via | None = None
    spared: str = ""  # a condition on rows that stay all the same
    label: str = ""  # what the operator is told that these rows are
    counted_by: str = "count()"


class Table(NamedTuple):
    name: str
    erased: Erased
    view: str = ""  # the public table that its size counts towards; the first of each gives the row count
    kept_by: str = ""  # the setting that limits the age of its rows; empty if they stay for ever
    dated_by: str = ""  # the column that gives a row's age


UNTOUCHED = Erased()  # for a table that holds nothing of any one site, unless its line says otherwise
_URL = Erased(("url",))
_OWED = f"reason = '{ERASED}'"  # what a submitter was told because of an erasure
_OF_PAGE = Via("(site, url_key)", "page_rows")
_OF_FETCH = Via("fetch_id", "content_rows")
_OF_ITEM = Via("(site, key)", "product_rows")
_OF_ITEM_ID = Via("(site, key_id)", "product_rows")
_DEAD_SUBJECT = (
    f"if(match(value, $${NAMED_URL}$$), extract(value, $${NAMED_URL}$$), "
    f"extract(toValidUTF8(value), $${FIRST_URL}$$))"
)

_PAGES = Erased(("url",), label="pages", counted_by="countIf(NOT withdrawn)")
_INDEXED = Erased(host=True, url_key=True, label="index entries", counted_by="uniqExact(url_key)")
_LINKS = Erased(("source",), label="links from it", counted_by="sum(length(targets))")
_OUTCOMES = Erased(("url", "submitted_url", "final_url", "unstripped_url"), spared=_OWED, label="outcomes")
_DEAD = Erased(("key", _DEAD_SUBJECT), label="dead letters")
_ITEMS = Erased(("url",), site=True, via=_OF_ITEM_ID, label="items")
_IMPORTS = Erased(via=Via("captured_at", "copy_rows", "toDateTime(fetched_at, 'UTC')", shared=True))
_RESULTS = Erased(("final_url", "submitted_url"), spared=_OWED, label="results")
_WAITS = Erased(("url", "JSONExtractString(ending, 'result', 'submitted_url')"), host=True)

TABLES = (
    Table("page_rows", _PAGES, "pages", PAGES, "fetched_at"),
    Table("search_rows", _INDEXED, "pages", PAGES, "fetched_at"),
    Table("search_versions", Erased(site=True, url_key=True, via=_OF_PAGE), "pages", PAGES, "fetched_at"),
    Table("link_rows", _LINKS, "links", PAGES, "fetched_at"),
    Table("fetch_rows", _URL._replace(label="fetches"), "fetches", HISTORY, "fetched_at"),
    Table("extraction_rows", Erased(site=True, via=_OF_FETCH), "fetches", HISTORY, "fetched_at"),
    Table("copy_rows", _URL._replace(label="cached copies"), "fetches", PAGES, "fetched_at"),
    Table("outcome_rows", _OUTCOMES, "outcomes", HISTORY, "at"),
    Table("outcome_keys", Erased(via=Via("(id, at)", "outcome_rows")), "outcomes", HISTORY, "at"),
    Table("tally_rows", UNTOUCHED, "outcomes", HISTORY, "at"),
    Table("dead_rows", _DEAD, "dead", HISTORY, "at"),
    Table("resent_rows", Erased(via=Via("id", "dead_rows")), "dead", HISTORY, "at"),
    Table("host_rows", Erased(host=True, label="hosts"), "hosts", HISTORY, "at"),
    Table("robots_rows", Erased(host=True, label="robots.txt files"), "hosts", HISTORY, "at"),
    Table("product_rows", _ITEMS, "items", PAGES, "fetched_at"),
    Table("answer_rows", Erased(site=True, via=_OF_ITEM_ID), "items", PAGES, "fetched_at"),
    Table("price_rows", Erased(site=True, via=_OF_ITEM, label="prices"), "items", PAGES, "at"),
    Table("judged_rows", UNTOUCHED, "items", HISTORY, "fetched_at"),
    Table("candidate_rows", _URL._replace(label="candidates"), "candidates", PAGES, "fetched_at"),
    Table("result_rows", _RESULTS, "results", HISTORY, "stored_at"),
    Table(
        "job_url_rows", Erased(("url",), spared=_OWED, label="URLs of jobs"), "results", PAGES, "stored_at"
    ),
    Table("reading_rows", Erased(site=True, host=True, url_key=True, via=_OF_FETCH), "results", PAGES, "at"),
    Table("waiting_rows", _WAITS, "results"),
    Table("change_rows", UNTOUCHED),  # Its URLs are how an index learns what to delete.
    Table("change_marks", UNTOUCHED),
    Table("announced_rows", Erased(("url",), site=True)),
    Table("minute_rows", UNTOUCHED, "stats_per_minute"),
    Table("touch_rows", UNTOUCHED, "stats_per_minute"),
    Table("rollup_rows", UNTOUCHED, "stats_per_minute"),
    Table("content_rows", _URL, "", HISTORY, "fetched_at"),
    Table("rule_rows", Erased(("url", "submitted_url")), "", HISTORY, "at"),
    Table("item_page_rows", _URL, "", PAGES, "fetched_at"),
    Table("import_rows", _IMPORTS, "", PAGES, "imported_at"),
    Table("parser_rows", Erased(site=True, label="versions of its parser")),
    Table("correction_rows", Erased(site=True, via=_OF_ITEM, label="corrections")),
    Table("erasure_rows", UNTOUCHED),  # It names only what was ordered, which must be remembered.
    Table("retention_rows", UNTOUCHED),
    Table("identity_rows", UNTOUCHED),
    Table("dashboard_rows", UNTOUCHED),
)
