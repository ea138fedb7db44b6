"""Local Kafka's life: sharing, crashes and port clashes, on the real broker."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

from tidecrawl.infra.broker import Node, find_runtime, free_port, kafka_for, node_properties
from tidecrawl.infra.broker.node import is_free, wait_until
from tidecrawl.infra.processes.locks import locked
from tidecrawl.schemas.errors import ServiceError, SettingError
from tidecrawl.schemas.settings import MIB, Kafka, Local, Settings

USER = """
import sys
from tidecrawl.infra.broker import kafka_for
from tidecrawl.schemas.settings import Settings
with kafka_for(Settings(data=sys.argv[1])) as broker:
    print(broker.settings.kafka.servers, flush=True)
    sys.stdin.read()
"""


def user(folder):
    command = [sys.executable, "-c", USER, str(folder)]
    environment = {**os.environ, "LC_ALL": "C"}
    return subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
    )


def client(broker, **more):
    return {"bootstrap.servers": broker.settings.kafka.servers, "log_level": 0, **more}


def topics(broker):
    return set(AdminClient(client(broker)).list_topics(timeout=60).topics)


def create(broker, topic):
    admin = AdminClient(client(broker))
    admin.create_topics([NewTopic(topic, 1)])[topic].result(60)


def first_message(broker, topic):
    with closing(Consumer(client(broker, **{"group.id": "g"}))) as consumer:
        consumer.assign([TopicPartition(topic, 0, 0)])
        return consumer.poll(120).value()


def kill(node):
    node.process().kill()
    assert wait_until(lambda: not node.running() and is_free(node.record().port), 60)


def test_named_servers_start_nothing(tmp_path):
    settings = Settings(data=str(tmp_path / "data"), kafka=Kafka(servers="127.0.0.1:9"))
    with kafka_for(settings) as broker:
        assert (broker.settings, broker.local, broker.revive()) == (settings, False, False)
    assert not settings.folder.exists()


def test_a_killed_broker_comes_back_once_on_its_port_with_its_messages(tmp_path):
    settings = Settings(data=str(tmp_path / "クロール data,1"))
    node = Node(settings.folder / "kafka")
    (node.folder / "formatting-killed" / "data").mkdir(parents=True)
    (node.folder / "broker.json").write_text('{"port": 2')
    body = os.urandom(15 * MIB)
    with kafka_for(settings) as broker, kafka_for(settings) as second:
        assert broker.local and not broker.revive()
        assert not list(node.folder.glob("formatting-*"))
        process = node.process()
        assert os.getsid(process.pid) == process.pid
        assert {c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}

        create(broker, "big")
        producer = Producer(client(broker, **{"transactional.id": "t", "message.max.bytes": 16 * MIB}))
        producer.init_transactions(120)
        producer.begin_transaction()
        producer.produce("big", body)
        producer.commit_transaction(120)
        assert producer.list_topics("absent", timeout=60).topics["absent"].error
        del producer
        # A commit's marker is written after the reply, and Kafka can lose it to a kill in between.
        assert first_message(broker, "big") == body

        kill(node)
        port = node.record().port
        with socket.create_server(("127.0.0.1", port)), pytest.raises(ServiceError, match=f"{port}.*in use"):
            broker.revive()
        with ThreadPoolExecutor(2) as threads:
            assert sorted(threads.map(lambda each: each.revive(), [broker, second])) == [False, True]

        assert "absent" not in topics(broker)
        assert first_message(broker, "big") == body
    assert not broker.revive() and not node.running()
    assert (node.folder / "data" / ".kafka_cleanshutdown").exists()


def test_users_share_a_broker_adopt_an_orphan_and_the_last_stops_it(tmp_path):
    settings = Settings(data=str(tmp_path / "元 data"))
    node = Node(settings.folder / "kafka")
    try:
        with user(settings.folder) as first, user(settings.folder) as second:
            servers = first.stdout.readline().strip()
            assert servers == second.stdout.readline().strip() == f"127.0.0.1:{node.record().port}"
            pid = node.process().pid
            other_port = Settings(data=settings.data, local=Local(port=free_port()))
            with pytest.raises(SettingError, match="another command"), kafka_for(other_port):
                pass
            first.stdin.close()
            assert first.wait() == 0
            second.kill()

        with kafka_for(settings) as broker:
            assert (broker.settings.kafka.servers, node.process().pid) == (servers, pid)
            # A copy names the original's pid and port, and has its cluster id.
            copy = Settings(data=str(tmp_path / "copy"))
            (copy.folder / "kafka" / "data").mkdir(parents=True)
            for name in ("broker.json", "running.lock", "data/meta.properties", "data/bootstrap.checkpoint"):
                shutil.copy(node.folder / name, copy.folder / "kafka" / name)
            for _ in range(2):
                with kafka_for(copy) as other:
                    if "only-here" not in topics(other):
                        create(other, "only-here")
                        kept = other.settings.kafka.servers
                    assert other.settings.kafka.servers == kept != servers
            assert "only-here" not in topics(broker)
        assert not node.running()
    finally:
        node.stop()


def test_a_port_lost_in_a_race_is_retried(tmp_path, monkeypatch):
    launch, thief = Node.launch, []

    def lose_the_port(node, runtime, properties, port, *rest):
        if not thief:
            thief.append(socket.create_server(("127.0.0.1", port)))
        launch(node, runtime, properties, port, *rest)

    monkeypatch.setattr(Node, "launch", lose_the_port)
    with kafka_for(Settings(data=str(tmp_path))) as broker, thief[0]:
        assert broker.settings.kafka.servers != f"127.0.0.1:{thief[0].getsockname()[1]}"
        assert topics(broker) == set()


def test_a_taken_local_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        settings = Settings(data=str(tmp_path), local=Local(port=port))
        with pytest.raises(ServiceError, match=rf"{port}.*in use.*local\.port"), kafka_for(settings):
            pass


def test_a_failed_start_shows_the_brokers_own_words(tmp_path):
    node, port = Node(tmp_path), free_port()
    controller = free_port(port)
    properties = node_properties(Settings(), port, controller) | {"num.io.threads": "多い"}
    node.launch(find_runtime(Local()), properties, port, controller)
    with pytest.raises(ServiceError, match=r"Invalid value 多い for configuration num\.io\.threads"):
        node.wait_ready()


def test_a_recycled_pid_is_never_signalled(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander, locked(tmp_path / "running.lock"):
        (tmp_path / "broker.json").write_text(json.dumps({"pid": bystander.pid, "started": 0.5}))
        assert Node(tmp_path).process() is None
        Node(tmp_path).stop()
        assert psutil.pid_exists(bystander.pid)
    assert bystander.returncode == 0


def test_an_unusable_data_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with (
        pytest.raises(ServiceError, match=r"file/kafka.*--data"),
        kafka_for(Settings(data=f"{tmp_path}/file")),
    ):
        pass
