# ruff: noqa: F401, F811
"""One embedded database, used by a sink and by commands that come and go."""

import os
import stat
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from tests.support.store_samples import local, page
from tidecrawl.infra.store import StoreError, open_store
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.schemas.settings import Settings

SINK = """
import sys
from tests.support.store_samples import page
from tidecrawl.infra.store.tables.rows import write
from tidecrawl.infra.store import open_store
from tidecrawl.schemas.settings import Settings

with open_store(Settings(data=sys.argv[1]), owner=True) as store:
    write(store, [page()], [], [])
    print("ready", flush=True)
    sys.stdin.read()
"""
ENDLESS = "SELECT number FROM system.numbers"
SILENT = "SELECT sum(sleepEachRow(0.05)) FROM system.numbers SETTINGS max_block_size = 1"


@contextmanager
def sink(settings):
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    command = [sys.executable, "-c", SINK, settings.data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=root) as process:
        try:
            assert process.stdout.readline() == b"ready\n"
            yield process
        finally:
            process.kill()


def count(store, table="pages"):
    return store.rows(f"SELECT count() AS n FROM {table}")[0]["n"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_command_outlives_a_killed_sink_and_the_next_sink_starts(tmp_path):
    settings = Settings(data=str(tmp_path / ("長い名前 it's 100%" * 8)))
    with (
        sink(settings) as process,
        open_store(settings) as store,
        open_store(settings, sink_only=True) as watcher,
    ):
        assert count(store) == count(watcher) == 1
        private = settings.folder / "clickhouse" / "tidecrawl"
        assert [stat.S_IMODE(path.stat().st_mode) for path in (private, private / "socket")] == [0o700, 0o600]
        with pytest.raises(StoreError, match="another sink") as second, open_store(settings, owner=True):
            pass
        assert not second.value.passing

        with closing(store.user_query(ENDLESS, "TSV")) as result:
            assert next(result).startswith(b"0\n1\n")
            process.kill()
            process.wait()
            with pytest.raises(StoreError, match="incomplete"):
                list(result)
        with pytest.raises(StoreError, match="no sink") as absent:
            count(watcher)
        assert absent.value.passing
        assert count(store) == 1
    with open_store(settings, owner=True), open_store(settings, sink_only=True) as watcher:
        assert count(watcher) == 1


def test_watching_creates_nothing(local):
    with pytest.raises(StoreError, match="no sink"), open_store(local, sink_only=True):
        pass
    assert not local.folder.exists()


@pytest.mark.parametrize("owner", [True, False])
def test_others_wait_for_a_command(local, owner):
    def visit():
        with open_store(local, owner=owner) as store:
            return count(store)

    with open_store(local, owner=True):
        pass
    with ThreadPoolExecutor() as pool:
        with open_store(local) as command:
            visitor = pool.submit(visit)
            with pytest.raises(TimeoutError):
                visitor.result(timeout=0.5)
            write(command, [page()], [], [])
        assert visitor.result() == 1


@pytest.mark.parametrize("query", [ENDLESS, SILENT])
def test_a_query_ends_when_its_command_does(local, query):
    script = (
        "import sys; from tidecrawl.infra.store import open_store\n"
        "from tidecrawl.schemas.settings import Settings\n"
        "with open_store(Settings(data=sys.argv[1])) as store:\n"
        "    for _ in store.user_query(sys.argv[2], 'TSV'): sys.stdin.read()"
    )
    with open_store(local, owner=True) as store:
        running = "system.processes WHERE query LIKE '%system.' || 'numbers%'"
        with subprocess.Popen(
            [sys.executable, "-c", script, local.data, query], stdin=subprocess.PIPE
        ) as command:
            try:
                until(lambda: count(store, running) == 1)
                write(store, [page()], [], [])
            finally:
                command.kill()
        until(lambda: count(store, running) == 0)


def test_a_stalled_reader_does_not_keep_the_sink_from_stopping(local):
    with (
        sink(local) as process,
        open_store(local) as store,
        closing(store.user_query(ENDLESS, "TSV")) as result,
    ):
        next(result)
        process.stdin.close()
        assert process.wait() == 0
        assert count(store) == 1


def test_a_commands_settings_do_not_reach_the_sink(local):
    with open_store(local, owner=True) as store, open_store(local) as command:
        for sql in ("SET readonly = 1", "USE system"):
            list(command.user_query(sql, "TSV"))
        write(store, [page()], [], [])
        assert count(command) == 1


@pytest.mark.parametrize(("name", "words"), [("file/data", "Not a directory"), ("what?", "no [?]")])
def test_a_folder_that_cannot_be_used(tmp_path, name, words):
    (tmp_path / "file").touch()
    with (
        pytest.raises(StoreError, match=words) as caught,
        open_store(Settings(data=str(tmp_path / name)), owner=True),
    ):
        pass
    assert not caught.value.passing


def test_the_engine_takes_any_tz_and_leaves_signal_handlers_alone(local):
    script = (
        "import signal, sys, time; from tidecrawl.infra.store import open_store\n"
        "from tidecrawl.schemas.settings import Settings\n"
        "for number in signal.SIGINT, signal.SIGTERM: signal.signal(number, lambda n, _: print(n))\n"
        "with open_store(Settings(data=sys.argv[1]), owner=True): signal.raise_signal(signal.SIGINT)\n"
        "signal.raise_signal(signal.SIGTERM); print(time.localtime(0).tm_hour)"
    )
    command = [sys.executable, "-c", script, local.data]
    done = subprocess.run(command, env=os.environ | {"TZ": "JST-9"}, capture_output=True, text=True)
    assert done.stdout.split() == ["2", "15", "9"], done.stderr


def test_the_embedded_engine_reads_its_configuration(tmp_path):
    with open_store(Settings(data=str(tmp_path)), owner=True) as store:
        query = "SELECT value FROM system.server_settings WHERE name = 'memory_worker_period_ms'"
        assert store.rows(query) == [{"value": "1000"}]
