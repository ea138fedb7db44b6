"""A real broker with TLS, SASL/SCRAM and ACLs, set up from what `tidecrawl topics` prints."""

import contextlib
import random
import shlex
import time

import psutil
import pytest
import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    NewTopic,
    ResourcePatternType,
    ResourceType,
    ScramCredentialInfo,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from cryptography.hazmat.primitives import serialization

from harness.crawls import Crawl, until
from tidecrawl.infra.broker import Node, find_runtime, free_port, node_properties
from tidecrawl.infra.simweb import Bytes, Host, SimWeb
from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.settings import Kafka, Settings
from tidecrawl.streams.admin.access import missing_acls
from tidecrawl.streams.io import clients
from tidecrawl.streams.runner.app import make_app

PASSWORD = "s3cret-of-the-crawler"


def wait(answers):
    for answer in answers.values():
        answer.result(60)


class Cluster:
    def __init__(self, folder, plain, secure):
        self.folder, self.servers = folder, f"127.0.0.1:{secure}"
        self.root = Settings(kafka=Kafka(servers=f"127.0.0.1:{plain}"))
        self.admin = clients.connect(self.root)
        scram = ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096)
        user = UserScramCredentialUpsertion("crawler", scram, PASSWORD.encode())
        wait(self.admin.alter_user_scram_credentials([user]))

    def crawl(self, folder):
        crawl = Crawl.quick(folder, self.servers)
        crawl.settings |= {"kafka.protocol": "sasl_ssl", "kafka.ca_file": self.folder / "ca.pem"}
        crawl.settings |= {"kafka.username": "crawler", "kafka.password": PASSWORD}
        return crawl

    def obey(self, crawl, **overrides):
        """Does what the printed commands say, as the administrator."""
        topics, acls = [], []
        for line in crawl.run("topics").stdout.splitlines():
            words = shlex.split(line, comments=True)
            pairs = list(zip(words, words[1:], strict=False))  # noqa: RUF007
            option = dict(pairs)
            if words[:1] == ["kafka-topics.sh"]:
                config = dict(value.split("=") for key, value in pairs if key == "--config") | overrides
                topics.append(NewTopic(option["--topic"], int(option["--partitions"]), config=config))
            elif words[:1] == ["kafka-acls.sh"]:
                kind = "topic" if "--topic" in option else "group"
                where = kind.upper(), option[f"--{kind}"], option["--resource-pattern-type"].upper()
                operations = [
                    v.replace("Configs", "_Configs").upper() for k, v in pairs if k == "--operation"
                ]
                acls += [
                    AclBinding(*where, option["--allow-principal"], "*", op, "ALLOW") for op in operations
                ]
        wait(self.admin.create_topics(topics))
        wait(self.admin.create_acls(acls))
        until(lambda: not lacking(crawl), "the ACLs")


def settings_of(crawl):
    return load_settings(None, crawl.environment())


