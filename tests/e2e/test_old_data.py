"""Today's code on the messages and rows that version 1 left, in tests/fixtures/v1."""

import hashlib
import json
import time
from importlib.resources import files
from pathlib import Path

import msgspec
from confluent_kafka import TopicPartition

from harness.crawls import until
from tidecrawl.agents.admission.admit import read_message
from tidecrawl.infra.store import migrate, open_store
from tidecrawl.infra.store.reports.url_history import story_of
from tidecrawl.schemas import migrations
from tidecrawl.schemas.admitted import Admitted
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.messages import Outcome, Request
from tidecrawl.schemas.output.pages import Page
from tidecrawl.schemas.policy.exemptions import AllowedHost
from tidecrawl.schemas.settings import DAY, Settings
from tidecrawl.schemas.state.status import Backlog
from tidecrawl.streams.admin.offsets import Offsets
from tidecrawl.streams.admin.topics import READS, Topic, group_of
from tidecrawl.streams.io import clients
from tidecrawl.streams.io.codecs import decode
from tidecrawl.streams.io.follow import Follower
from tidecrawl.streams.io.submitter import Submitter

FOLDER = Path(__file__).parents[1] / "fixtures" / "v1"
CAPTURED = 1_798_179_441
ONE, TWO = "http://127.1.0.1:40257", "http://127.1.0.2:40257"
STATS = {"minute": "2026-12-25 06:17:00", "requests": 4, "fetched": 4, "ok": 1, "extracted": 1, "bytes": 498}
STATS |= {"failed": 1, "disallowed": 1, "dropped": 0, "duplicates": 0, "unread": 0, "items": 0}


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def messages(topic):
    def raw(line, name):
        return line[name].encode() if name in line else bytes.fromhex(line[f"{name}_hex"])

    found = lines(FOLDER / "topics" / f"{topic}.jsonl")
    return [(raw(line, "key"), raw(line, "value"), line["partition"]) for line in found]


def load_tables(settings, monkeypatch):
    first = {1: migrate.known()[1]}
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "known", lambda: first)
        with open_store(settings, owner=True) as store:
            for path in (FOLDER / "tables").iterdir():
                store.insert(path.stem, lines(path))
            store.execute(
                "INSERT INTO dead_rows SELECT * REPLACE (unhex(key) AS key, unhex(value) AS value) FROM dead"
            )
            assert migrate.version_of(store) == 1


def made_recent(value, seconds):
    """Moves the times in a state record, which would otherwise have expired, and nothing else."""
    if isinstance(value, dict):
        return {key: made_recent(inner, seconds) for key, inner in value.items()}
    return value + seconds if isinstance(value, float) and abs(value - CAPTURED) < 30 * DAY else value


def skip_to_end(admin, settings, stage):
    """False if it did not take, as while a new broker has no group coordinator."""
    offsets = Offsets(admin, settings)
    committed, ends = offsets.committed(stage), offsets.ends(READS[stage])
    marks = [TopicPartition(topic.of(settings), number, end) for (topic, number), end in ends.items()]
    clients.Commits(settings, group_of(settings, stage)).set(marks)
    return committed == ends


def test_the_first_migration_is_unchanged():
    text = (files(migrations) / "0001_tables.sql").read_text("utf-8")
    digest = "71a504c773b8da70d2304e140bb7ea6e3ec5a0e7672edf2bfcad71fe0754a75f"
    assert hashlib.sha256(text.encode()).hexdigest() == digest, "add a migration instead"


def test_old_messages_read_the_same():
    def read(kind, topic):
        return [decode(kind, value) for _, value, _ in messages(topic)]

    urls = [f"{ONE}/{path}" for path in ("gone", "old", "private", "tide")] + [f"{TWO}/{n}" for n in "123"]
    gated = [each for _, value, _ in messages("urls") for each in read_message(value, "0", 0)]
    assert sorted(each.url for each in gated if isinstance(each, Request)) == urls
    assert sorted(request.url for each in read(Admitted, "admitted") for request in each.requests) == urls
    reasons = sorted(each.reason for each in read(Outcome, "outcomes"))
    assert reasons == ["", "http_301", "http_404", "http_429", "robots"]
    assert [(each.title, each.meta) for each in read(Page, "pages")] == [("潮の満ち引き", {"sku": "潮-1"})]
    assert [each.value for each in read(Dead, "dead")] == [b"\xff not a URL"]
    assert [each.host for each in read(AllowedHost, "control")] == ["127.1.0.1"]
    assert [(each.queued, each.retrying) for each in read(Backlog, "status")] == [(2, 1), (0, 0), (0, 0)]
    assert {key[:1] for key, _, _ in messages("frontier-state")} == {b"u", b"r", b"h", b"o"}


