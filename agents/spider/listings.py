"""Reads sitemaps (sitemaps.org) and RSS and Atom feeds, whatever they are named or served as.

They are read in pieces and no tree is built. The prolog is cut off and every `&` is escaped before the XML parser
sees it, so no entity is ever expanded, and the bare `&` of careless sitemaps survives.
"""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import chain, islice
from typing import NamedTuple
from urllib.parse import urljoin

import webencodings
from lxml import etree

from ...schemas.policy.walks import MAX_SITEMAP_BYTES
from ..content.encodings import decode

MAX_ENTRIES = 500_000  # ten times what the protocol allows
PIECE = 1 << 20
TEXT = "text"

_GZIP = b"\x1f\x8b"
_ENTRY_OF = {
    "urlset": ("url",),
    "sitemapindex": ("sitemap", "url"),
    "rss": ("item",),
    "rdf": ("item",),
    "feed": ("entry",),
}
_TIMES = ("lastmod", "updated", "modified", "pubdate", "published", "date")
_FIELDS = ("loc", "link", "guid", "title", *_TIMES)
_LONGEST_FIELD = 20_000
_MOST_ALTERNATES = 500
_PROLOG = re.compile(
    r"""(?:[\s\ufeff\0]+|<\?.*?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+""", re.DOTALL | re.IGNORECASE
)
_ROOT = re.compile(r"<(?:[\w.-]+:)?(\w+)[\s/>]")
_AFTER_NOISE = re.compile(r"<\?xml\s")
_URL_LINE = re.compile(r"(?im)^[ \t\ufeff]*(https?://[^\r\n]*)")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = re.compile(r"&(?:(amp|lt|gt|quot|apos)|#([0-9]{1,7})|#x([0-9a-fA-F]{1,6}));")
_NAMED = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Entry(NamedTuple):
    url: str  # as written, so perhaps relative
    changed: float = 0  # Unix seconds
    title: str = ""
    is_sitemap: bool = False
    is_alternate: bool = False  # it may also have an entry of its own, with its date


