"""The deployment files agree with the code. They are read, not run: that would need a Docker engine."""

import json
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import yaml

from tidecrawl.console.cli.main import load_command
from tidecrawl.infra.broker.download import KAFKA_VERSION
from tidecrawl.infra.processes import supervisor
from tidecrawl.infra.processes.monitor import port_of
from tidecrawl.schemas.config import catalogue, load_settings
from tidecrawl.streams.admin.topics import READS

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "infra" / "deploy"
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
SERVICES = COMPOSE["services"]
STAGES = [name for name, service in SERVICES.items() if "build" in service and name != "console"]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def instructions(word):
    lines = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ").splitlines()
    return [line.partition(" ")[2].strip() for line in lines if line.startswith(f"{word} ")]


def environment_of(stage):
    image = dict(pair.split("=", 1) for line in instructions("ENV") for pair in shlex.split(line))
    own = {
        name: re.sub(r"\$\{\w+:[-?](.*)\}", r"\1", value)
        for name, value in SERVICES[stage]["environment"].items()
    }
    return image | own


def parsed(arguments):
    name, *rest = arguments
    return load_command(name).make_context(name, rest).params


def test_each_stage_has_a_service_that_can_be_scaled():
    assert [list(parsed(SERVICES[name]["command"])["stages"]) for name in STAGES] == [
        [name] for name in STAGES
    ]
    assert set(STAGES) == set(READS) - {"bridge"}
    for name in STAGES:
        service = SERVICES[name]
        assert not service.keys() & {"ports", "container_name", "hostname"}
        assert service["volumes"] == [load_settings(environment=environment_of(name)).data]
        assert int(service["stop_grace_period"].removesuffix("s")) > supervisor._STOP_WAIT
        assert (DEPLOY / service["build"]["context"] / service["build"]["dockerfile"]).is_file()


@pytest.mark.parametrize("stage", STAGES)
def test_the_settings_are_real_and_lead_to_the_services(stage):
    environment = environment_of(stage)
    known = {f"TIDECRAWL_{key.upper().replace('.', '__')}" for key in catalogue()}
    assert set(environment) - known == {"PATH"}
    settings = load_settings(environment=environment)
    advertised = SERVICES["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert f"INSIDE://{settings.kafka.servers}" in advertised.split(",")
    server = SERVICES["clickhouse"]["environment"]
    assert settings.clickhouse.url == "http://clickhouse:8123"
    assert settings.clickhouse.username == server["CLICKHOUSE_USER"]
    assert SERVICES[stage]["environment"]["TIDECRAWL_CLICKHOUSE__PASSWORD"] == server["CLICKHOUSE_PASSWORD"]
    first, last = map(int, instructions("EXPOSE")[0].split("-"))
    assert first <= port_of(settings.monitor.port, f"{stage}-0") <= last


@pytest.mark.parametrize("name", ["kafka", "clickhouse"])
def test_a_server_is_pinned_checked_durable_and_on_loopback(name):
    service = SERVICES[name]
    assert re.search(r":\d+(\.\d+){2,}$", service["image"])
    assert service["healthcheck"]["test"][0] == "CMD"
    assert all(SERVICES[stage]["depends_on"][name] == {"condition": "service_healthy"} for stage in STAGES)
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    assert all(volume.partition(":")[0] in COMPOSE["volumes"] for volume in service["volumes"])


def test_the_console_is_published_on_loopback_and_asks_for_a_token():
    console = load_settings(environment=environment_of("console")).console
    assert SERVICES["console"]["ports"] == [f"127.0.0.1:{console.port}:{console.port}"] and console.token


def test_grafana_is_provisioned_with_the_source_that_its_panels_name():
    [volume] = SERVICES["grafana"]["volumes"]
    folder, inside, _ = volume.split(":")
    [source] = yaml.safe_load((DEPLOY / folder / "datasources/clickhouse.yaml").read_text())["datasources"]
    [provider] = yaml.safe_load((DEPLOY / folder / "dashboards/provider.yaml").read_text())["providers"]
    dashboard = DEPLOY / folder / Path(provider["options"]["path"]).relative_to(inside) / "tidecrawl.json"
    for panel in json.loads(dashboard.read_text())["panels"]:
        assert panel["datasource"] == {"type": source["type"], "uid": source["uid"]}
    assert source["jsonData"]["defaultDatabase"] == load_settings(environment=environment_of("sink")).name
    assert source["secureJsonData"]["password"][1:] in SERVICES["grafana"]["environment"]


def test_kafka_is_the_tested_version_and_writes_to_its_volume():
    kafka = SERVICES["kafka"]
    assert kafka["image"] == f"apache/kafka:{KAFKA_VERSION}"
    assert kafka["volumes"] == [f"kafka:{kafka['environment']['KAFKA_LOG_DIRS']}"]


def test_passwords_come_from_the_environment_and_have_no_default():
    pairs = [pair for service in SERVICES.values() for pair in service["environment"].items()]
    passwords = [value for name, value in pairs if "PASSWORD" in name]
    assert passwords and all(re.fullmatch(r"\$\{\w+:\?.*\}", value) for value in passwords)


def test_the_image_gets_all_that_the_package_needs():
    copies = [line.split() for line in instructions("COPY") if not line.startswith("--from")]
    sources = {source for words in copies for source in words[:-1]}
    let_in = {line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert all((ROOT / source).exists() and source.partition("/")[0] in let_in for source in sources)
    folders = PROJECT["tool"]["setuptools"]["package-dir"].values()
    assert {*folders, "pyproject.toml", "constraints.txt", PROJECT["project"]["readme"]} <= sources
    assert "-c constraints.txt" in instructions("RUN")[0]
    assert json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])[-1] in [
        words[-1] for words in copies
    ]


def test_the_image_runs_every_stage_and_not_as_root():
    [entry], [user] = json.loads(instructions("ENTRYPOINT")[0]), instructions("USER")
    assert entry in PROJECT["project"]["scripts"]
    assert not parsed(json.loads(instructions("CMD")[0]))["stages"]
    assert int(user) > 0 and f"--uid {user} " in instructions("RUN")[-1]
