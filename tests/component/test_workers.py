import asyncio
import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
import uvloop

from tidecrawl.infra.processes.workers import GivenUp, WorkerPool
from tidecrawl.schemas.errors import InputError, MessageError, ServiceError

JOBS = """
import os, re, signal, time
from pathlib import Path
from tidecrawl.schemas.errors import MessageError, UrlError

def run(code):
    scope = dict(globals())
    exec(code, scope)
    return scope.get("result", os.getpid())

def burn(seconds=0.6):
    end = time.process_time() + seconds
    while time.process_time() < end:
        pass
"""
STUCK_IN_C = "re.match('(a+)+$', 'a' * 99 + 'b')"


@pytest.fixture(autouse=True)
def jobs(tmp_path, monkeypatch):
    (tmp_path / "jobs.py").write_text(JOBS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)


def pool(**options):
    return WorkerPool("jobs:run", **{"size": 1, "deadline": 60, **options})


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.mark.parametrize("run", [asyncio.run, uvloop.run])
def test_many_calls_share_a_few_workers_that_end_with_the_pool(run):
    async def main():
        async with pool(size=2) as workers:
            assert await workers.call(f"result = {'x' * 3_000_000!r}") == "x" * 3_000_000
            with pytest.raises(GivenUp):
                await workers.call("os._exit(1)")
            return await asyncio.gather(*(workers.call(f"result = {n}, os.getpid()") for n in range(300)))

    numbers, pids = zip(*run(main()), strict=True)
    assert numbers == tuple(range(300))
    assert len(set(pids)) == 2
    assert all(map(gone, pids))


@pytest.mark.parametrize(
    ("code", "options", "reason", "detail", "tries"),
    [
        ("while True: pass", {"deadline": 0.2}, "deadline", "0.2 s", 1),
        (STUCK_IN_C, {"deadline": 0.2}, "deadline", "0.2 s", 1),
        ("time.sleep(999)", {"patience": 1}, "deadline", "stood still", 2),
        ("os.kill(os.getpid(), signal.SIGKILL)", {}, "crashed", "signal 9", 2),
        ("os._exit(3)", {}, "crashed", "status 3", 2),
        ("x = b'x' * (150 << 20); time.sleep(999)", {"max_memory": 100 << 20}, "memory", "100 MiB", 1),
    ],
)
async def test_a_bad_call_costs_only_itself(tmp_path, code, options, reason, detail, tries):
    log = tmp_path / "log"
    async with pool(**options) as workers:
        before, error, after = await asyncio.gather(
            workers.call(""),
            workers.call(f"with open({str(log)!r}, 'a') as log: log.write('x')\n{code}"),
            workers.call(""),
            return_exceptions=True,
        )
        assert gone(before)
        assert not gone(after)
    assert error.reason == reason
    assert detail in error.detail
    assert len(log.read_text()) == tries


@pytest.mark.parametrize(
    ("code", "kind", "words"),
    [
        ("1 / 0", GivenUp, "ZeroDivisionError"),
        ("result = lambda: 0", GivenUp, "crashed"),
        ("raise MessageError('corrupt')", MessageError, "corrupt"),
        ("raise UrlError('invalid_url', 'no URL')", InputError, "no URL"),
    ],
)
async def test_an_exception_keeps_the_worker(code, kind, words):
    async with pool() as workers:
        pid = await workers.call("")
        with pytest.raises(kind, match=words):
            await workers.call(code)
        assert await workers.call("") == pid


async def test_a_kill_from_outside_costs_nothing(tmp_path):
    mark = tmp_path / "mark"
    async with pool() as workers:
        idle = await workers.call("")
        os.kill(idle, signal.SIGKILL)
        await until(lambda: gone(idle))
        busy = await workers.call("")
        code = f"mark = Path({str(mark)!r})\nif not mark.exists(): mark.touch(); time.sleep(999)"
        call = asyncio.create_task(workers.call(code))
        await until(mark.exists)
        os.kill(busy, signal.SIGKILL)
        assert await call not in (idle, busy)


async def test_start_up_queueing_and_waiting_do_not_count():
    async with pool(deadline=0.4, prepare="jobs:burn") as workers:
        pids = await asyncio.gather(*map(workers.call, ["time.sleep(0.6)", *["burn(0.1)"] * 6]))
    assert len(set(pids)) == 1


async def test_a_freeze_of_the_parent_does_not_count(tmp_path):
    mark = tmp_path / "mark"
    async with pool(patience=2) as workers:
        pid = await workers.call("")
        code = f"mark = Path({str(mark)!r}); mark.touch()\nwhile mark.exists(): time.sleep(0.01)"
        call = asyncio.create_task(workers.call(code))
        await until(mark.exists)
        time.sleep(2.5)
        await asyncio.sleep(0.01)
        mark.unlink()
        assert await call == pid


async def test_a_swollen_worker_is_retired_after_its_call():
    async with pool(max_memory=200 << 20) as workers:
        swollen = await workers.call("os.kept = b'x' * (120 << 20)")
        assert await workers.call("") != swollen


async def test_a_cancelled_call_leaves_no_answer_for_the_next(tmp_path):
    mark = tmp_path / "mark"
    async with pool() as workers:
        call = asyncio.create_task(workers.call(f"Path({str(mark)!r}).touch(); time.sleep(999)"))
        await until(mark.exists)
        call.cancel()
        assert await workers.call("result = 'mine'") == "mine"


async def test_closing_the_pool_blames_no_call(tmp_path):
    mark = tmp_path / "mark"
    async with pool() as workers:
        call = asyncio.create_task(workers.call(f"Path({str(mark)!r}).touch(); time.sleep(999)"))
        await until(mark.exists)
    with pytest.raises(ServiceError, match="not running"):
        await call


async def test_a_worker_that_cannot_start_blames_no_call():
    async with WorkerPool("jobs:missing", size=1, deadline=1) as workers:
        with pytest.raises(ServiceError, match=r"cannot start.*AttributeError"):
            await workers.call()


async def test_ctrl_c_is_ignored():
    async with pool() as workers:
        pid = await workers.call("")
        os.kill(pid, signal.SIGINT)
        assert await workers.call("") == pid


async def test_the_current_directory_is_not_imported_from(tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "pickle.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path / "here")
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}{os.pathsep}", prepend=os.pathsep)
    async with pool() as workers:
        assert await workers.call("result = 1") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a busy orphan lives until its deadline")
async def test_a_busy_worker_dies_with_its_parent(tmp_path):
    mark = tmp_path / "mark"
    job = f"Path({str(mark)!r}).touch(); {STUCK_IN_C}"
    script = (
        "import asyncio\nfrom tidecrawl.infra.processes.workers import WorkerPool\nasync def main():\n"
        f"  async with WorkerPool('jobs:run', size=1, deadline=999) as pool: await pool.call({job!r})\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as parent:
        try:
            await until(mark.exists)
            (worker,) = psutil.Process(parent.pid).children()
        finally:
            parent.kill()
    try:
        await until(lambda: gone(worker.pid))
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker.kill()