class Listing:
    """`kind` is the root element's name or `text`, and empty if the body is no sitemap or feed."""

    def __init__(self, body: bytes, content_type: str = "") -> None:
        self.fault = ""  # why entries may be missing, once they have been read
        self.is_large = False
        self._pieces = self._decoded(body, content_type)
        self._head = next(self._pieces, "")
        self.kind = self._recognise()

    def entries(self) -> Iterator[Entry]:
        """Can be read once."""
        pieces = chain([self._head], self._pieces)
        # Each version of a page names all the others, so alternates are counted once, and come last.
        alternates: dict[str, Entry] = {}
        count = 0
        for entry in self._lines(pieces) if self.kind == TEXT else self._elements(pieces):
            if entry.is_alternate:
                alternates[entry.url] = entry
            elif (count := count + 1) <= MAX_ENTRIES:
                yield entry
            else:
                break
        if count + len(alternates) > MAX_ENTRIES:
            self.fault = f"it lists more than {MAX_ENTRIES:,} URLs"
        yield from islice(alternates.values(), max(0, MAX_ENTRIES - count))

    def _recognise(self) -> str:
        head = self._head
        # A script's warning may stand in front of the declaration.
        starts = [0, *(late.start() for late in _AFTER_NOISE.finditer(head, 1, 2000))][:2]
        for start in starts:
            prolog = _PROLOG.match(head, start)
            if root := _ROOT.match(head, prolog.end() if prolog else start):
                if root[1].lower() in _ENTRY_OF:
                    self._head = head[root.start() :]
                    return root[1].lower()
                if root[1].lower() == "html":
                    return ""
        lines = [line for line in head[:20_000].splitlines() if line.strip() and not line.startswith("#")]
        urls = sum(bool(_URL_LINE.match(line)) for line in lines)
        return TEXT if urls and 2 * urls >= len(lines) and not lines[0].lstrip().startswith("<") else ""

    def _decoded(self, body: bytes, content_type: str) -> Iterator[str]:
        pieces = self._unzipped(body)
        first, second = next(pieces, b""), next(pieces, b"")
        text, encoding = decode(first, content_type)
        if not second:
            yield text
            return
        self.is_large = True
        name = encoding if encoding.startswith("utf-") else webencodings.lookup(encoding).codec_info.name
        yield from codecs.iterdecode(chain([first, second], pieces), name, "replace")

    def _unzipped(self, body: bytes) -> Iterator[bytes]:
        stream: io.BufferedIOBase = io.BytesIO(body)
        piece, size = bytearray(), 0
        try:
            if body.startswith(_GZIP):
                stream = once = gzip.GzipFile(fileobj=stream)
                if once.peek(2).startswith(_GZIP):  # a server has compressed the compressed file
                    stream = gzip.GzipFile(fileobj=once)
            while data := stream.read1(PIECE // 16):
                if (size := size + len(data)) > MAX_SITEMAP_BYTES:
                    self.fault = f"it is larger than {MAX_SITEMAP_BYTES >> 20} MiB"
                    break
                piece += data
                if len(piece) >= PIECE:
                    yield bytes(piece)
                    piece.clear()
        except (OSError, EOFError, zlib.error) as error:
            self.fault = f"its gzip data is damaged ({error})"
        yield bytes(piece)

    def _lines(self, pieces: Iterator[str]) -> Iterator[Entry]:
        rest = ""
        for piece in pieces:
            whole, _, rest = (rest + piece).replace("\r", "\n").rpartition("\n")
            rest = rest[:_LONGEST_FIELD]
            yield from (Entry(url.strip()) for url in _URL_LINE.findall(whole))
        if not self.fault:  # After a fault, the last line may be half a URL.
            yield from (Entry(url.strip()) for url in _URL_LINE.findall(rest))

    def _elements(self, pieces: Iterator[str]) -> Iterator[Entry]:
        collector = _Collector(self.kind)
        parser = etree.XMLParser(
            target=collector, recover=True, resolve_entities=False, huge_tree=True, encoding="utf-8"
        )
        with suppress(etree.XMLSyntaxError):
            for piece in pieces:
                parser.feed(_CONTROL.sub("", piece).replace("&", "&amp;").encode())
                yield from collector.take()
        # The parser is not closed: it would end the open elements, and so pass off half a URL as a whole one.
        if not (collector.ended or self.fault):
            self.fault = "its XML is broken or cut short"


class _Collector:
    """lxml's parser target. An entry's fields are its own children, so that `image:loc` is not `loc`."""

    def __init__(self, kind: str) -> None:
        self.ended = False
        self._kind = kind
        self._entries: list[Entry] = []
        self._bases = [""]  # the xml:base in force, for each open element
        self._level = 0  # of the open entry
        self._space = self._name = self._field = ""
        self._fields: dict[str, str] = {}
        self._alternates: list[str] = []  # the entry's versions in other languages

    def take(self) -> list[Entry]:
        entries, self._entries = self._entries, []
        return entries

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._bases.append(_joined(self._bases[-1], _unescaped(attributes.get(_XML_BASE, ""))))
        space, _, name = tag.lower().rpartition("}")
        # The parser hands over each `&` of an attribute as a reference.
        href = attributes.get("href", "")[:_LONGEST_FIELD].replace("&#38;", "&").strip()
        level = len(self._bases)
        if name in _ENTRY_OF[self._kind] and (not self._level or (space, name) == (self._space, self._name)):
            self._finish()  # one that a stray tag has left open
            self._level, self._space, self._name = level, space, name
        elif (
            self._level and self._kind == "urlset" and name in ("link", "xhtml:link") and "href" in attributes
        ):
            if attributes.get("rel", "").lower() == "alternate" and len(self._alternates) < _MOST_ALTERNATES:
                self._alternates.append(_unescaped(href))
        elif self._level and name in _FIELDS and (space == self._space or name in _TIMES):
            # An unclosed <br> in an RSS description pushes the fields after it down a level.
            if name in self._fields or (level != self._level + 1 and self._name != "item"):
                return
            if name != "link" or "href" not in attributes:
                self._field, self._fields[name] = name, ""
            elif attributes.get("rel", "alternate") == "alternate":
                self._fields[name] = _joined(self._bases[-1], href)

    def data(self, text: str) -> None:
        if self._field or len(self._bases) == self._level:
            known = self._fields.get(self._field, "").lstrip()
            self._fields[self._field] = (known + text)[:_LONGEST_FIELD]

    def end(self, tag: str) -> None:
        self._field = ""
        if len(self._bases) == self._level:
            self._finish()
        self._bases.pop()
        self.ended = len(self._bases) == 1

    def close(self) -> None:
        """lxml wants it of a target."""

    def _finish(self) -> None:
        fields = {name: _unescaped(text).strip() for name, text in self._fields.items()}
        self._level, self._field, self._fields = 0, "", {}
        spare = fields.get("guid" if self._name == "item" else "", "")
        url = fields.get("loc") or fields.get("link") or (spare if _URL_LINE.match(spare) else "")
        if url:
            changed = next((seconds_of(fields[name]) for name in _TIMES if name in fields), 0)
            is_sitemap = self._name == "sitemap" or self._kind == "sitemapindex"
            self._entries.append(Entry(url, changed, fields.get("title", ""), is_sitemap))
        self._entries += [Entry(each, is_alternate=True) for each in self._alternates if each and each != url]
        self._alternates = []


def seconds_of(text: str) -> float:
    """A W3C or RFC 822 time, or 0. One without a zone is taken as UTC."""
    padded = text + "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else text
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(padded)
            return max(0.0, (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp())
    return 0


def _joined(base: str, url: str) -> str:
    try:
        return urljoin(base, url) if base and url else url or base
    except ValueError:
        return url


def _unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        if match[1]:
            return _NAMED[match[1]]
        code = int(match[2]) if match[2] else int(match[3], 16)
        return chr(code) if 0 < code < 0xD800 or 0xDFFF < code < 0x110000 else "\ufffd"

    return _REFERENCE.sub(character, text) if "&" in text else text