def test_old_rows_read_the_same_after_the_migrations(tmp_path, monkeypatch):
    settings = Settings(data=str(tmp_path))
    load_tables(settings, monkeypatch)
    with open_store(settings) as store:
        assert migrate.version_of(store) == max(migrate.known()) > 1
        for view, table in {"pages": "page", "fetches": "fetch", "outcomes": "outcome"}.items():
            old = lines(FOLDER / "tables" / f"{table}_rows.jsonl")
            names = [name for name in old[0] if name != "url_key"]
            now = store.rows(f"SELECT {', '.join(names)} FROM {view}")
            assert sorted(now, key=str) == sorted(
                ({name: row[name] for name in names} for row in old), key=str
            )
        assert store.rows(f"SELECT {', '.join(STATS)} FROM stats_per_minute") == [STATS]
        assert store.rows("SELECT hex(value) AS value FROM dead") == [{"value": "FF206E6F7420612055524C"}]
        story = story_of(store, f"{ONE}/old")
        assert (story.state, story.page["title"]) == ("page", "潮の満ち引き")


def test_an_old_crawl_resumes(live_settings, crawl, monkeypatch):
    # No address is allowed, so a URL that is wrongly fetched fails without a connection.
    del crawl.settings["fetch.allow_networks"]
    crawl.settings |= {"name": live_settings.name, "clickhouse.retention": 0, "clickhouse.page_retention": 0}
    load_tables(live_settings, monkeypatch)
    age = time.time() - CAPTURED - 120
    with Submitter(live_settings) as submitter:
        for topic in ("urls", "admitted", "frontier-state", "fetched", "pages", "outcomes", "dead"):
            for key, value, partition in messages(topic):
                if topic == "frontier-state":
                    value = msgspec.msgpack.encode(made_recent(msgspec.msgpack.decode(value), age))
                submitter.send(Topic(topic), key, value, partition)
    # The gate and the frontier had read everything. The other two stages read their topics again.
    admin = clients.connect(live_settings)
    until(lambda: all(skip_to_end(admin, live_settings, stage) for stage in ("gate", "fetch")), "commits")

    result = crawl.run("crawl", "--from", crawl.file([f"{ONE}/tide", f"{ONE}/private/more", f"{TWO}/3"]))

    assert "3 URLs still waiting:\n  127.1.0.2: 2 URLs parked" in result.stdout
    assert "(Retry-After)\n  1 URL to be tried again" in result.stdout
    old = {row["id"] for row in lines(FOLDER / "tables" / "outcome_rows.jsonl")}
    with open_store(live_settings) as store:
        rows = store.rows("SELECT * FROM outcomes ORDER BY url")
        assert store.rows("SELECT title FROM pages") == [{"title": "潮の満ち引き"}]
        assert store.rows("SELECT count() AS n FROM fetches") == [{"n": 4}]
    assert [(row["url"], row["outcome"], row["reason"]) for row in rows if row["id"] not in old] == [
        (f"{ONE}/private/more", "disallowed", "robots"),
        (f"{ONE}/tide", "duplicate", "seen"),
        (f"{TWO}/3", "duplicate", "queued"),
    ]
    assert len(rows) == 8
    [(_, first, partition)] = messages("pages")
    with Follower(live_settings, Topic.PAGES, partition, 1) as follower:
        [page] = [decode(Page, entry.value) for chunk in follower.catch_up() for entry in chunk]
    assert page.fetch_id == decode(Page, first).fetch_id
    assert (page.title, page.meta, page.language) == ("潮の満ち引き", {"sku": "潮-1"}, "ja")
    assert page.text.startswith("潮は一日に二度満ち、二度引く。")
