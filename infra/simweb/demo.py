"""The web that `tidecrawl demo` crawls, and the URLs that it submits."""

import itertools
import random
from collections import deque
from collections.abc import Iterator

from .behaviours import Article, CookieGate, Redirect, Sequence, Status, Text
from .exchange import Behaviour
from .hostile import ScriptOnly
from .hosts import Host
from .web import SimWeb

_ROBOTS = "User-agent: *\nDisallow: /private/\n"
_SECTIONS = {"page": 88, "private": 3, "missing": 3, "moved": 3, "members": 1, "app": 1, "report": 1}
_BAD_LINES = ("not a URL", "mailto:editor@news.test", "http://", '{"link": "the wrong field"}')


def _host(latency: float, page: Behaviour, robots: str = _ROBOTS) -> Host:
    routes: dict[str, Behaviour] = {
        "/missing/*": Status(404),
        "/moved/*": Redirect("/archive", 301),
        "/members/*": CookieGate(),
        "/app/*": ScriptOnly(),
        "/report/*": Text("{}", content_type="application/json"),
    }
    return Host(latency=latency, robots=Text(robots), routes=routes, default=page)


def demo_hosts() -> list[Host]:
    return [
        *(_host(0.01 + n * 0.004, Article(2048 + n * 256, gzip=n % 2 == 0)) for n in range(36)),
        *(_host(0.05, Article(4096, "ja", encoding)) for encoding in ("shift_jis", "euc-jp", "utf-8") * 3),
        *(_host(latency, Article()) for latency in (0.8, 1.0, 1.5, 2.0, 3.0)),
        *(_host(0.03, Article(), f"{_ROBOTS}Crawl-delay: {delay}\n") for delay in (2, 2, 3, 5)),
        _host(0.05, Sequence([Status(503, retry_after=2), Article()])),
        _host(0.05, Sequence([Status(429, retry_after=3, as_date=True), Article()])),
        _host(0.05, Sequence([Status(500), Article()])),
        _host(0.02, Article(), "User-agent: *\nDisallow: /\n"),
        Host(latency=0.02),
        Host(latency=0.1),
    ]


def demo_urls(web: SimWeb) -> Iterator[str]:
    """An endless stream, the same on every run: about 5% repeats and 0.5% lines that the gate refuses."""
    chance = random.Random(0)
    recent: deque[str] = deque(maxlen=500)
    for number in itertools.count(1):
        roll = chance.random()
        if roll < 0.005:
            yield chance.choice(_BAD_LINES)
        elif roll < 0.055 and recent:
            yield chance.choice(recent) + chance.choice(("", "#comments"))
        else:
            [section] = chance.choices(list(_SECTIONS), list(_SECTIONS.values()))
            recent.append(web.url(chance.randrange(len(web.hosts)), f"/{section}/{number}"))
            yield recent[-1]
