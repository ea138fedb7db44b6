"""What one robots.txt says to one crawler (RFC 9309), with the Crawl-delay and Sitemap extensions.

Protego is not used because it decodes escapes as UTF-8 with replacement, so that different Shift_JIS paths
compare equal. It also lets the group for "tide" govern "tidecrawl", and lets a Crawl-delay end a group.
"""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote_from_bytes

from ....schemas.urls import target_of
from ...content.product_token import product_token

MAX_ROBOTS_BYTES = 500 * 1024
# Characters that wildcard rules may scan for one URL. Real files need a small fraction of this.
MAX_MATCH_WORK = 20_000_000

_LINE = re.compile(rb"\s*(user[ -]?agent|crawl[ -]?delay|site-?map|[a-z]+)(?:\s*:|\s)(.*)", re.IGNORECASE)
_FIELDS = {
    b"useragent": "agent",
    b"allow": "allow",
    b"crawldelay": "delay",
    b"sitemap": "sitemap",
    # Whoever misspells this still wants to be left alone.
    **dict.fromkeys((b"disallow", b"dissallow", b"dissalow", b"disalow", b"disallaw"), "disallow"),
}
_BOM = re.compile(rb"\A(?:\xef(?:\xbb\xbf?)?)+")
_TOKEN = re.compile(rb"[A-Za-z0-9_-]*")
_DELAY = re.compile(rb"(\d+(?:[.,]\d*)?|\.\d+)(?:e\+?\d+)?", re.IGNORECASE)
_RESPELT = re.compile(rb"%([0-9A-Fa-f]{2})|[^A-Za-z0-9._~/?&=:@;,+!()\[\]-]")
_BARE = re.compile(rb"[A-Za-z0-9._~:@,!()\[\]-]")
_PRINTABLE = bytes(range(0x21, 0x7F))


class _Rule(NamedTuple):
    """Sorts by precedence: the longer rule, and of two as long the one that allows (section 2.2.2)."""

    length: int
    allow: bool
    head: bytes
    after_wildcards: tuple[bytes, ...]
    anchored: bool

    def matches(self, target: bytes) -> bool:
        """Given that the target starts with `head`. The leftmost place for each part never needs undoing."""
        position = len(self.head)
        if not self.after_wildcards:
            return not self.anchored or position == len(target)
        for part in self.after_wildcards:
            found = target.find(part, position)
            if found < 0:
                return False
            position = found + len(part)
        return not self.anchored or target.endswith(self.after_wildcards[-1])


class RobotsRules:
    """Takes any bytes. `user_agent` is the whole header, which holds the crawler's name."""

    def __init__(self, body: bytes, user_agent: str) -> None:
        name = product_token(user_agent).encode()
        rules: dict[bytes, set[_Rule]] = {}
        delays: dict[bytes, float] = {}
        sitemaps: dict[str, None] = {}
        group: set[bytes] = set()
        group_has_rules = False
        for field, value in _records(body):
            if field == "agent":
                if group_has_rules:
                    group, group_has_rules = set(), False
                agent = b"*" if value.split()[:1] == [b"*"] else _token(value)
                if agent and agent in (name, b"*"):
                    group.add(agent)
                    rules.setdefault(agent, set())
            elif field == "sitemap":
                if value:
                    sitemaps[quote_from_bytes(value, _PRINTABLE)] = None
            elif field == "delay":
                for agent in group:
                    delays[agent] = max(delays.get(agent, 0.0), _seconds(value))
            else:
                group_has_rules = True
                for agent in group if value else ():
                    rules[agent].add(_rule(value, allow=field == "allow"))
        chosen = name if name in rules else b"*"
        self._rules = sorted(rules.get(chosen, ()), reverse=True)
        self.crawl_delay: float = delays.get(chosen, 0.0)
        self.sitemaps: list[str] = list(sitemaps)

    def allows(self, url: str) -> bool:
        """Takes a normalised URL. One that cannot be judged within MAX_MATCH_WORK is not allowed."""
        if not self._rules:
            return True
        target = _respell(target_of(url).encode(errors="replace"))
        if target == b"/robots.txt":
            return True
        # Inside a query, / and %2F are the same (the second example in section 2.2.2).
        path, mark, query = target.partition(b"?")
        queries = {query, query.replace(b"/", b"%2F"), query.replace(b"%2F", b"/")}
        spellings = [path + mark + query for query in queries]
        work = 0
        for rule in self._rules:
            for spelling in spellings:
                if spelling.startswith(rule.head):
                    if rule.matches(spelling):
                        return rule.allow
                    work += len(spelling)
                    if work > MAX_MATCH_WORK:
                        return False
        return True


def _records(body: bytes) -> Iterator[tuple[str, bytes]]:
    # Half a line can say the opposite of the whole, and a body that fills the limit may have been cut there.
    cut = len(body) >= MAX_ROBOTS_BYTES
    body = body[:MAX_ROBOTS_BYTES]
    if body.startswith((b"\xff\xfe", b"\xfe\xff")):
        body = body.decode("utf-16", errors="replace").encode()
    lines = _BOM.sub(b"", body).splitlines()
    if cut and not body.endswith((b"\n", b"\r")):
        del lines[-1:]
    for line in lines:
        match = _LINE.match(line.partition(b"#")[0])
        if match and (field := _FIELDS.get(match[1].lower().translate(None, b" -"))):
            yield field, match[2].strip()


def _token(text: bytes) -> bytes:
    match = _TOKEN.match(text)
    return match[0].lower() if match else b""


def _seconds(value: bytes) -> float:
    match = _DELAY.match(value)
    seconds = float(match[0].replace(b",", b".")) if match else 0.0
    return seconds if math.isfinite(seconds) else 0.0


def _rule(pattern: bytes, allow: bool) -> _Rule:
    anchored = pattern.endswith(b"$")
    parts = [_respell(part) for part in pattern.removesuffix(b"$").split(b"*")]
    length = len(b"*".join(parts)) + anchored
    rest = (*filter(None, parts[1:-1]), parts[-1]) if len(parts) > 1 else ()
    return _Rule(length, allow, parts[0], rest, anchored)


def _respell(text: bytes) -> bytes:
    """One spelling for rules and URLs: /?&=;+ as written, and any other octet either bare or escaped.

    A literal * or $ is thus always %2A or %24, which is how a rule names one (section 2.2.3).
    """

    def respell(match: re.Match[bytes]) -> bytes:
        octet = bytes.fromhex(match[1].decode()) if match[1] else match[0]
        return octet if _BARE.match(octet) else b"%%%02X" % octet[0]

    return _RESPELT.sub(respell, text)
