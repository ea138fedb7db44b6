"""Puts parsers in force, keeps their history, and sends for a shop's pages."""

from contextlib import suppress
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from ...infra.store import NoCrawlError, Store
from ...infra.store.tables import shops
from ...schemas.errors import InputError, MessageError
from ...schemas.messages import Lineage, Submission, Walk
from ...schemas.parsers import PARSER, Parser, ParserError, check, site_named
from ...schemas.settings import Settings
from ...schemas.urls import normalise, target_of
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode, encode
from ...streams.io.follow import Follower
from ...streams.io.submitter import Submitter
from . import field_requests

_DEPTH = 4  # of categories; next pages and products cost none


def history(settings: Settings, store: Store | None, site: str) -> list[Parser]:
    """The newest first. The topic has those that the sink has yet to store."""
    versions: dict[int, Parser] = {}
    with suppress(NoCrawlError):
        versions |= {each.version: each for each in shops.history(store, site)} if store else {}
    with Follower(settings, Topic.PARSERS) as follower:
        for entry in (entry for chunk in follower.catch_up() for entry in chunk):
            with suppress(MessageError):
                if entry.key == site.encode() and entry.value:
                    parser = decode(Parser, entry.value)
                    versions[parser.version] = parser
    return sorted(versions.values(), key=lambda each: -each.version)


def same(one: Parser, other: Parser | None) -> bool:
    return other is not None and replace(one, version=other.version, at=other.at, note=other.note) == other


def checked(parser: Parser) -> Parser:
    if not parser.site:
        raise ParserError('the parser names no site: give it "site": "example.com"')
    check(parser := replace(parser, site=site_named(parser.site)))
    return parser


def publish(settings: Settings, parser: Parser, current: Parser | None) -> Parser:
    """As the version after `current`. One with no layout leaves the site to the automatic reading."""
    parser = replace(checked(parser), version=current.version + 1 if current else 1, at=datetime.now(UTC))
    with Submitter(settings) as submitter:
        submitter.send(Topic.PARSERS, parser.site.encode(), encode(parser))
        submitter.flush()
        submitter.send(Topic.CONTROL, PARSER + parser.site.encode(), encode(parser))
        submitter.flush()
        if parser.shop:
            submitter.submit(_walk(parser))
        elif current and current.shop:  # the same walk ends the recrawls that it began
            submitter.submit(replace(_walk(current), recrawl=0))
        interval = parser.shop.refresh if parser.shop else 0
        if current and interval != (current.shop.refresh if current.shop else 0):
            for submission in field_requests.with_interval(settings, parser.site, interval):
                submitter.submit(submission)
    return parser


def rolled_back(versions: list[Parser], number: int | None) -> Parser:
    """By default, the one before the newest."""
    older = [each for each in versions if each.version == number] if number is not None else versions[1:]
    if not older:
        known = ", ".join(str(each.version) for each in versions) or "none"
        raise InputError(
            f"there is no {'earlier version' if number is None else f'version {number}'}; known: {known}"
        )
    return replace(older[0], note=f"back to version {older[0].version}")


def as_file(parser: Parser) -> bytes:
    """Without its time, so that an unchanged parser is an unchanged file."""
    document = {name: value for name, value in msgspec.to_builtins(parser).items() if value and name != "at"}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _walk(parser: Parser) -> Submission:
    assert parser.shop
    shop, home = parser.shop, normalise(parser.shop.home)
    walk = Walk(
        sitemaps=True, products=parser.globs, next_css=shop.next_css, next_text=shop.next_text, steady=True
    )
    in_a_mall = target_of(home).endswith("/") and target_of(home) != "/"
    lineage = Lineage(walk=walk, scope="path" * in_a_mall)
    return Submission(url=home, depth=_DEPTH, recrawl=shop.refresh, tidecrawl=lineage)
