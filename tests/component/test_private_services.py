"""What tidecrawl keeps and sends to its own services reaches no one else."""

import os
import socket
import stat

import pytest

from harness.clickhouse_front import running_front
from tidecrawl.infra.processes.slots import claim
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import ClickHouse, Settings


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_no_proxy_variable_captures_clickhouse(tmp_path, monkeypatch):
    with running_front(tmp_path) as front, socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))  # it refuses every connection
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        with open_store(Settings(clickhouse=ClickHouse(url=front.url)), needs_crawl=False) as store:
            assert store.rows("SELECT 1 AS one") == [{"one": 1}]


def take_a_slot(settings):
    os.close(claim(settings, "fetch", 0).lock)


def make_the_database(settings):
    with open_store(settings, owner=True):
        pass


@pytest.mark.parametrize("make", [take_a_slot, make_the_database])
@pytest.mark.parametrize("made_by_the_user", [False, True])
def test_a_data_folder_is_its_owners_alone(make, made_by_the_user, tmp_path, open_umask):
    folder = tmp_path / "data"
    if made_by_the_user:
        folder.mkdir()
    make(Settings(data=str(folder)))
    assert {stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()} == {0o700}
    assert stat.S_IMODE(folder.stat().st_mode) == (0o755 if made_by_the_user else 0o700)
