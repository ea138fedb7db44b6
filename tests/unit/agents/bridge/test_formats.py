"""Finding URLs in other applications' messages."""

import json
import sys

import pytest

from tests.support.registries import avro, running_registry
from tidecrawl.agents.admission.admit import read_message
from tidecrawl.agents.bridge.registry import RegistryUnavailableError
from tidecrawl.agents.bridge.url_finder import Reader
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.settings import Settings, Source
from tidecrawl.streams.io.codecs import encode

A, B = "http://a.example/", "http://b.example/商品"


@pytest.fixture
def registry():
    with running_registry() as server:
        yield server


def reader(**source):
    return Reader(Settings(source=Source(**{"topics": ("theirs",)} | source)))


@pytest.mark.parametrize(
    ("path", "value", "urls"),
    [
        ("url", f"\ufeff{A}\r\n\n{B}\n", [A, B]),
        ("url", json.dumps(A), [A]),
        ("$.a.b", {"a": {"b": B}}, [B]),
        ("a[*].href", {"a": [{"href": A}, {}, 7, {"href": B}]}, [A, B]),
        ("@graph.og:url.x-1", {"@graph": {"og:url": {"x-1": A}}}, [A]),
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
    assert reason in said.refusal.detail
    [ending] = read_message(encode(said), "0-0", 1.0)
    assert (ending.request_id, ending.is_submitted, ending.detail) == ("p-0", True, said.refusal.detail)


@pytest.mark.parametrize("url", [A, "ftp://a.example/", 7, None])
def test_good_and_bad_messages_keep_their_job_and_meta(url):
    value = json.dumps({"url": url, "batch": {"id": 12}, "sku": "s"}).encode()
    [line] = reader(meta=("job=batch.id", "sku")).read(value, "p")
    [taken] = read_message(encode(line), "0-0", 1.0)
    assert (taken.job, taken.meta, taken.is_submitted) == ("12", {"job": "12", "sku": "s"}, True)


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
    for registry.fault, error in [
        (503, RegistryUnavailableError),
        (404, RegistryUnavailableError),
        (401, SettingError),
    ]:
        with pytest.raises(error):
            list(read(avro(2, B), "p"))
    registry.fault = 0
    assert next(read(avro(2, B), "p")).url == B
    assert "not valid Avro" in next(read(avro(2, B)[:-3], "p")).refusal.detail
    assert "has no schemas/ids/9" in next(read(avro(9, B), "p")).refusal.detail
