"""What a crawl remembers from one run to the next, and how it stops, waits and shares."""

import json
import os
import pty
import re
import subprocess
import threading
from collections import Counter

from confluent_kafka import Producer

from harness.clickhouse_front import running_front
from harness.crawls import COMMAND, page_hits, until
from tidecrawl.infra.simweb import Host, Redirect, SimWeb, Status, violations


def counts(web):
    return Counter(hit.target for hit in page_hits(web))


def test_seen_urls_wait_for_force_or_their_ttl_and_failed_ones_do_not(crawl):
    with SimWeb(
        [Host(routes={"/down": Status(503), "/via": Redirect("/down2"), "/down2": Status(503)})]
    ) as web:
        crawl.settings["fetch.tries"] = 1
        page, down, via = (web.url(0, target) for target in ("/page", "/down", "/via"))
        brief = {"url": web.url(0, "/brief"), "ttl": 0.5}
        crawl.run("crawl", page, down, via, "--from", crawl.file([brief], "a.jsonl"))
        web.replace(0, Host(routes={"/via": Redirect("/down2")}))
        with crawl.stages_running():
            again = crawl.call("crawl", page, down, via, brief["url"])
            assert "1 URL was already seen" in again.stdout and "--refresh" in again.stdout
            assert counts(web) == {"/page": 1, "/down": 2, "/via": 2, "/down2": 2, "/brief": 2}
            crawl.call("crawl", page, "--force")
        assert counts(web)["/page"] == 2
        assert sum(hit.target == "/robots.txt" for hit in web.log()) == 1
        assert crawl.value("SELECT count() FROM pages") == 4


def test_ctrl_c_stops_and_crawl_resumes_with_nothing_repeated(crawl):
    crawl.settings["politeness.delay"] = 0.2
    with SimWeb([Host(latency=0.05) for _ in range(6)]) as web:
        urls = [web.url(host, f"/{host}/{n}") for host in range(6) for n in range(25)]
        running = crawl.start("crawl", "--from", crawl.file(urls))
        until(lambda: len(page_hits(web)) >= 12, "the first pages")
        workers = running.children()
        assert running.stop() == 0
        assert "still waiting" in running.stdout and "resumes" in running.stdout
        until(
            lambda: not any(each.is_running() and each.status() != "zombie" for each in workers),
            "workers to end",
        )
        waiting = next(
            url for url in reversed(urls) if not any(url.endswith(hit.target) for hit in web.log())
        )
        assert "in the queue of" in crawl.call("why", waiting).stdout
        crawl.run("crawl")
        assert sorted(counts(web).values()) == [1] * len(urls)
        assert violations(web.log(), 0.2) == []
        assert crawl.value("SELECT count() FROM pages") == len(urls)


def test_a_long_retry_after_parks_the_host_across_runs(crawl):
    with SimWeb([Host(default=Status(429, retry_after=3600)), Host()]) as web:
        done = crawl.run("crawl", web.url(0, "/a"), web.url(0, "/b"), web.url(1))
        assert "2 URLs still waiting" in done.stdout
        assert re.search(rf"{web.host(0)}: 1 URL parked for \d+ min \(Retry-After\)", done.stdout)
        crawl.run("crawl", web.url(0, "/c"))
        assert counts(web) == {"/a": 1, "/": 1}
        assert "Retry-After" in crawl.call("why", web.url(0, "/c")).stdout


def test_run_takes_urls_from_any_producer_and_a_second_crawl_joins_it(crawl, kafka):
    with SimWeb([Host()]) as web:
        running = crawl.start("run")
        until(lambda: "Produce URLs" in running.stderr, "the topics")
        producer = Producer({"bootstrap.servers": kafka})
        topic = f"{crawl.settings['name']}.urls"
        producer.produce(topic, web.url(0, "/bare"), key="any")
        producer.produce(
            topic, f"{json.dumps({'url': web.url(0, '/json'), 'new': 1})}\n{{broken\n{web.url(0, '/3')}"
        )
        producer.produce(topic, b"\xff\xfe")
        producer.flush()
        joined = crawl.run("crawl", web.url(0, "/joined"))
        assert "Another command runs" in joined.stderr
        assert counts(web) == dict.fromkeys(["/bare", "/json", "/3", "/joined"], 1)
        dead = crawl.rows("SELECT hex(value) AS value, reason FROM dead ORDER BY value")
        assert [bytes.fromhex(row["value"]) for row in dead] == [b"{broken", b"\xff\xfe"]
        assert "UTF-8" in dead[1]["reason"]
        assert {stage["workers"] for stage in crawl.status()["stages"].values()} == {1}
        assert running.stop() == 0


def test_a_stopped_reader_warns_and_a_running_one_that_is_behind_slows_fetching(crawl):
    crawl.settings |= {"fetch.max_lag": 5, "fetch.rate": 20, "kafka.session_timeout": 60}
    with SimWeb([Host() for _ in range(10)]) as web:
        crawl.call("submit", "--from", crawl.file(web.url(n % 10, f"/{n}") for n in range(3000)))
        fetching = crawl.start("run", "gate", "fetch")
        until(lambda: "extract stage is not running" in fetching.stderr, "the warning")
        before = len(web.log())
        until(lambda: len(web.log()) > before + 50, "fetching to go on")
        starts = [hit.start for hit in web.log()]
        assert (len(starts) - 1) / (starts[-1] - starts[0]) < 25
        extracting = crawl.start("run", "extract")
        until(lambda: crawl.status()["stages"]["extract"]["workers"], "the reader")
        extracting.stage("extract").suspend()
        seen = []
        until(
            lambda: seen.append(len(web.log())) or (len(seen) > 30 and seen[-30] == seen[-1]),
            "fetching to pause",
        )
        assert seen[-1] < 3000
        extracting.stage("extract").resume()
        until(lambda: len(web.log()) > seen[-1] + 20, "fetching to resume")


def test_a_clickhouse_server_takes_the_embedded_ones_place(crawl, tmp_path):
    with SimWeb([Host()]) as web, running_front(tmp_path / "server") as front:
        crawl.run("--clickhouse", front.url, "crawl", web.url(0))
        assert (
            crawl.run("sql", "SELECT url FROM pages", "--clickhouse", front.url).stdout == web.url(0) + "\n"
        )
        assert not (crawl.folder / "data" / "clickhouse").exists()


def test_a_terminal_gets_a_live_display(crawl):
    crawl.settings["politeness.delay"] = 0.5
    with SimWeb([Host()]) as web:
        ours, theirs = pty.openpty()
        shown = bytearray()

        def read():
            try:
                while data := os.read(ours, 4096):
                    shown.extend(data)
            except OSError:
                os.close(ours)

        threading.Thread(target=read, daemon=True).start()
        arguments = [*COMMAND, "crawl", *(web.url(0, f"/{n}") for n in range(400))]
        environment = crawl.environment() | {"TERM": "xterm", "COLUMNS": "120"}
        with subprocess.Popen(
            arguments, env=environment, stdout=subprocess.DEVNULL, stderr=theirs
        ) as process:
            try:
                until(lambda: re.search(rb"[1-9]\d* pages \(\d+/min\)", shown), "a rate on the terminal")
            finally:
                process.terminate()
                os.close(theirs)
        assert b"queued on 1 host" in shown
