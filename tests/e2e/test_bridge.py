"""A crawl that reads other applications' topics."""

import json

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewTopic

from harness.crawls import page_hits, until
from tests.support.registries import avro, running_registry
from tidecrawl.infra.simweb import Host, SimWeb
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.io import clients


@pytest.fixture
def registry():
    with running_registry() as server:
        yield server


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
    assert outcomes[0] == {"outcome": "dropped", "meta": {"sku": "8"}}
    assert outcomes[1:] == [{"outcome": "fetched", "meta": meta} for meta in ({}, {}, {"sku": "7"}, {})]
    assert crawl.column("SELECT result FROM results ORDER BY final_url") == ["dropped", *["page"] * 4]
    dead = crawl.rows("SELECT stage, topic, offset FROM dead ORDER BY topic")
    assert [tuple(row.values()) for row in dead] == [("bridge", short, 0), ("bridge", table, 3)]
