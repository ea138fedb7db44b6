import json
import subprocess

import pytest
from confluent_kafka.admin import NewTopic

from harness.crawls import Crawl, until
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.topic_checks import judge
from tidecrawl.streams.admin.topics import Shape, Topic, shapes
from tidecrawl.streams.io import clients


@pytest.mark.parametrize(
    ("topic", "shape", "config", "fatal", "said"),
    [
        (Topic.ADMITTED, (6, 3), {}, True, "6 partitions"),
        (Topic.CONTROL, (12, 3), {}, True, "only one is read"),
        (Topic.PAGES, (6, 3), {}, False, "6 partitions"),
        (Topic.PAGES, (12, 2), {}, True, "replication factor of 2"),
        (Topic.FRONTIER_STATE, (12, 3), {"cleanup.policy": "compact,delete"}, True, "deleted by age"),
        (Topic.FRONTIER_STATE, (12, 3), {"delete.retention.ms": "1000"}, True, "miss deletions"),
        (Topic.URLS, (12, 3), {"cleanup.policy": "compact"}, True, "can vanish"),
        (Topic.URLS, (12, 3), {"min.insync.replicas": "1"}, False, "set it to 2"),
        (Topic.URLS, (12, 3), {"retention.bytes": "1000"}, False, "deleted sooner"),
        (Topic.FETCHED, (12, 3), {"max.message.bytes": "1048588", "retention.ms": "-1"}, False, "too_large"),
    ],
)
def test_each_fault_is_found(topic, shape, config, fatal, said):
    [finding] = judge(Settings(kafka=Kafka(replication=3)), topic, Shape(*shape), config)
    assert finding.fatal is fatal
    assert said in finding.text


def test_the_script_keeps_names_as_text(tmp_path):
    user = "o'neil; echo $HOME"
    crawl = Crawl(tmp_path, {"kafka.username": user, "kafka.replication": 3})
    script = crawl.call("topics").stdout.replace("kafka-topics.sh", "show").replace("kafka-acls.sh", "show")
    shell = ["sh", "-c", 'show() { printf "%s\\n" "$@"; }\n' + script, "sh", "an argument"]
    words = subprocess.run(shell, capture_output=True, text=True, check=True).stdout.splitlines()
    assert words.count(f"User:{user}") == 2
    assert words.count("min.insync.replicas=2") == len(Topic) == words.count("an argument") - 2
    assert json.loads(crawl.call("topics", "--json").stdout)["principal"] == f"User:{user}"


def test_unmanaged_topics_are_left_alone_and_all_faults_are_named_at_once(crawl, kafka):
    admin, name = clients.connect(Settings(kafka=Kafka(servers=kafka))), crawl.settings["name"]
    state = f"{name}.frontier-state"
    admin.create_topics([NewTopic(state, 2)])[state].result()
    until(lambda: state in shapes(admin))
    crawl.settings |= {"kafka.manage_topics": False, "source.topics": "absent"}
    for command in (["run"], ["topics", "--check"]):
        said = crawl.run(*command, status=2).stderr
        for fault in (
            f"{name}.urls does not",
            "absent does not",
            "has 2 partitions",
            "cleanup.policy=delete",
        ):
            assert fault in said
    assert [topic for topic in shapes(admin) if topic.startswith(name)] == [state]
