"""`replay`, from the command line and headless, on what a real crawl left in Kafka."""

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from harness.crawls import page_hits, until
from tests.support.retention import delete_before
from tests.support.store_samples import page
from tidecrawl.console.replaying import Ask, replays, run_replay
from tidecrawl.console.runtime.services import connected
from tidecrawl.infra.simweb import Bytes, Host, SimWeb, Status
from tidecrawl.infra.store import open_store
from tidecrawl.infra.store.tables import rows
from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.errors import InputError
from tidecrawl.schemas.state import frontier as state
from tidecrawl.streams.admin.offsets import Offsets
from tidecrawl.streams.admin.topics import Topic
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.bindings import Bindings
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.submitter import Submitter

MANUAL = (Path(__file__).resolve().parents[2] / "docs" / "replay.md").read_text()
TEA = "<meta charset=utf-8><title>お茶</title><p>静岡の新茶は一袋 1,280 円です。今年もよい香りに仕上がりました。</p>"
# Notes each page that it is given, and stands still in the second batch while a file is there.
TRIPWIRE = """
import os, time

def note(page):
    with open("noted", "a") as file:
        print(page.url, file=file)
    while os.path.exists("hold") and len(open("noted").readlines()) > 100:
        time.sleep(0.05)
"""
COUNTED = ("stats_per_minute ORDER BY minute", "site_yield ORDER BY site", "fetches ORDER BY id")


