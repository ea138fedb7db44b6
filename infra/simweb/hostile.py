"""What odd and hostile servers do."""

import asyncio
import html
import random
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import brotli
import zstandard

from .behaviours import Article
from .exchange import HTML, Exchange

_MIB = 1 << 20


def _page(exchange: Exchange, body: str, head: str = "") -> None:
    page = f"<!doctype html><html><head>{head}</head><body>{body}</body></html>"
    exchange.reply(200, {"Content-Type": HTML}, page.encode())


def _begin_article(exchange: Exchange, size: int, excess: int = 0) -> bytes:
    body = Article(size).body(exchange.hit.host, exchange.hit.target)
    exchange.begin(200, [("Content-Type", HTML), ("Content-Length", str(len(body) + excess))])
    return body


class Endless:
    """A chunked body that goes on for as long as the client reads."""

    async def respond(self, exchange: Exchange) -> None:
        exchange.begin(200, [("Content-Type", HTML), ("Transfer-Encoding", "chunked")])
        chunk = b"<p>And so on.</p>" * 4096
        while True:
            await exchange.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))


@dataclass(frozen=True)
class Drip:
    """An article, one byte every `interval` seconds."""

    interval: float = 1.0
    size: int = 2048

    async def respond(self, exchange: Exchange) -> None:
        body = _begin_article(exchange, self.size)
        for byte in body[:-1]:
            await exchange.write(bytes([byte]))
            await asyncio.sleep(self.interval)
        exchange.finish(body[-1:])


@lru_cache(maxsize=8)
def _bomb(size: int, encoding: str) -> bytes:
    blocks = (b" " * min(_MIB, size - start) for start in range(0, size, _MIB))
    if encoding == "br":
        packer = brotli.Compressor(quality=3)
        return b"".join([*map(packer.process, blocks), packer.finish()])
    stream = zstandard.ZstdCompressor().compressobj() if encoding == "zstd" else zlib.compressobj(wbits=31)
    return b"".join([*map(stream.compress, blocks), stream.flush()])


@dataclass(frozen=True)
class Bomb:
    """A small body that decompresses to `size` bytes."""

    size: int = 128 * _MIB
    encoding: Literal["gzip", "br", "zstd"] = "gzip"

    async def respond(self, exchange: Exchange) -> None:
        body = await asyncio.to_thread(_bomb, self.size, self.encoding)
        exchange.reply(200, {"Content-Type": HTML, "Content-Encoding": self.encoding}, body)


@dataclass(frozen=True)
class WrongLength:
    """Declares `excess` more bytes than it sends (fewer, if negative), then closes."""

    excess: int = 1000

    async def respond(self, exchange: Exchange) -> None:
        exchange.finish(_begin_article(exchange, 2048, self.excess), close=True)


class ResetMidBody:
    async def respond(self, exchange: Exchange) -> None:
        await exchange.write(_begin_article(exchange, 2048)[:1024])
        await asyncio.sleep(0.05)  # A reset discards what the client has not read yet.
        exchange.reset()


class Disconnect:
    """Reads the request and closes without a word."""

    async def respond(self, exchange: Exchange) -> None:
        exchange.finish(close=True)


@dataclass(frozen=True)
class HugeHeaders:
    """An article behind `count` headers of `size` bytes each."""

    count: int = 1000
    size: int = 4000

    async def respond(self, exchange: Exchange) -> None:
        article = Article(headers={f"X-Filler-{number}": b"x" * self.size for number in range(self.count)})
        await article.respond(exchange)


@dataclass(frozen=True)
class RedirectLoop:
    """Goes round `length` URLs that differ in their query. With None, it never repeats one."""

    length: int | None = 2

    async def respond(self, exchange: Exchange) -> None:
        hop = exchange.hit.target.partition("?hop=")[2]
        following = int(hop) + 1 if hop.isdecimal() else 1
        if self.length:
            following %= self.length
        location = exchange.hit.path + (f"?hop={following}" if following else "")
        exchange.reply(302, {"Location": location.encode("latin-1")})


@dataclass(frozen=True)
class BinaryAsHtml:
    size: int = 65_536

    async def respond(self, exchange: Exchange) -> None:
        exchange.reply(200, {"Content-Type": "text/html"}, random.Random(0).randbytes(self.size))


@dataclass(frozen=True)
class NestedTags:
    depth: int = 100_000

    async def respond(self, exchange: Exchange) -> None:
        _page(exchange, "<div>" * self.depth + "The bottom." + "</div>" * self.depth)


@lru_cache(maxsize=2)
def _links(count: int) -> str:
    return "".join(f"<a href=/{number:x}>a</a>" for number in range(count))


@dataclass(frozen=True)
class ManyLinks:
    """A million links come to 20 MB, so the default is also past the default size cap."""

    count: int = 1_000_000

    async def respond(self, exchange: Exchange) -> None:
        _page(exchange, await asyncio.to_thread(_links, self.count))


class ScriptOnly:
    async def respond(self, exchange: Exchange) -> None:
        _page(exchange, '<div id="app"></div><script>app.textContent = "Drawn by a script";</script>')


@dataclass(frozen=True)
class MetaRefresh:
    """An otherwise empty page, unless it is given `text`."""

    location: str
    seconds: int = 0
    noscript: bool = False
    text: str = ""

    async def respond(self, exchange: Exchange) -> None:
        tag = f'<meta http-equiv="refresh" content="{self.seconds}; url={html.escape(self.location)}">'
        _page(exchange, html.escape(self.text), f"<noscript>{tag}</noscript>" if self.noscript else tag)


@dataclass(frozen=True)
class OddContentEncoding:
    """An uncompressed article, whatever its Content-Encoding says."""

    label: str = "none"

    async def respond(self, exchange: Exchange) -> None:
        await Article(headers={"Content-Encoding": self.label}).respond(exchange)
