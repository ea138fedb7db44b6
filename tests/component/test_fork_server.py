"""The fork server, with a child that obeys one line of input, and what the stages import in it."""

import os
import signal
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from harness.crawls import until
from tidecrawl.infra.processes.fork_server import ForkServer
from tidecrawl.infra.processes.locks import is_held, try_lock
from tidecrawl.infra.processes.workers import ONE_THREAD
from tidecrawl.streams.admin.topics import BRIDGE, READS

CHILD = """
import sys
from tidecrawl.infra.processes.fork_server import serve_forks

name = serve_forks(lambda name: 1 / (name != "unloadable"))
print("I am", name, flush=True)
sys.exit(int(sys.stdin.readline()))
"""

IMPORTS = """
import sys, psutil
from tidecrawl.console.runtime.worker import import_agent

before = psutil.Process().num_fds()
for stage in sys.argv[1:]:
    import_agent(stage)
print(psutil.Process().num_threads(), psutil.Process().num_fds() - before)
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "obedient.py").write_text(CHILD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with closing(ForkServer("obedient")) as server:

        def start(name):
            lock = try_lock(tmp_path / name)
            child = server.start(name, lock)
            os.close(lock)
            return child

        yield start


def process_named(name):
    def find():
        for process in psutil.Process().children(recursive=True):
            if process.status() != psutil.STATUS_ZOMBIE and process.cmdline()[-2:] == ["obedient", name]:
                return process
        return None

    return until(find, name)


def finish(child, status):
    child.stdin.write(b"%d\n" % status)
    child.stdin.flush()
    child.close()
    return child.status


def test_each_child_has_its_own_name_session_lock_output_and_status(start, tmp_path, capsys):
    first, second = start("first"), start("unloadable")
    pids = [process_named(name).pid for name in ("first", "unloadable")]
    assert [os.getsid(pid) for pid in pids] == pids
    assert is_held(tmp_path / "first")
    first.send_signal(signal.SIGKILL)
    first.close()
    assert first.status == -signal.SIGKILL
    assert not is_held(tmp_path / "first") and is_held(tmp_path / "unloadable")
    assert finish(second, 3) == 3
    assert "I am unloadable\n" in capsys.readouterr().err


def test_children_outlive_a_killed_server_and_a_new_one_takes_over(start):
    orphan = start("orphan")
    server = process_named("orphan").parent()
    server.kill()
    until(lambda: server.status() == psutil.STATUS_ZOMBIE, "the server's end")
    assert finish(start("later"), 0) == 0
    assert not orphan.ended.is_set()
    orphan.send_signal(signal.SIGTERM)
    orphan.close()
    assert orphan.status is None


def test_importing_the_stages_starts_no_thread_and_opens_no_file():
    """A fork would copy a thread's locks without the thread, and the stages would share the file."""
    command = [sys.executable, "-P", "-c", IMPORTS, *READS, BRIDGE]
    output = subprocess.check_output(command, env=os.environ | ONE_THREAD, text=True)
    assert output.split() == ["1", "0"]