def example(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def settings_of(crawl, *assignments):
    return load_settings(None, crawl.environment(), list(assignments), [])


def tables(crawl, *sources):
    with open_store(settings_of(crawl)) as store:
        return [store.rows(f"SELECT * FROM {source}") for source in sources]


def ends(settings):
    return Offsets(clients.connect(settings), settings).ends(Topic)


def test_a_new_analysis_reaches_every_page_and_clickhouse_is_rebuilt(crawl):
    routes = {"/tea": Bytes(TEA.encode()), "/empty": Bytes(b"<p></p>"), "/gone": Status(404)}
    with SimWeb([Host(routes=routes), Host(), Host()]) as web:
        urls = [web.url(n % 3, f"/{n}") for n in range(120)] + [web.url(0, path) for path in routes]
        crawl.run("crawl", "--from", crawl.file([*urls, urls[0], web.url(0, "/a.zip")]))
        log, settings = web.log(), settings_of(crawl)
        *counted, outcomes, before = tables(crawl, *COUNTED, "outcomes ORDER BY id", "pages ORDER BY url")
        (crawl.folder / "reading.py").write_text(example("python"))
        (crawl.folder / "crawl.toml").write_text(example("toml"))
        (crawl.folder / "tripwire.py").write_text(TRIPWIRE)

        written = ends(settings)
        dry = crawl.run(
            "replay", "extract", "--config", "crawl.toml", "--dry-run", "--site", web.host(0)
        ).stdout
        assert "fields['minutes']: none -> '" in dry and "41  would change" in dry and "and 21 more" in dry
        assert ends(settings) == written

        (crawl.folder / "hold").touch()
        command = [
            "replay",
            "extract",
            "--since",
            "1h",
            "--config",
            "crawl.toml",
            "--set",
            "extract.deadline=100",
        ]
        command += ["--set", "extract.analyses=reading:measure,tripwire:note"]
        running = crawl.start(*command)
        until(lambda: [each for each in replays(settings) if each.done], "a checkpoint")
        running.kill()
        (crawl.folder / "hold").unlink()
        (crawl.folder / "noted").unlink()
        done = crawl.run(*command)
        assert "Resuming at 100 of 122 messages" in done.stderr and "100% 122 of 122" in done.stderr
        assert "121  pages written" in done.stdout and "1  gave no page" in done.stdout
        assert len((crawl.folder / "noted").read_text().split()) in (21, 22)
        assert [(each.state, each.done, each.total) for each in replays(settings)] == [("done", 122, 122)]

        *rest, after = replayed = tables(crawl, *COUNTED, "outcomes ORDER BY id", "pages ORDER BY url")
        assert rest == [*counted, outcomes]
        kept = ("url", "fetched_at", "text")
        assert [[row[name] for name in kept] for row in after] == [
            [row[name] for name in kept] for row in before
        ]
        assert all(
            row["replayed"] and "+measure-" in row["extractor"] and row["fields"]["minutes"] for row in after
        )
        assert {row["url"]: row["fields"]["yen"] for row in after if "yen" in row["fields"]} == {
            urls[120]: "1280"
        }

        refusal = crawl.refusal("replay", "extract")
        assert "`measure` in extract.analyses" in refusal and "--allow-loss" in refusal
        assert tables(crawl, "pages ORDER BY url") == [after]
        run_replay(settings, Ask("extract", site=web.host(2), allow_loss=True))
        replayed = tables(crawl, *COUNTED, "outcomes ORDER BY id", "pages ORDER BY url")
        assert {row["host"] for row in replayed[-1] if not row["fields"]} == {web.host(2)}

        shutil.rmtree(settings.folder / "clickhouse")
        assert "would be added" in crawl.call("replay", "sink", "--dry-run").stdout
        with connected(settings, create=False) as services:
            bindings = Bindings(services.settings)
            deleted = bindings.load().current
            crawl.start("run", "sink")
            until(lambda: bindings.load().current != deleted, "the sink to claim its new database")
        with pytest.raises(InputError, match="run `tidecrawl replay sink` first"):
            run_replay(settings, Ask("gate"))
        run_replay(settings, Ask("sink", site=web.host(1)))
        assert [row["host"] for row in tables(crawl, "pages")[0]] == [web.host(1)] * 40
        assert "stored from `outcomes`" in crawl.call("replay", "sink").stdout
        assert tables(crawl, *COUNTED, "outcomes ORDER BY id", "pages ORDER BY url") == replayed

        # An older extractor made a page of a response that gives none now.
        [[fetch]] = tables(crawl, f"fetches WHERE url = '{urls[121]}'")
        junk = page(fetch["id"], urls[121], host=web.host(0), site=fetch["site"])
        with open_store(settings) as store:
            rows.write(store, [junk], [], [])
        done = crawl.call("replay", "extract", "--site", web.host(0), "--allow-loss")
        assert "1  rows removed" in done.stdout
        assert tables(crawl, f"pages WHERE url = '{urls[121]}'") == [[]]
        assert web.log() == log


def test_filters_rules_and_retention_beside_a_live_crawl(crawl):
    with SimWeb([Host(routes={"/gone": Status(404)}), Host()]) as web:
        settings = settings_of(crawl)
        crawl.call("rules", "add", "--path", "/cart", "--drop", "--id", "carts")
        crawl.start("run")

        def fetch(lines, outcomes):
            crawl.call("submit", "--from", crawl.file(lines))
            settled(outcomes)

        def settled(outcomes):
            offsets = Offsets(clients.connect(settings), settings)

            def count():
                return sum(offsets.ends([Topic.OUTCOMES]).values())

            until(lambda: count() >= outcomes and not any(lag.behind for lag in offsets.lags().values()))

        def marked():
            return {row["url"]: row["title"] for row in tables(crawl, "pages WHERE replayed")[0]}

        one, other, cart, later = web.url(0, "/1"), web.url(1, "/1"), web.url(0, "/cart/1"), web.url(1, "/2")
        fetch([{"url": one, "force": True}, other, web.url(0, "/gone"), cart, cart, web.url(1, "/cart/2")], 6)
        until(lambda: len(tables(crawl, "pages")[0]) == 2)
        middle = datetime.now(UTC).isoformat()
        web.replace(0, Host(routes={"/1": Bytes(TEA.encode())}))
        fetch([{"url": one, "force": True}, later], 8)
        until(lambda: len(tables(crawl, "extraction_rows FINAL")[0]) == 4)
        counted, log = tables(crawl, *COUNTED), web.log()

        def stop(replay):
            if replay.done:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            run_replay(settings, Ask("extract", until=middle), watch=stop)
        assert replays(settings)[0].state == "stopped"
        replay, said = run_replay(settings_of(crawl, "extract.markdown=true"), Ask("extract", until=middle))
        assert said[0].startswith("Starting over") and replay.counts == {"pages": 2}
        assert list(marked()) == [other]  # the newer fetch of `one` stays
        replay, said = run_replay(settings, Ask("extract", since=middle, site=web.host(0)))
        assert replay.counts == {"pages": 1} and marked()[one] == "お茶" and later not in marked()

        assert run_replay(settings, Ask("gate"))[0].counts == {"known": 5, "ruled_out": 3}
        assert (tables(crawl, *COUNTED), web.log()) == (counted, log)
        crawl.call("rules", "remove", "carts", "--no-resubmit")
        dry = crawl.call("replay", "gate", "--dry-run").stdout
        assert cart in dry and "2 URLs would be newly admitted" in dry
        # What the frontier does once a URL's time to live is over.
        forget(settings)
        done = crawl.run("replay", "gate", "--site", web.host(0))
        assert "1 URL newly admitted" in done.stdout and "`tidecrawl crawl`" in done.stderr
        assert "admitted" not in run_replay(settings, Ask("gate", site=web.host(0)))[0].counts
        [row] = until(
            lambda: tables(crawl, "outcomes WHERE startsWith(request_id, 'replay:gate-1+rules-')")[0]
        )
        assert (row["url"], row["outcome"]) == (cart, "fetched")
        settled(9)
        assert [hit.target for hit in page_hits(web)[5:]] == ["/cart/1"]
        sums = "(SELECT sum(dropped) AS dropped, sum(duplicates) AS duplicates FROM stats_per_minute)"
        assert tables(crawl, sums) == [[{"dropped": 3, "duplicates": 0}]]

        [copy] = tables(crawl, f"copy_rows FINAL WHERE url = '{other}'")[0]
        delete_before(settings, Topic.FETCHED, {copy["partition"]: copy["offset"] + 1})
        replay, said = run_replay(settings, Ask("extract", since="60d", site=web.host(1)))
        assert (
            said[0].startswith("Missing: retention has deleted the oldest") and "cache.retention" in said[0]
        )
        assert "the stored response of 1 URL" in said[1] and replay.counts == {"pages": 1}


def forget(settings):
    with Submitter(settings) as submitter:
        for partition in range(settings.kafka.partitions):
            with Follower(settings, Topic.FRONTIER_STATE, partition) as follower:
                for key in {entry.key for chunk in follower.catch_up() for entry in chunk}:
                    if key.startswith(state.URL):
                        submitter.send(Topic.FRONTIER_STATE, key, None, partition)
