"""The bridge: formats as tables, then a real broker."""

import io
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import fastavro
import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions, NewTopic
from msgspec.structs import replace

from harness.crawls import page_hits, until
from tidecrawl.agents.bridge.reading import Reader
from tidecrawl.agents.bridge.registry import RegistryAwayError
from tidecrawl.infra.simweb import Host, SimWeb
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.settings import Kafka, Settings, Source
from tidecrawl.streams import clients
from tidecrawl.streams.sources import Sources

A, B = "http://a.example/", "http://b.example/商品"
LINK = {"type": "record", "name": "Link", "fields": [{"name": "url", "type": ["null", "string"]}]}
EVENT = {"type": "record", "name": "Event", "fields": [{"name": "link", "type": "Link"}]}
SCHEMAS = {
    "/schemas/ids/1": {"schema": json.dumps(LINK)},
    "/schemas/ids/2": {"schema": json.dumps(EVENT), "references": [{"subject": "link", "version": 1}]},
    "/subjects/link/versions/1": {"schema": json.dumps(LINK)},
}


def reader(**source):
    return Reader(Settings(source=Source(**{"topics": ("theirs",)} | source)))


def avro(number, url):
    data = io.BytesIO()
    fastavro.schemaless_writer(data, LINK, {"url": url})
    return b"\0" + number.to_bytes(4) + data.getvalue()


@pytest.fixture
def registry():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.fault or (200 if self.path in SCHEMAS else 404))
            self.end_headers()
            if not server.fault:
                self.wfile.write(json.dumps(SCHEMAS.get(self.path, {"error_code": 40403})).encode())

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.url = 0, f"http://user:hush@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("path", "value", "urls"),
    [
        ("url", f"\ufeff{A}\r\n\n{B}\n", [A, B]),
        ("url", json.dumps(A), [A]),
        ("$.a.b", {"a": {"b": B}}, [B]),
        ("a[*].href", {"a": [{"href": A}, {}, 7, {"href": B}]}, [A, B]),
        ("a[-1]", {"a": [A, B]}, [B]),
        ("['page.url']", {"page.url": A}, [A]),
        ("リンク", {"リンク": [A, B]}, [A, B]),
    ],
)
def test_urls_are_found(path, value, urls):
    text = value if isinstance(value, str) else json.dumps(value)
    found = list(reader(url_path=path).read(text.encode(), "p"))
    assert [(each.url, each.tidecrawl.id) for each in found] == [
        (url, f"p-{n}") for n, url in enumerate(urls)
    ]


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b"", "empty"),
        (b"\xff", "not UTF-8"),
        (b'{"url": ', "not valid JSON"),
        (b'{"link": "x"}', "no URL at url"),
        (b'{"url": 7}', "not text"),
        (b'{"url": "ftp://a.example/"}', "ftp"),
        (avro(1, A), "set source.schema_registry"),
    ],
)
def test_a_useless_message_has_a_reason(value, reason):
    [said] = reader().read(value, "p")
    assert reason in said


def test_meta_is_text():
    value = b'{"url": "http://a.example/", "a": {"price": 1.10}, "new": true, "tags": [1, 2], "no": null}'
    [found] = reader(meta=("price=a.price", "new", "tags", "no", "absent")).read(value, "p")
    assert found.meta == {"price": "1.10", "new": "true", "tags": "[1,2]"}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("topics", ()),
        ("topics", ("^all.*",)),
        ("topics", ("crawl.urls",)),
        ("url_path", ""),
        ("url_path", "a..b"),
        ("meta", ("a=b", "a=c")),
        ("start", "yesterday"),
        ("schema_registry", "registry:8081"),
    ],
)
def test_a_wrong_setting_is_named(key, value):
    with pytest.raises(SettingError, match=f"source.{key}"):
        reader(**{key: value})


def test_avro_without_the_extra_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(SettingError, match=r"tidecrawl\[avro\]"):
        reader(schema_registry="http://127.0.0.1:1")


