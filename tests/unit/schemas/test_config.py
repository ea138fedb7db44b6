from operator import attrgetter
from pathlib import Path

import pytest

from tidecrawl.schemas.config import load_settings
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.settings import Settings
from tidecrawl.schemas.units import show_bytes, show_seconds


def refusal(**sources):
    with pytest.raises(SettingError) as caught:
        load_settings(**sources)
    return str(caught.value)


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "crawl.toml").write_bytes(text.encode(encoding))
        return tmp_path / "crawl.toml"

    return write


def test_later_sources_win(toml):
    settings = load_settings(
        toml("[fetch]\ntries = 4\nconcurrency = 4\ntimeout = 4"),
        {"TIDECRAWL_FETCH__CONCURRENCY": "5", "TIDECRAWL_FETCH__TIMEOUT": "5"},
        ["fetch.timeout=7", "fetch.timeout=6"],
    )
    assert (settings.fetch.tries, settings.fetch.concurrency, settings.fetch.timeout) == (4, 5, 6)
    assert settings.politeness == Settings().politeness


def test_the_example_loads():
    settings = load_settings(Path(__file__).parents[3] / "examples" / "production.toml")
    assert (settings.fetch.concurrency, settings.fetch.tries, settings.politeness.start_delay) == (100, 1, 5)


def test_allow_network_adds_to_the_setting():
    settings = load_settings(assignments=["fetch.allow_networks=10.0.0.0/8"], networks=["127.0.0.0/8"])
    assert settings.fetch.allow_networks == ("10.0.0.0/8", "127.0.0.0/8")


def test_other_programs_variables_are_ignored():
    environment = {"TIDECRAWL_PORT": "tcp://x", "TIDECRAWL_TEST_CLICKHOUSE": "x", "NAME": "x"}
    assert load_settings(environment=environment) == Settings()


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("politeness.delay", "2", 2),
        ("politeness.delay", "250ms", 0.25),
        ("dedup.ttl", "7 days", 604_800),
        ("dedup.ttl", "1.5H", 5400),
        ("fetch.max_bytes", "10MiB", 10 << 20),
        ("fetch.max_bytes", "2 kB", 2000),
        ("politeness.jitter", "Off", False),
        ("fetch.nameservers", "127.0.0.1:53, [::1]:53", ("127.0.0.1:53", "[::1]:53")),
        ("fetch.nameservers", '["127.0.0.1"]', ("127.0.0.1",)),
        ("fetch.user_agent", "bot/1 (a=b, c)", "bot/1 (a=b, c)"),
        ("name", "2026", "2026"),
    ],
)
def test_values_as_people_write_them(key, text, value):
    assert attrgetter(key)(load_settings(assignments=[f"{key}={text}"])) == value


@pytest.mark.parametrize(
    ("key", "nearest"),
    [
        ("politeness.dealy", "politeness.delay"),
        ("politness.delay", "politeness.delay"),
        ("delay", "politeness.delay"),
        ("fetch.delay", "politeness.delay"),
        ("fetch.user-agent", "fetch.user_agent"),
        ("fetch.allow_network", "fetch.allow_networks"),
    ],
)
def test_a_misspelt_setting_gets_the_nearest_name(key, nearest, toml):
    assert f"Did you mean {nearest}?" in refusal(assignments=[f"{key}=1"])
    assert f"Did you mean {nearest}?" in refusal(file=toml(f"{key} = 1"))


@pytest.mark.parametrize("variable", ["TIDECRAWL_FETCH__TIMEOT", "TIDECRAWL_FETCH_TIMEOUT"])
def test_a_misspelt_variable_gets_the_nearest_variable(variable):
    message = refusal(environment={variable: "1"})
    assert variable in message
    assert "TIDECRAWL_FETCH__TIMEOUT" in message


@pytest.mark.parametrize(
    "assignment",
    [
        "politeness.delay",
        "politeness.delay=-1",
        "politeness.delay=nan",
        "politeness.delay=2 fortnights",
        "politeness.jitter=maybe",
        "fetch.concurrency=0",
        "fetch.tries=1.5",
        "fetch.rate=inf",
        "fetch.max_bytes=lots",
        "fetch.allow_networks=intranet",
        'fetch.allow_networks=["10.0.0.0/8"',
        "fetch.user_agent=bot\r\nX-Other: 1",
        "fetch.ca_file=absent.pem",
        "kafka.servers=broker",
        "kafka.protocol=tls",
        "stats.timezone=Tokyo",
        "name=a;b",
    ],
)
def test_a_bad_value_is_refused_by_name(assignment):
    assert assignment.partition("=")[0] in refusal(assignments=[assignment])


def test_a_refusal_shows_no_secret(toml):
    assert "hunter2" not in refusal(assignments=["fetch.proxy=socks5://me:hunter2@proxy.test"])
    assert "24680" not in refusal(file=toml("kafka.password = 24680"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_from_windows_editors(toml, encoding):
    assert load_settings(toml('data = "収集"\r\n', encoding)).data == "収集"


def test_an_unreadable_file_is_named_with_the_cause(toml, tmp_path):
    assert "absent.toml: No such file" in refusal(file=tmp_path / "absent.toml")
    assert "crawl.toml is not valid TOML" in refusal(file=toml("[fetch"))
    assert "crawl.toml is not UTF-8" in refusal(file=toml('data = "収集"', "shift_jis"))


@pytest.mark.parametrize(
    ("show", "amount", "text"),
    [
        (show_seconds, 0.25, "0.25 s"),
        (show_seconds, 119, "119 s"),
        (show_seconds, 600, "10 min"),
        (show_seconds, 604_800, "7 days"),
        (show_bytes, 1023, "1023 B"),
        (show_bytes, 1536, "1.5 KiB"),
        (show_bytes, 10 << 20, "10 MiB"),
    ],
)
def test_amounts_are_shown_in_a_fitting_unit(show, amount, text):
    assert show(amount) == text
