"""A stream of URLs with useless query parameters, one of which starts to matter halfway."""

import random
from collections import defaultdict
from typing import NamedTuple

from harness.crawls import Crawl, page_hits
from tidecrawl.infra.simweb import Catalogue, Host, SimWeb

SPELLINGS = 10  # URLs for each page
ROUTES = {
    "/item": Catalogue(("id",)),
    "/list/*": Catalogue(("page",)),
    "/news/*": Catalogue(("lang",)),
    "/product/*": Catalogue(),
    "/search": Catalogue(("q", "sort")),
    "/offer/*": Catalogue(),
}
FLIPPED = ROUTES | {"/offer/*": Catalogue(("v",))}


class Learning(NamedTuple):
    urls: int
    pages: int
    fetches: int
    lost: int

    @property
    def avoided(self) -> float:
        return 1 - (self.fetches - self.pages) / (self.urls - self.pages)


def _pages(host: int, hosts: int, count: int) -> list[tuple[str, int | None]]:
    """Targets, each with the half of the stream that it must be in, if any. TOKEN is a random value."""
    if host == hosts - 1:  # `v` starts to matter halfway
        early = [(f"/offer/{n}?v=TOKEN", 0) for n in range(count // 2)]
        return early + [(f"/offer/{n // 2}?v={'bc'[n % 2]}", 1) for n in range(count - len(early))]
    kinds = [
        lambda n: f"/item?id={n}",
        lambda n: f"/list/c{n // 10}?page={n % 10}",
        lambda n: f"/news/{n // 2}?lang={('en', 'ja')[n % 2]}",
        lambda n: (
            f"/product/{n}?sort=TOKEN" if n % 5 else f"/search?q=w{n // 10}&sort={('new', 'price')[n % 2]}"
        ),
    ]
    return [(kinds[host % 4](n), None) for n in range(count)]


def parameters(crawl: Crawl, *, hosts: int, pages: int, delay: float, short: bool = False) -> Learning:
    """With `short`, the host that changes has only the parameter that starts to matter.

    Otherwise the learner checks its other parameter against each page that changed, one page a second.
    """
    dice = random.Random(0)
    crawl.settings |= {"politeness.delay": delay, "politeness.start_delay": delay}
    with SimWeb([Host(routes=ROUTES) for _ in range(hosts)]) as web:
        halves, wanted = defaultdict(list), set()
        for host in range(hosts):
            for target, half in _pages(host, hosts, pages // hosts):
                routes = FLIPPED if half else ROUTES
                wanted.add(web.host(host) + Host(routes=routes).behaviour(target).identity(target))
                for _ in range(SPELLINGS):
                    spelt = target if short and half is not None else f"{target}&from{host}=TOKEN"
                    spelt += f"&via{host}=m{dice.randrange(5)}" * (host % 3 == 0)
                    spelt = spelt.replace("TOKEN", f"{dice.getrandbits(32):x}")
                    halves[dice.randrange(2) if half is None else half].append(web.url(host, spelt))
        for half in (0, 1):
            dice.shuffle(halves[half])
            crawl.run("crawl", "--from", crawl.file(halves[half]), timeout=900)
            web.replace(hosts - 1, Host(routes=FLIPPED))
        stored = {title.removeprefix("Notes from ") for title in crawl.column("SELECT title FROM pages")}
        return Learning(
            len(halves[0]) + len(halves[1]), len(wanted), len(page_hits(web)), len(wanted - stored)
        )