def lacking(crawl):
    settings = settings_of(crawl)
    return list(missing_acls(clients.connect(settings), settings, ["gate", "bridge"]))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("secured"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    trustme.CA().cert_pem.write_to_path(folder / "other.pem")
    leaf = authority.issue_cert("127.0.0.1")
    key = serialization.load_pem_private_key(leaf.private_key_pem.bytes(), None).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (folder / "broker.pem").write_bytes(key + leaf.cert_chain_pems[0].bytes())
    plain = free_port()
    controller = free_port(plain)
    secure = free_port(plain, controller)
    properties = node_properties(Settings(), plain, controller)
    properties |= {
        "listeners": f"{properties['listeners']},SASL_SSL://127.0.0.1:{secure}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL",
        "sasl.enabled.mechanisms": "SCRAM-SHA-512",
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": (
            "org.apache.kafka.common.security.scram.ScramLoginModule required;"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": str(folder / "broker.pem"),
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
    }
    node, runtime = Node(folder / "kafka"), find_runtime(Settings().local)
    node.format(runtime, properties)
    node.launch(runtime, properties, plain, controller)
    try:
        node.wait_ready()
        yield Cluster(folder, plain, secure)
    finally:
        node.stop()


def test_the_printed_acls_run_a_crawl_under_a_low_limit_and_the_password_stays_secret(
    cluster, tmp_path, monkeypatch
):
    monkeypatch.setenv("TIDECRAWL_DEBUG", "1")
    big = Bytes(b"<p>" + random.Random(1).randbytes(1_500_000).hex().encode())
    with cluster.crawl(tmp_path) as crawl, SimWeb([Host(routes={"/big": big})]) as web:
        crawl.settings["source.topics"] = "orders"
        wait(cluster.admin.create_topics([NewTopic("orders", 1)]))
        cluster.obey(crawl, **{"max.message.bytes": "1000000"})
        producer = clients.producer(cluster.root)
        producer.produce("orders", web.url(0, "/bridged"))
        producer.flush(60)
        urls = [web.url(0, f"/{n}") for n in range(6)]
        running = crawl.start("crawl", *urls[:3], web.url(0, "/big"), *urls[3:])
        arguments = set()
        while running.process.poll() is None:
            for child in running.children():
                with contextlib.suppress(psutil.Error):
                    arguments.update(child.cmdline())
            time.sleep(0.2)
        assert running.wait() == 0
        assert set(crawl.column("SELECT url FROM pages")) == {*urls, web.url(0, "/bridged")}
        [failure] = crawl.rows("SELECT url, reason, detail FROM outcomes WHERE outcome != 'fetched'")
        assert (failure["url"], failure["reason"]) == (web.url(0, "/big"), "too_large_for_kafka")
        assert "max.message.bytes" in failure["detail"]
        assert "fetched has max.message.bytes=1000000" in running.stderr
        assert "starting it again" not in running.stderr
        assert {"fetch", "bridge"} <= arguments
        assert PASSWORD not in "".join(
            [running.stdout, running.stderr, *arguments, crawl.run("topics").stdout]
        )


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("kafka.password", "wrong-" + PASSWORD, "Check kafka.username, kafka.password"),
        ("kafka.sasl_mechanism", "PLAIN", "kafka.sasl_mechanism"),
        ("kafka.ca_file", "other.pem", "certificate verify failed"),
    ],
)
def test_a_refused_login_is_named(cluster, tmp_path, monkeypatch, key, value, said):
    monkeypatch.setenv("TIDECRAWL_DEBUG", "1")
    crawl = cluster.crawl(tmp_path)
    crawl.settings[key] = cluster.folder / value if key.endswith("file") else value
    done = crawl.run("run", status=1)
    assert "cannot log in" in done.stderr
    assert said in done.stderr
    assert PASSWORD not in done.stdout + done.stderr


def test_where_creation_is_refused_all_that_is_missing_is_named(cluster, tmp_path):
    crawl = cluster.crawl(tmp_path)
    said, name = crawl.run("run", status=2).stderr, crawl.settings["name"]
    assert f"the topic {name}.frontier-state does not exist" in said
    assert f"no ACL allows Read, Describe on the group {name}.sink" in said


async def test_a_stage_that_is_shut_out_ends_for_good(cluster, tmp_path):
    crawl = cluster.crawl(tmp_path)
    cluster.obey(crawl)
    prefix, allow = f"{crawl.settings['name']}.", AclPermissionType.ALLOW
    taken = [(ResourceType.TOPIC, AclOperation.WRITE), (ResourceType.GROUP, AclOperation.READ)]
    pattern = ResourcePatternType.PREFIXED
    wait(
        cluster.admin.delete_acls(
            [AclBindingFilter(k, prefix, pattern, None, None, op, allow) for k, op in taken]
        )
    )
    until(lambda: f"no ACL allows Read on the group {prefix}gate" in lacking(crawl), "the ACLs to go")
    with pytest.raises(clients.AccessError, match=f"no ACL allows Write on the topic {prefix}admitted"):
        await make_app(settings_of(crawl), "gate", "one", 1).start()
    crawl.settings["kafka.password"] = "changed"
    with pytest.raises(clients.AccessError, match="cannot log in"):
        await make_app(settings_of(crawl), "gate", "one", 1).start()
