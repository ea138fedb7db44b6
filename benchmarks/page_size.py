"""Shows how the cost of a hostile page grows with its size. A ratio near 2 for twice the size is linear."""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime

from tidecrawl.agents.content.comparing.changes import essence_of
from tidecrawl.agents.content.text.body import read_body, warm_up
from tidecrawl.agents.content.text.results import Asked
from tidecrawl.agents.parse import page_products
from tidecrawl.agents.parse.worker_messages import Body
from tidecrawl.agents.spider import page_links
from tidecrawl.agents.spider.worker_messages import Job
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Request

URL = "https://example.com/"
NOW = datetime.now(UTC)
# What a page opens with, what it repeats with a number in the place of #, and what it ends with.
SHAPES = {
    "unclosed font": ("", "<font size=#>word # ", ""),
    "unclosed div": ("", "<div class=price>word # ", ""),
    "nested tables": ("", "<table><tr><td>word # ", ""),
    "nested lists": ("", "<ul><li>word # ", ""),
    "misnested": ("", "<b><p>word # </b>", ""),
    "stray end tags": ("<span>" * 400, "word # </x#>", ""),
    "attributes": ("<p ", "a#=1 ", ">words"),
    "links": ("", "<a href=/#>word #</a> ", ""),
    "paragraphs": ("", "<p>This is sentence #.</p>", ""),
    "headings": ("", "<h2>Part #</h2>", ""),
    "one wide row": ("<table><tr>", "<td>#", "</table>"),
    "one long word": ("<p>", "abcdef#", ""),
    "banners": ("<script src=a></script>", "<div class=cookie-bar>Cookies #<button>OK</button></div>", ""),
    "shadow roots": ("", "<div><template shadowrootmode=open><slot></slot></template>word #</div>", ""),
    "XHTML": ("<?xml version='1.0'?><html>", "<a/><![CDATA[word #]]><br/>", ""),
}


def _spider(packed: bytes) -> object:
    request = Request(id="r", url=URL, at=NOW.timestamp(), depth=1)
    return page_links.read(
        Job(request=request, packed=packed, headers=[], at=request.at, sitemaps=[], user_agent="")
    )


STAGES: dict[str, Callable[[bytes], object]] = {
    "extract": lambda packed: read_body(packed, NOW, URL, "", "", Asked(markdown=True, link_digests=True)),
    "spider": _spider,
    "parse": lambda packed: page_products.read(Body(URL, "", packed)),
    "recrawl": lambda packed: essence_of(URL, (packed, [], NOW)),
}


def cost(stage: str, shape: str, count: int) -> float:
    """In CPU milliseconds."""
    opening, part, end = SHAPES[shape]
    source = opening + "".join(part.replace("#", str(number)) for number in range(count)) + end
    packed = pack((source if shape == "XHTML" else f"<!doctype html>{source}").encode())
    start = time.process_time()
    STAGES[stage](packed)
    return (time.process_time() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stage", choices=STAGES, default="extract")
    parser.add_argument("--count", type=int, default=5000, help="repeats in the smallest page")
    options = parser.parse_args()
    counts = [options.count * times for times in (1, 2, 4)]
    warm_up()
    print(f"{'CPU ms at':<16}" + "".join(f"{count:>9,}" for count in counts) + "   ratios")
    for shape in SHAPES:
        small, middle, large = costs = [cost(options.stage, shape, count) for count in counts]
        figures = "".join(f"{each:>9,.0f}" for each in costs)
        print(f"{shape:<16}{figures}   {middle / small:.1f} {large / middle:.1f}", flush=True)


if __name__ == "__main__":
    main()
