"""Sites whose pages link to each other, and the traps that keep a careless crawler in one for ever."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, urlencode

from .exchange import HTML, Exchange

_FACETS = ("colour", "size", "brand", "price", "stock", "rating")


def linking(title: str, links: Iterable[str | tuple[str, str]], head: str = "") -> bytes:
    """A short page. A link is a target, or a target and its text."""
    pairs = ((link, "More") if isinstance(link, str) else link for link in links)
    anchors = " ".join(f'<a href="{escape(target)}">{escape(text)}</a>' for target, text in pairs)
    return (
        f"<!doctype html><html><head><title>{escape(title)}</title>{head}</head><body><article>"
        f"<p>This page is about {escape(title)}, and it says little else.</p></article>"
        f"<nav>{anchors}</nav></body></html>"
    ).encode()


@dataclass(frozen=True)
class Tree:
    """The home page, and /doc/1 up to `pages` - 1. Each links to its children, its parent and the menu."""

    pages: int
    children: int = 10
    menu: tuple[str, ...] = ()

    def targets(self) -> list[str]:
        return [self._target(number) for number in range(self.pages)]

    def _target(self, number: int) -> str:
        return f"/doc/{number}" if number else "/"

    async def respond(self, exchange: Exchange) -> None:
        last = exchange.hit.path.removeprefix("/doc/") if exchange.hit.path != "/" else "0"
        if not last.isdecimal() or (number := int(last)) >= self.pages:
            exchange.reply(404, {})
            return
        first = number * self.children + 1
        near = [0, max(0, number - 1) // self.children, *range(first, min(self.pages, first + self.children))]
        body = linking(f"document {number}", [*map(self._target, near), *self.menu])
        exchange.reply(200, {"Content-Type": HTML}, body)


class Calendar:
    """An empty month, with links to the one before and the one after."""

    async def respond(self, exchange: Exchange) -> None:
        year, month = map(int, dict(_query(exchange)).get("month", "2026-01").split("-"))
        near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        links = [f"?month={y}-{m + 1:02}" for y, m in near]
        exchange.reply(200, {"Content-Type": HTML}, linking(f"events of {year}-{month:02}", links))


class Maze:
    """Answers every path with the same relative links, so that paths grow for ever."""

    async def respond(self, exchange: Exchange) -> None:
        body = linking(f"the folder {exchange.hit.path}", ["news/", "about/", "shop/"])
        exchange.reply(200, {"Content-Type": HTML}, body)


class Facets:
    """A list on which each of six filters takes any of four values, in any number and order."""

    async def respond(self, exchange: Exchange) -> None:
        chosen = _query(exchange)
        offered = [(name, value) for name in _FACETS for value in "abcd" if (name, value) not in chosen]
        links = ["?" + urlencode([*chosen, pair]) for pair in offered]
        exchange.reply(200, {"Content-Type": HTML}, linking(f"goods with {urlencode(chosen)}", links))


@dataclass(frozen=True)
class Pager:
    """A list whose first `pages` have items. Every page after them still links to a next one."""

    pages: int = 0

    async def respond(self, exchange: Exchange) -> None:
        number = int(dict(_query(exchange)).get("page", 1))
        items = [f"/item/{number}-{each}" for each in "ab"] * (number <= self.pages)
        body = linking(f"list page {number}", [*items, (f"?page={number + 1}", "次へ")])
        exchange.reply(200, {"Content-Type": HTML}, body)


def _query(exchange: Exchange) -> list[tuple[str, str]]:
    return parse_qsl(exchange.hit.target.partition("?")[2])