def test_avro_with_references_bad_data_and_an_absent_registry(registry):
    read = reader(schema_registry=registry.url, url_path="link.url").read
    for registry.fault, error in [(503, RegistryAwayError), (404, RegistryAwayError), (401, SettingError)]:
        with pytest.raises(error):
            list(read(avro(2, B), "p"))
    registry.fault = 0
    assert next(read(avro(2, B), "p")).url == B
    assert "not valid Avro" in next(read(avro(2, B)[:-3], "p"))
    assert "has no schemas/ids/9" in next(read(avro(9, B), "p"))


@pytest.mark.parametrize(
    ("start", "first"), [("earliest", 0), ("latest", 3), ("2020-01-02", 1), ("2999-01-01", 3)]
)
def test_the_start_counts_only_the_first_time(live_settings, start, first):
    name, admin = f"{live_settings.name}-theirs", clients.connect(live_settings)
    admin.create_topics([NewTopic(name, 1, config={"retention.ms": "-1"})])[name].result()
    producer = clients.producer(live_settings)
    for day in range(3):
        producer.produce(name, A, timestamp=(1_577_840_000 + day * 86_400) * 1000)
    producer.flush(60)
    sources = Sources(admin, replace(live_settings, source=Source(topics=(name,), start=start)))
    sources.pin()
    admin.create_partitions([NewPartitions(name, 2)])[name].result()
    until(lambda: len(admin.list_topics().topics[name].partitions) == 2)
    producer = clients.producer(live_settings)
    for partition in (0, 1):
        producer.produce(name, A, partition=partition)
    producer.flush(60)
    assert sources.positions() == ({(name, 0): first}, {(name, 1): 0})
    assert sources.lag() == (5 - first, 0)


def test_a_crawl_reads_transactions_tombstones_and_avro_and_a_redelivery_counts_once(crawl, kafka, registry):
    name, admin = crawl.settings["name"], clients.connect(Settings(kafka=Kafka(servers=kafka)))
    table, short, group = f"{name}-table", f"{name}-short", f"{name}.bridge"
    made = [NewTopic(table, 1, config={"cleanup.policy": "compact"}), NewTopic(short, 1)]
    for answer in admin.create_topics(made).values():
        answer.result()
    crawl.settings |= {"source.topics": f"{table},{short}", "source.meta": "sku"}
    crawl.settings["source.schema_registry"] = registry.url
    producer = Producer({"bootstrap.servers": kafka, "transactional.id": name})
    producer.init_transactions(60)

    def send(topic, values, end=producer.commit_transaction):
        producer.begin_transaction()
        for key, value in enumerate(values):
            producer.produce(topic, value, str(key))
        producer.flush(60)
        end(60)

    with SimWeb([Host()]) as web:
        first = json.dumps({"url": web.url(0, "/json"), "sku": 7})
        send(table, [first, None, web.url(0, "/bare"), '{"sku": 8}', avro(1, web.url(0, "/avro"))])
        send(table, [web.url(0, "/aborted")], producer.abort_transaction)
        registry.fault = 503
        running = crawl.start("crawl")
        until(lambda: "Waiting for it" in running.stderr or running.process.poll() is not None, "the outage")
        registry.fault = 0
        assert running.wait() == 0
        assert "LOST" not in running.stderr
        assert "hush" not in running.stderr

        send(short, [web.url(0, "/lost"), web.url(0, "/lost-too"), web.url(0, "/kept")])
        for answer in admin.delete_records([TopicPartition(short, 0, 2)]).values():
            answer.result()
        clients.Commits(Settings(kafka=Kafka(servers=kafka)), group).set([TopicPartition(table, 0, 0)])
        bridge = crawl.status()["stages"]["bridge"]
        assert (bridge["lag"], bridge["lost"]) == (10, 2)
        assert f"LOST: retention deleted 2 messages of {short}[0]" in crawl.run("crawl").stderr
        assert sorted(hit.target for hit in page_hits(web)) == ["/avro", "/bare", "/json", "/kept"]
    outcomes = crawl.rows("SELECT outcome, meta FROM outcomes ORDER BY url")
    assert outcomes == [{"outcome": "fetched", "meta": meta} for meta in ({}, {}, {"sku": "7"}, {})]
    dead = crawl.rows("SELECT stage, topic, offset FROM dead ORDER BY topic")
    assert [tuple(row.values()) for row in dead] == [("bridge", short, 0), ("bridge", table, 3)]
