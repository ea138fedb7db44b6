"""The simulated web of the race: HTTPS with keep-alive, gzip, real pages and varied latency."""

import gzip
import random
import re
from pathlib import Path

import trustme

from harness.scores.extraction import DATA
from tidecrawl.infra.simweb import Article, Bytes, Host, SimWeb, Text, Tls

PAGES_A_HOST = 20
ROBOTS = Text("User-agent: *\nDisallow: /private/\n")


def real_pages(data: Path = DATA) -> list[Bytes]:
    files = sorted([*data.glob("articles/html/*.html.gz"), *data.glob("pages/*/*.html.gz")])
    random.Random(0).shuffle(files)
    packed = [file.read_bytes() for file in files if not file.parent.name.startswith("charsets")]
    # A page that refreshes would lead the crawl off the simulated web.
    refresh = re.compile(rb"http-equiv\W*refresh", re.IGNORECASE)
    headers = {"Content-Encoding": "gzip"}
    return [Bytes(body, headers=headers) for body in packed if not refresh.search(gzip.decompress(body))]


def is_disallowed(hit) -> bool:
    return hit.path.startswith("/private/")


class Authority:
    """Gives each host a certificate of its own, under an intermediate, as the web's are."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        root = trustme.CA()
        self._issuer = root.create_child_ca()
        self.file = folder / "ca.pem"
        root.cert_pem.write_to_path(self.file)

    def tls(self, index: int) -> Tls:
        path = self._folder / f"{index}.pem"
        if not path.exists():
            self._issuer.issue_cert(SimWeb.address(index)).private_key_and_cert_chain_pem.write_to_path(path)
        return Tls(path)


def fast_hosts(count: int, authority: Authority, pages: list[Bytes]) -> list[Host]:
    """Each has twenty sections, and any path in one gives that section's page."""
    dice = random.Random(1)
    pages = pages or [Article(60_000, gzip=True)]
    return [
        Host(
            latency=min(0.5, dice.lognormvariate(-2.8, 0.8)),  # a median of 60 ms
            robots=ROBOTS,
            routes={f"/{n}/*": pages[(index * PAGES_A_HOST + n) % len(pages)] for n in range(PAGES_A_HOST)},
            tls=authority.tls(index),
        )
        for index in range(count)
    ]


def shuffled_urls(web: SimWeb) -> list[str]:
    """Every page once, and a disallowed one on each tenth host."""
    hosts = range(len(web.hosts))
    urls = [web.url(index, f"/{n}/page") for index in hosts for n in range(PAGES_A_HOST)]
    urls += [web.url(index, "/private/page") for index in hosts[::10]]
    random.Random(2).shuffle(urls)
    return urls
