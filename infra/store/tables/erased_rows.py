"""Which rows an erasure covers, as SQL.

ClickHouse knows neither the Public Suffix List, nor Punycode, nor which spellings of a URL are the same. So it lists
the hosts or URLs that may be covered, and `Erasures` decides, as it does for the stages.
"""

import re
from urllib.parse import unquote

from ....schemas.policy.erasures import Erasure, Erasures
from ....schemas.urls import target_of, typed_host
from ..engines.statement import parameter_text, url_key
from ..store import Store
from .catalog import TABLES, Table

NEVER = "0"
_HOST = r"(?i)^\s*https?:[/\\]*(?:[^/?#\\]*@)?(\[[^\]]*\]|[^:/?#\\\s]*)"
_BY_NAME = {table.name: table for table in TABLES}

# Each place that holds a URL in another URL's row: the table, and an expression that gives one URL for each row.
_MENTIONS = (
    ("link_rows", "arrayJoin(targets)"),
    ("page_rows", "submitted_url"),
)


class Coverage:
    """The constructor reads the tables, so it knows the spellings that they hold at that time."""

    def __init__(self, store: Store, erasure: Erasure) -> None:
        self._erasure = erasure
        self._foreign_hosts: set[str] = set()  # under the site's name, but sites of their own
        self._unicode_hosts: set[str] = set()  # its own, as submitters wrote them
        self._spellings: set[str] = set()
        places = [*((table.name, url) for table in TABLES for url in table.erased.urls), *_MENTIONS]
        self._find_hosts(store, places)
        if erasure.extent == "url":
            self._find_spellings(store, places)

    def _find_hosts(self, store: Store, places: list[tuple[str, str]]) -> None:
        queries = [
            f"SELECT DISTINCT {_host_in('u')} AS name FROM (SELECT {url} AS u FROM {table}) "
            f"WHERE {self._on_host('u')} OR {_has_unicode('u')} AND {_has_unicode('name')}"
            for table, url in places
        ]
        queries += [
            f"SELECT DISTINCT host AS name FROM {table.name} WHERE {self._of_host('host')}"
            for table in TABLES
            if table.erased.host
        ]
        erasures = Erasures([self._erasure])
        for name in {row["name"] for query in queries for row in store.rows(query)}:
            host = name if name.isascii() else typed_host(name)
            is_own = host == self._erasure.host or erasures.of_host(host)
            if name.isascii() and not is_own:
                self._foreign_hosts.add(name)
            elif is_own and not name.isascii():
                self._unicode_hosts.add(name)

    def _find_spellings(self, store: Store, places: list[tuple[str, str]]) -> None:
        rest = self._erasure.name.partition("://")[2]
        self._spellings = {f"http://{rest}", f"https://{rest}"}
        path = re.split("[?;]", target_of(self._erasure.name))[0]
        word = max(re.findall("[A-Za-z0-9]*", unquote(path)), key=len)
        likely = f"{self._on_host('u')} AND position(decodeURLComponent(u), '{word}') > 0"
        erasures = Erasures([self._erasure])
        for table, url in places:
            query = (
                f"SELECT DISTINCT u FROM (SELECT {url} AS u FROM {table}) WHERE {likely} AND isValidUTF8(u)"
            )
            self._spellings |= {row["u"] for row in store.stream_rows(query) if erasures.of_text(row["u"])}

    def _of_host(self, host: str) -> str:
        name = _literal(self._erasure.host)
        if self._erasure.extent != "site":
            return f"{host} = {name}"
        under = f"endsWith(concat('.', {host}), concat('.', {name}))"
        return f"({under} AND NOT {_among(host, self._foreign_hosts)})" if self._foreign_hosts else under

    def _on_host(self, url: str) -> str:
        # Reading the host costs far more than looking for its name, so that comes first.
        named = f"positionCaseInsensitive({url}, {_literal(self._erasure.host)}) > 0"
        found = f"{named} AND {self._of_host(_host_in(url))}"
        if self._unicode_hosts:
            found += f" OR {_has_unicode(url)} AND {_among(_host_in(url), self._unicode_hosts)}"
        return f"({found})"

    def of_url(self, url: str) -> str:
        """The condition that an expression gives an erased URL."""
        return _among(url, self._spellings) if self._erasure.extent == "url" else self._on_host(url)

    def direct(self, table: Table) -> str:
        """The rows that their own columns show to be erased."""
        erased, extent = table.erased, self._erasure.extent
        found = [self.of_url(url) for url in erased.urls]
        if erased.site and extent == "site":
            found.append(f"site = {_literal(self._erasure.name)}")
        if erased.host and extent != "url":
            found.append(self._of_host("host"))
        if erased.url_key and extent == "url":
            found.append(_among("url_key", set(map(url_key, self._spellings))))
        if not found:
            return NEVER
        return f"(({' OR '.join(found)}) AND NOT ({erased.spared or NEVER}))"

    def indirect(self, table: Table) -> str:
        """The others, which only another table shows. So they must be deleted before any direct rows are."""
        via = table.erased.via
        if via is None or (table.erased.site and self._erasure.extent == "site"):
            return NEVER
        keys = f"SELECT {via.its_key or via.key.strip('()')} FROM {via.table} FINAL WHERE"
        theirs = self.direct(_BY_NAME[via.table])
        found = f"{via.key} IN ({keys} {theirs}) AND NOT {self.direct(table)}"
        return f"({found} AND {via.key} NOT IN ({keys} NOT {theirs}))" if via.shared else f"({found})"

    def of_table(self, name: str) -> str:
        return self.direct(_BY_NAME[name])


def _host_in(url: str) -> str:
    return f"trimRight(lower(extract({url}, {_literal(_HOST)})), '.')"


def _has_unicode(text: str) -> str:
    return f"length({text}) != lengthUTF8({text})"


def _among(expression: str, values: set[str]) -> str:
    return f"({expression} IN ({parameter_text(sorted(values))[1:-1]}))"


def _literal(text: str) -> str:
    return parameter_text([text])[1:-1]
