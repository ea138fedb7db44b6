"""Publishes parsers, keeps their history, and starts and ends the crawling of their shops."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from ...infra.store import NoCrawlError, Store, open_store
from ...infra.store.tables import shops
from ...schemas.errors import InputError, MessageError
from ...schemas.messages import Lineage, Submission, Walk
from ...schemas.parsers import PARSER, Parser, ParserError, check, site_named
from ...schemas.settings import Settings
from ...schemas.urls import normalise, target_of
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode, encode
from ...streams.io.control import Control
from ...streams.io.follow import read_to_end
from ...streams.io.submitter import Submitter
from ..runtime.services import connected
from . import field_requests
from .parser_files import read_parsers

_DEPTH = 4  # levels of categories; links to next pages and to products do not count


class Published(NamedTuple):
    site: str
    version: int | None  # None if the same parser was in force already


@contextmanager
def _in_force(settings: Settings, *, create: bool = False) -> Iterator[tuple[Settings, dict[str, Parser]]]:
    with connected(settings, create=create) as services:
        yield services.settings, Control(services.settings).load().parsers


def parsers_in_force(settings: Settings, site: str = "") -> dict[str, Parser]:
    """By site. Raises InputError if a site is named and has none."""
    with _in_force(settings) as (_, current):
        return {site_named(site): _parser_of(current, site)} if site else current


def list_versions(settings: Settings, site: str) -> list[Parser]:
    with connected(settings) as services:
        return _versions(services.settings, site_named(site))


def import_parsers(settings: Settings, files: Iterable[str], encoding: str | None = None) -> list[Published]:
    """Every file is checked before any parser is published."""
    found: dict[str, Parser] = {}
    for file in files:
        for each in read_parsers(file, encoding):
            try:
                each = _checked(each)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            if found.setdefault(each.site, each) is not each:
                raise InputError(f"{file}: a second parser for {each.site}. Give one parser several layouts")
    with _in_force(settings, create=True) as (live, current):
        return [_publish_if_changed(live, each, current.get(site)) for site, each in found.items()]


def roll_back(settings: Settings, site: str, version: int | None = None) -> Published:
    """Publishes an earlier version again, by default the last but one."""
    with _in_force(settings) as (live, current):
        now = _parser_of(current, site)
        return _publish_if_changed(live, earlier_version(_versions(live, now.site), version), now)


def remove_parser(settings: Settings, site: str) -> Published:
    """Publishes an empty version, so that the removal can be rolled back."""
    with _in_force(settings) as (live, current):
        now = _parser_of(current, site)
        return _publish_if_changed(live, Parser(site=now.site, note="removed"), now)


def _parser_of(current: dict[str, Parser], site: str) -> Parser:
    if (name := site_named(site)) not in current:
        raise InputError(f"{name} has no parser: `tidecrawl parser list` shows those that do")
    return current[name]


def _versions(settings: Settings, site: str) -> list[Parser]:
    with suppress(NoCrawlError), open_store(settings) as store:
        return history(settings, store, site)
    return history(settings, None, site)


def history(settings: Settings, store: Store | None, site: str) -> list[Parser]:
    """The newest first. The topic has those that the sink has yet to store."""
    versions: dict[int, Parser] = {}
    with suppress(NoCrawlError):
        versions |= {each.version: each for each in shops.history(store, site)} if store else {}
    for entry in read_to_end(settings, Topic.PARSERS):
        with suppress(MessageError):
            if entry.key == site.encode() and entry.value:
                parser = decode(Parser, entry.value)
                versions[parser.version] = parser
    return sorted(versions.values(), key=lambda each: -each.version)


def _publish_if_changed(settings: Settings, new: Parser, current: Parser | None) -> Published:
    if current and replace(new, version=current.version, at=current.at, note=current.note) == current:
        return Published(new.site, None)
    return Published(new.site, publish(settings, new, current).version)


def _checked(parser: Parser) -> Parser:
    if not parser.site:
        raise ParserError('the parser names no site: give it "site": "example.com"')
    check(parser := replace(parser, site=site_named(parser.site)))
    return parser


def publish(settings: Settings, parser: Parser, current: Parser | None) -> Parser:
    """Publishes it as the version after `current`. One with no layout leaves the site to the automatic reading."""
    parser = replace(_checked(parser), version=current.version + 1 if current else 1, at=datetime.now(UTC))
    with Submitter(settings) as submitter:
        submitter.send(Topic.PARSERS, parser.site.encode(), encode(parser))
        submitter.flush()
        submitter.send(Topic.CONTROL, PARSER + parser.site.encode(), encode(parser))
        submitter.flush()
        if parser.shop:
            submitter.submit(_walk(parser))
        elif current and current.shop:  # Following the same links again ends the recrawls of their pages.
            submitter.submit(replace(_walk(current), recrawl=0))
        interval = parser.shop.refresh if parser.shop else 0
        if current and interval != (current.shop.refresh if current.shop else 0):
            for submission in field_requests.with_interval(settings, parser.site, interval):
                submitter.submit(submission)
    return parser


def earlier_version(versions: list[Parser], number: int | None) -> Parser:
    """By default, the one before the newest."""
    older = [each for each in versions if each.version == number] if number is not None else versions[1:]
    if not older:
        known = ", ".join(str(each.version) for each in versions) or "none"
        raise InputError(
            f"there is no {'earlier version' if number is None else f'version {number}'}; known: {known}"
        )
    return replace(older[0], note=f"back to version {older[0].version}")


def _walk(parser: Parser) -> Submission:
    assert parser.shop
    shop, home = parser.shop, normalise(parser.shop.home)
    walk = Walk(
        sitemaps=True, products=parser.globs, next_css=shop.next_css, next_text=shop.next_text, steady=True
    )
    # A shop whose home is a folder shares its host with other shops, as in a mall.
    in_a_folder = target_of(home).endswith("/") and target_of(home) != "/"
    lineage = Lineage(walk=walk, scope="path" * in_a_folder)
    return Submission(url=home, depth=_DEPTH, recrawl=shop.refresh, tidecrawl=lineage)
