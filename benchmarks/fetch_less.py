"""What rules, learned parameters, the breaker and the slow lane save. `python -m benchmarks.fetch_less [PART…]`.

It takes about 13 minutes. The `blocked` part is idle for ten of them, and the others run meanwhile.
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness.crawls import Crawl, page_hits, until
from harness.learning import parameters
from tidecrawl.agents.admission.admit import read_message
from tidecrawl.agents.admission.screen import screen
from tidecrawl.infra.broker import kafka_for
from tidecrawl.infra.simweb import Hang, Host, SimWeb, Status, Text, violations
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import read_rule
from tidecrawl.schemas.settings import Settings


def healthy_rate(crawl: Crawl, *, hanging: int, healthy: int = 100, seconds: float = 30) -> float:
    """Requests a second to the healthy hosts, from when every hanging host has timed out once."""
    crawl.settings |= {"politeness.delay": 0.5, "politeness.start_delay": 0.5, "fetch.timeout": 10}
    with SimWeb([Host(default=Text("A page."))] * healthy + [Host(default=Hang())] * hanging) as web:
        counts = [400] * healthy + [20] * hanging
        crawl.run(
            "submit",
            "--from",
            crawl.file(web.url(h, f"/{n}") for h, k in enumerate(counts) for n in range(k)),
        )
        running, names = crawl.start("run", "gate", "fetch"), {web.host(n) for n in range(healthy)}

        def are_known():
            hits = page_hits(web)
            return len({hit.host for hit in hits if hit.hung_up or hit.status}) == healthy + hanging

        until(are_known, "a first answer or timeout from every host", 300, 2)
        start = time.time() + 1
        time.sleep(seconds + 1)
        rate = sum(hit.host in names and start <= hit.start < start + seconds for hit in web.log()) / seconds
        running.kill()
        return rate


def gate_ratio() -> float:
    dice, book = random.Random(0), Rulebook()
    for n in range(100_000):
        where = {"site": f"shop{n // 4}.test"} if n % 2 else {"host": f"www.shop{n // 4}.test"}
        place = {"pattern": f"/print/{n}$"} if n % 100 == 0 else {"path": f"/cart{n % 4}"}
        rule = read_rule((where if n % 500 else {}) | place | {"action": "drop"}, "")
        book.put(rule.id, rule)
    lines = [
        f"https://www.shop{dice.randrange(25_000)}.test/goods/{n}/view?color={n % 7}" for n in range(100_000)
    ]
    message = "\n".join(lines).encode()

    def seconds(book):
        began = time.process_time()
        for request in read_message(message, "0-0", 0):
            screen(request, book)
        return time.process_time() - began

    return min(seconds(book) for _ in range(3)) / min(seconds(Rulebook()) for _ in range(3))


def main() -> None:
    parts = sys.argv[1:] or ["gate", "blocked", "parameters", "hanging"]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        kafka = stack.enter_context(kafka_for(Settings(data=str(folder)))).settings.kafka.servers

        def crawl(name, **more):
            settings = {"name": name, "kafka.servers": kafka, "fetch.allow_networks": "127.0.0.0/8"}
            return stack.enter_context(Crawl(folder / name, settings | more))

        if "blocked" in parts:
            web = stack.enter_context(SimWeb([Host(default=Status(403))]))
            # Probing more often than by default makes the count harder to meet, and the recovery quicker to see.
            blocked = crawl("blocked", **{"politeness.delay": 0, "breaker.max_pause": 132})
            blocked.run("submit", "--from", blocked.file(web.url(0, f"/{n}") for n in range(5000)))
            blocked.start("run", "gate", "fetch")
            began = until(web.log, "a request")[0].start
        if "gate" in parts:
            print(f"gate: {gate_ratio():.2f} times as slow with 100,000 rules as with none", flush=True)
        if "parameters" in parts:
            result = parameters(crawl("parameters"), hosts=20, pages=5000, delay=0.2)
            print(f"parameters: {result}; {result.avoided:.1%} of the redundant fetches avoided", flush=True)
        if "hanging" in parts:
            alone, beside = (
                healthy_rate(crawl("alone"), hanging=0),
                healthy_rate(crawl("beside"), hanging=2000),
            )
            print(
                f"hanging: {beside:.1f} against {alone:.1f} requests a second, {beside / alone:.1%}",
                flush=True,
            )
        if "blocked" in parts:
            time.sleep(max(0, began + 600 - time.time()))
            print(
                f"blocked: {sum(hit.start < began + 600 for hit in web.log())} requests in ten minutes",
                flush=True,
            )
            web.replace(0, Host(default=Text("A page.")))
            until(
                lambda: len({hit.target for hit in page_hits(web) if hit.status == 200}) == 5000,
                "all",
                900,
                2,
            )
            print(f"blocked: all 5,000 fetched after it recovered; {len(violations(web.log(), 0))} overlaps")


if __name__ == "__main__":
    main()
