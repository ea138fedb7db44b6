"""A crawl on three brokers, one of which is killed: is every URL fetched and stored once, and politely?"""

import json
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from harness.crawls import Crawl, page_hits, until
from tidecrawl.infra.broker import Node, find_runtime, free_port, node_properties
from tidecrawl.infra.broker.node import HOST, new_cluster_id
from tidecrawl.infra.simweb import Host, SimWeb, violations
from tidecrawl.schemas.settings import MIB, Kafka, Settings
from tidecrawl.streams.io.clients import connect

HOSTS, PAGES, DELAY = 30, 100, 0.2


@contextmanager
def cluster(folder: Path) -> Iterator[tuple[dict[int, Node], str]]:
    settings, cluster_id = Settings(), new_cluster_id()
    runtime = find_runtime(settings.local)
    ports: list[int] = []
    while len(ports) < 6:
        ports.append(free_port(*ports))
    nodes = {number: Node(folder / f"broker-{number}") for number in range(3)}
    shared: dict[str, str | int] = {
        "controller.quorum.voters": ",".join(f"{n}@{HOST}:{ports[3 + n]}" for n in nodes),
        "offsets.topic.replication.factor": 3,
        "broker.session.timeout.ms": 9000,
    }
    with ExitStack() as stack:
        for n, node in nodes.items():
            properties = node_properties(settings, ports[n], ports[3 + n]) | shared | {"node.id": n}
            node.format(runtime, properties, cluster_id)
            stack.callback(kill, node)  # the last of a quorum cannot stop cleanly
            node.launch(runtime, properties, ports[n], ports[3 + n], 256 * MIB)
        for node in nodes.values():
            node.wait_ready()
        yield nodes, ",".join(f"{HOST}:{port}" for port in ports[:3])


def kill(node: Node) -> None:
    if process := node.process():
        process.kill()
        until(lambda: not node.running(), "the broker's end")


def coordinator(servers: str, name: str) -> tuple[int, int]:
    """The broker that coordinates the fetch stage, and how many of the crawl's partitions it leads."""
    admin, group = connect(Settings(kafka=Kafka(servers=servers))), f"{name}.fetch"
    number = admin.describe_consumer_groups([group])[group].result().coordinator.id
    topics = [
        each for key, each in admin.list_topics(timeout=30).topics.items() if key.startswith(f"{name}.")
    ]
    return number, sum(part.leader == number for topic in topics for part in topic.partitions.values())


def main() -> int:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tidecrawl-")))
        nodes, servers = stack.enter_context(cluster(folder))
        web = stack.enter_context(SimWeb([Host() for _ in range(HOSTS)]))
        crawl = stack.enter_context(Crawl.quick(folder / "crawl", servers))
        crawl.settings |= {"kafka.replication": 3, "kafka.session_timeout": Kafka().session_timeout}
        crawl.settings |= {"politeness.delay": DELAY, "politeness.start_delay": DELAY}
        urls = {web.url(host, f"/{page}") for host in range(HOSTS) for page in range(PAGES)}
        running = crawl.start("crawl", "--from", crawl.file(sorted(urls)))
        until(lambda: page_hits(web) or running.process.poll() is not None, "the first request", 300)
        victim, led = coordinator(servers, str(crawl.settings["name"]))
        until(lambda: len(page_hits(web)) >= len(urls) // 3, "a third of the crawl", 300)
        kill(nodes[victim])
        before = len(page_hits(web))
        print(f"killed broker {victim} after {before:,} requests", file=sys.stderr)
        status = running.wait(900)
        print(running.stderr, file=sys.stderr)
        hits = Counter((hit.host, hit.target) for hit in page_hits(web))
        stored = Counter(crawl.column("SELECT url FROM pages"))
        counted = crawl.value("SELECT count() FROM fetches")
        faults = {
            "exit_status": status,
            "never_requested": len(urls) - len(hits),
            "not_stored": len(urls - stored.keys()),
            "stored_twice": stored.total() - len(stored),
            "counted_twice": max(0, counted - hits.total()),
            "impolite": len(violations(web.log(), DELAY)),
            "killed_too_late": int(before >= len(urls)),
        }
        facts = {"urls": len(urls), "requests_before_kill": before, "partitions_led": led}
        print(json.dumps(facts | {"repeated_requests": hits.total() - len(hits)} | faults))
    return int(any(faults.values()))


if __name__ == "__main__":
    sys.exit(main())
