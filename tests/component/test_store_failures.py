# ruff: noqa: F401, F811
"""Migrations, and what the store says when ClickHouse is away or refuses."""

from concurrent.futures import ThreadPoolExecutor
from traceback import format_exception
from urllib.parse import quote, urlsplit

import pytest
import trustme

from harness.clickhouse_front import running_front
from tests.support.store_samples import front, page, settings, store
from tidecrawl.infra.store import StoreError, migrate, open_store
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.schemas.errors import SettingError
from tidecrawl.schemas.settings import ClickHouse, Settings

PASSWORD = "s3cret/@:ü"


def remote(url, name="crawl", **more):
    return Settings(name=name, clickhouse=ClickHouse(url=url, **more))


def failure(settings):
    with pytest.raises(StoreError) as caught, open_store(settings, owner=True):
        pass
    return caught.value


def test_a_migration_can_be_run_again_after_a_crash_or_by_a_slower_sink(settings, monkeypatch):
    twice = {number: statements * 2 for number, statements in migrate.known().items()}
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "known", lambda: twice)
        with open_store(settings, owner=True) as store:
            write(store, [page()], [], [])
    with open_store(settings, owner=True) as store:
        store.execute("DROP VIEW pages")
        migrate.upgrade(store, 0)
        assert store.rows("SELECT title, gone FROM pages") == [{"title": "Title", "gone": False}]


def test_a_newer_database_is_refused(settings):
    with open_store(settings, owner=True) as store:
        store.insert("tidecrawl_migrations", [{"version": 9999}])
    error = failure(settings)
    assert "upgrade tidecrawl" in str(error)
    assert not error.passing
    with pytest.raises(StoreError, match="9999"), open_store(settings):
        pass


def test_someone_elses_table_is_left_alone(settings):
    with open_store(settings, owner=True) as store:
        store.execute("DROP TABLE tidecrawl_migrations")
    assert "did not make" in str(failure(settings))


def test_several_sinks_migrate_at_once(front):
    def start(number):
        with open_store(remote(front.url, "race"), owner=True) as store:
            write(store, [page(f"f{number}", f"https://example.com/{number}")], [], [])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(start, range(4)))
    with open_store(remote(front.url, "race")) as store:
        assert len(store.rows("SELECT url FROM pages")) == 4
        assert migrate.version_of(store) == max(migrate.known())


def test_a_full_disk_passes(store):
    store.execute("ALTER TABLE page_rows MODIFY SETTING min_free_disk_ratio_to_perform_insert = 1")
    with pytest.raises(StoreError, match="disk is full") as caught:
        write(store, [page()], [], [])
    assert caught.value.passing
    store.execute("ALTER TABLE page_rows RESET SETTING min_free_disk_ratio_to_perform_insert")
    write(store, [page()], [], [])
    assert len(store.rows("SELECT url FROM pages")) == 1


def test_an_outage_passes(tmp_path):
    with running_front(tmp_path) as first, open_store(remote(first.url), owner=True) as store:
        write(store, [page()], [], [])
        first.kill()
        first.wait()
        with pytest.raises(StoreError, match="cannot reach") as caught:
            write(store, [page()], [], [])
        assert caught.value.passing
        assert failure(remote(first.url)).passing
        with running_front(tmp_path, port=urlsplit(first.url).port):
            write(store, [page("g", "https://example.com/b")], [], [])
            assert len(store.rows("SELECT url FROM pages")) == 2


def test_tls_and_password(tmp_path, caplog):
    caplog.set_level("DEBUG")
    authority, ca_file = trustme.CA(), str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(ca_file)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    with running_front(tmp_path / "db", password=PASSWORD, certificate=tmp_path / "server.pem") as front:
        url = front.url.replace("//", f"//me:{quote(PASSWORD, safe='')}@")
        for good in (remote(url, ca_file=ca_file), remote(front.url, ca_file=ca_file, password=PASSWORD)):
            with open_store(good, owner=True) as store:
                assert store.rows("SELECT url FROM pages") == []
        cases = [
            (remote(url), "clickhouse.ca_file"),
            (remote(url, ca_file=ca_file, password="s3cret-wrong"), "refused the user 'me'"),
        ]
        for bad, words in cases:
            error = failure(bad)
            assert words in str(error)
            assert not error.passing
            assert "s3cret" not in "".join(format_exception(error)) + caplog.text


@pytest.mark.parametrize(
    "url", ["http://me:s3cret/x@127.0.0.1:1", "http://me:12#s3cret@127.0.0.1:1", "http://[s3cret"]
)
def test_a_broken_url_is_refused_without_showing_it(url):
    with pytest.raises(SettingError, match="Percent-encode") as caught, open_store(remote(url)):
        pass
    assert "s3cret" not in str(caught.value)
