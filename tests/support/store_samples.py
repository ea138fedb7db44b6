"""Messages for the store's tests, and the fixtures that open it each way."""

import os
import shutil
import uuid
from datetime import UTC, datetime, timedelta
from functools import cache

import pytest

from harness.clickhouse_front import running_front
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.dead_letters import Dead
from tidecrawl.schemas.messages import Fetch, Outcome, Result
from tidecrawl.schemas.output.pages import Page
from tidecrawl.schemas.settings import ClickHouse, Settings

NOON = datetime(2026, 3, 4, 12, tzinfo=UTC)
URL = "https://example.com/a"
_EMBEDDED = "test-embedded"


def after(seconds):
    return NOON + timedelta(seconds=seconds)


def page(fetch_id="f", url=URL, at=NOON, **fields):
    blank = dict.fromkeys(("language", "date", "author", "description", "canonical_url", "encoding"), "")
    usual = {"extracted_at": at, "extractor": "1", "depth": 0, "title": "Title", "text": "Text"}
    usual |= {"submitted_url": url, "host": "example.com", "site": "example.com"}
    return Page(fetch_id=fetch_id, url=url, fetched_at=at, **blank | usual | fields)


def outcome(id="o", result="fetched", url=URL, at=NOON, status=None, **fields):
    """With a `status`, it took a request of 100 bytes."""
    usual = {"request_id": id, "submitted_url": url, "final_url": url}
    usual |= {"host": "example.com", "site": "example.com"}
    if status is not None:
        usual["fetch"] = Fetch(id=id, at=at, status=status, error="", bytes=100, latency_ms=5, attempt=1)
    return Outcome(id=id, outcome=Result(result), url=url, at=at, **usual | fields)


def dead(id="d", at=NOON, **fields):
    usual = {"stage": "gate", "topic": "urls", "partition": 0, "offset": 0, "reason": "not JSON"}
    return Dead(id=id, at=at, **usual | fields)


@pytest.fixture(scope="module")
def front(tmp_path_factory):
    with running_front(tmp_path_factory.mktemp("front")) as process:
        yield process


@pytest.fixture(params=["embedded", "front", "server"])
def settings(request, tmp_path):
    name = _EMBEDDED if request.param == "embedded" else f"test-{uuid.uuid4().hex}"
    url = ""
    if request.param == "front":
        url = request.getfixturevalue("front").url
    elif request.param == "server" and not (url := os.environ.get("TIDECRAWL_TEST_CLICKHOUSE", "")):
        pytest.skip("set TIDECRAWL_TEST_CLICKHOUSE to the URL of a ClickHouse server")
    settings = Settings(name=name, data=str(tmp_path / "data"), clickhouse=ClickHouse(url=url))
    yield settings
    if url:
        with open_store(
            Settings(name="test-none", clickhouse=settings.clickhouse), needs_crawl=False
        ) as other:
            other.execute(f"DROP DATABASE IF EXISTS `{name}`")


@cache
def _migrated(base):
    """An empty database to copy, which costs far less than migrating a new one."""
    settings = Settings(name=_EMBEDDED, data=str(base / "migrated"))
    with open_store(settings, owner=True):
        return settings.folder


@pytest.fixture
def store(settings, tmp_path_factory):
    if settings.name == _EMBEDDED:
        shutil.copytree(_migrated(tmp_path_factory.getbasetemp()), settings.folder, symlinks=True)
    with open_store(settings, owner=True) as store:
        yield store


@pytest.fixture
def local(tmp_path):
    """Settings for an embedded database."""
    return Settings(data=str(tmp_path / "data"))
