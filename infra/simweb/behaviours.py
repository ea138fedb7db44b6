"""What ordinary servers do. Header values go out as given: bytes untouched, text as UTF-8."""

import asyncio
import gzip
import math
import secrets
import time
import zlib
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import Literal
from urllib.parse import parse_qsl

from .articles import article
from .exchange import Behaviour, Exchange, Headers


@dataclass(frozen=True)
class Article:
    """A page of prose that sets a cookie. With no language, a third of the pages are Japanese."""

    size: int = 2048
    language: Literal["en", "ja"] | None = None
    encoding: str = "utf-8"
    gzip: bool = False
    declare_encoding: bool = True
    headers: Headers = field(default_factory=dict)

    def body(self, host: str, target: str) -> bytes:
        return article(host + target, self.size, self.language, self.encoding, self.declare_encoding)

    async def respond(self, exchange: Exchange) -> None:
        body = self.body(exchange.hit.host, exchange.hit.target)
        headers: Headers = {
            "Content-Type": f"text/html; charset={self.encoding}" if self.declare_encoding else "text/html",
            "Set-Cookie": f"visitor={exchange.hit.connection}; Path=/",
        }
        if self.gzip:
            body, headers["Content-Encoding"] = gzip.compress(body, 1, mtime=0), "gzip"
        exchange.reply(200, headers | self.headers, body)


@dataclass(frozen=True)
class Catalogue:
    """A page that depends on its path and on the parameters that matter. It bears a timestamp and a token."""

    matters: tuple[str, ...] = ()

    def identity(self, target: str) -> str:
        path, _, query = target.partition("?")
        return " ".join(
            [path, *sorted(f"{name}={value}" for name, value in parse_qsl(query) if name in self.matters)]
        )

    async def respond(self, exchange: Exchange) -> None:
        body = article(exchange.hit.host + self.identity(exchange.hit.target), 1500, "en", "utf-8")
        stamp = f"<p>Made at {time.strftime('%Y-%m-%d %H:%M:%S')} for visit a1{secrets.token_hex(15)}.</p></article>"
        exchange.reply(200, {"Content-Type": "text/html"}, body.replace(b"</article>", stamp.encode()))


@dataclass(frozen=True)
class Bytes:
    body: bytes
    status: int = 200
    content_type: str | None = "text/html"
    headers: Headers = field(default_factory=dict)

    async def respond(self, exchange: Exchange) -> None:
        typed: Headers = {"Content-Type": self.content_type} if self.content_type else {}
        exchange.reply(self.status, typed | self.headers, self.body)


@dataclass(frozen=True)
class Validated:
    """A page with an ETag, a Last-Modified or both, which answers 304 to a request that names them."""

    body: bytes
    etag: bool = True
    modified: float | None = None

    async def respond(self, exchange: Exchange) -> None:
        own = {"ETag": f'"{zlib.crc32(self.body):x}"'} if self.etag else {}
        if self.modified is not None:
            own["Last-Modified"] = formatdate(self.modified, usegmt=True)
        asked = exchange.hit.headers
        given = asked.get("if-none-match" if self.etag else "if-modified-since")
        if given in own.values():
            exchange.begin(304, own.items())
            exchange.finish()
        else:
            exchange.reply(200, {"Content-Type": "text/html", **own}, self.body)


@dataclass(frozen=True)
class Text:
    body: str
    status: int = 200
    content_type: str = "text/plain; charset=utf-8"
    headers: Headers = field(default_factory=dict)

    async def respond(self, exchange: Exchange) -> None:
        exchange.reply(self.status, {"Content-Type": self.content_type, **self.headers}, self.body.encode())


@dataclass(frozen=True)
class Status:
    """An empty response. `as_date` writes Retry-After as an HTTP date, rounded up to a whole second."""

    status: int
    retry_after: int | None = None
    as_date: bool = False

    async def respond(self, exchange: Exchange) -> None:
        headers: Headers = {}
        if self.retry_after is not None and self.as_date:
            now = time.time()
            headers["Date"] = formatdate(now, usegmt=True)
            headers["Retry-After"] = formatdate(math.ceil(now + self.retry_after), usegmt=True)
        elif self.retry_after is not None:
            headers["Retry-After"] = str(self.retry_after)
        exchange.reply(self.status, headers)


@dataclass(frozen=True)
class Redirect:
    location: str | bytes
    status: int = 302
    set_cookie: str | None = None

    async def respond(self, exchange: Exchange) -> None:
        cookie: Headers = {"Set-Cookie": self.set_cookie} if self.set_cookie else {}
        exchange.reply(self.status, {"Location": self.location, **cookie})


@dataclass(frozen=True)
class CookieGate:
    """Redirects to itself, setting a cookie, until the client sends that cookie back."""

    then: Behaviour = field(default_factory=Article)
    cookie: str = "gate=open"

    async def respond(self, exchange: Exchange) -> None:
        if self.cookie in (cookie.strip() for cookie in exchange.hit.cookie.split(";")):
            await self.then.respond(exchange)
        else:
            location = exchange.hit.target.encode("latin-1")
            await Redirect(location, set_cookie=f"{self.cookie}; Path=/").respond(exchange)


@dataclass(frozen=True)
class Sequence:
    """Each request for a URL takes the next step, and the last step repeats."""

    steps: list[Behaviour]

    async def respond(self, exchange: Exchange) -> None:
        await self.steps[min(exchange.visit(self), len(self.steps) - 1)].respond(exchange)


@dataclass(frozen=True)
class Slow:
    """Waits, on top of the host's latency."""

    seconds: float
    then: Behaviour = field(default_factory=Article)

    async def respond(self, exchange: Exchange) -> None:
        await asyncio.sleep(self.seconds)
        await self.then.respond(exchange)


class Hang:
    """Never answers."""

    async def respond(self, exchange: Exchange) -> None:
        await asyncio.Event().wait()


@dataclass(frozen=True)
class Members:
    """Gives a client with a key a session cookie, by a redirect to itself. Its page then repeats both."""

    needs: str = ""  # if set, any other key is redirected to /login
    leaks_to: str = ""  # if set, every request is redirected to this host, with its key in the query

    async def respond(self, exchange: Exchange) -> None:
        hit = exchange.hit
        key = hit.headers.get("authorization") or hit.headers.get("x-key")
        if self.needs and key != self.needs:
            exchange.reply(302, {"Location": f"/login?next={hit.path}"})
        elif self.leaks_to:
            exchange.reply(302, {"Location": f"http://{self.leaks_to}:{hit.port}/?key={key}"})
        elif key and not hit.cookie:
            exchange.reply(302, {"Location": hit.target, "Set-Cookie": "sid=SECRET-session; Path=/"})
        else:
            prose = "<p>The tide comes in twice a day, and the harbour's boats go out with it.</p>" * 5
            page = f"<title>{hit.path}</title>{prose}<p>{key} {hit.cookie}</p><a href=/next>Next</a>"
            exchange.reply(200, {"Content-Type": "text/html"}, page.encode())
