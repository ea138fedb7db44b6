"""The CPU time of one page through the parse stage's reader, with 1 parser loaded and with 400.

Run as `python -m benchmarks.parser_cost`. With 400, the pages take turns among all the sites.
"""

import asyncio
import statistics
from datetime import UTC, datetime

import psutil

from harness.scores.products import DATA
from tidecrawl.agents.parse.reader import Reader
from tidecrawl.console.inputs.saved import load_page
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Fetched, Request
from tidecrawl.schemas.parsers import Field, Layout, Parser, Selector
from tidecrawl.schemas.settings import Extract, Settings

PAGES, ROUNDS = 400, 3


def parser_of(number: int) -> Parser:
    def field(xpath: str) -> Field:
        return Field(
            selectors=[Selector(css=f"#old{number:03}"), Selector(xpath=xpath, pattern=f"(.+)|{number:03}")]
        )

    fields = {
        "name": field("//h1"),
        "price": field("//*[contains(@class, 'price')]"),
        "title": field("//title"),
    }
    return Parser(
        site=f"shop{number}.example", version=1, layouts=[Layout(urls=(f"/{number}/*",), fields=fields)]
    )


def cpu() -> float:
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


async def main() -> None:
    files = sorted((DATA / "labelled" / "shop-sites").glob("*/0000.html.gz"))
    bodies = [pack(load_page(str(file), 1 << 30)) for file in files]
    costs: dict[int, list[float]] = {1: [], 400: []}
    for count in [*costs] * ROUNDS:
        parsers = {each.site: each for each in map(parser_of, range(count))}
        async with Reader(Settings(extract=Extract(workers=1)), parsers) as reader:
            for number in range(-1, PAGES):  # the first starts the worker
                request = Request(id="", url=f"https://shop{number % count}.example/{number % count}/x", at=0)
                body = bodies[number % len(bodies)]
                fetched = Fetched(
                    id="", at=datetime.now(UTC), request=request, status=200, headers=[], body=body
                )
                await reader.read(fetched)
                if number < 0:
                    began = cpu()
            costs[count].append(1000 * (cpu() - began) / PAGES)
    one, many = (statistics.median(each) for each in costs.values())
    print(f"CPU ms a page: {one:.1f} with 1 parser, {many:.1f} with 400, a ratio of {many / one:.2f}")


if __name__ == "__main__":
    asyncio.run(main())
