"""Starts processes by forking one that has imported their modules, so that they share that work and memory.

The server is a new interpreter with one thread and no client of any service, so a fork of it is safe
whatever the caller runs. multiprocessing's fork server will not do: a program has only one, and its
children import the program's main module again.

A request is a name and four file descriptors. On the last of them the child writes `pid N`, and the server
writes `status N` when the child has ended. Children outlive the server, and then their status is unknown.
"""

import contextlib
import gc
import os
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import IO

import psutil
from setproctitle import getthreadtitle, setproctitle, setthreadtitle

from .workers import ONE_THREAD

_NAME_LENGTH = 64
_LAST_OUTPUT_WAIT = 2.0


class Child:
    """A process in a session of its own, so that Ctrl-C does not reach it. Its output goes to sys.stderr."""

    def __init__(self, stdin: IO[bytes], output: IO[bytes], news: IO[bytes]) -> None:
        self.stdin = stdin
        self.ended = threading.Event()
        self.status: int | None = None  # as Popen's returncode, or None if the server ended first
        self._process: psutil.Process | None = None
        self._forked = threading.Event()
        self._relay = _relaying(output)
        threading.Thread(target=self._follow, args=[news], daemon=True).start()

    def send_signal(self, number: int) -> None:
        """Waits until the process exists. It does nothing to one that has ended."""
        self._forked.wait()
        if self._process and not self.ended.is_set():
            with contextlib.suppress(psutil.NoSuchProcess):
                self._process.send_signal(number)

    def close(self) -> None:
        """Waits for its end and for the last of its output."""
        self.ended.wait()
        with contextlib.suppress(BrokenPipeError):
            self.stdin.close()
        self._relay.join(_LAST_OUTPUT_WAIT)

    def _follow(self, news: IO[bytes]) -> None:
        with news:
            for kind, number in map(bytes.split, news):
                if kind == b"status":
                    self.status = int(number)
                else:
                    with contextlib.suppress(psutil.NoSuchProcess):
                        self._process = psutil.Process(int(number))
                    self._forked.set()
        self._forked.set()
        while self.status is None and self._process and _is_alive(self._process):
            time.sleep(0.2)
        self.ended.set()


class ForkServer:
    """Runs `python -m module`, which calls `serve_forks`. It starts when needed, and again if it has died."""

    def __init__(self, module: str) -> None:
        self._module = module
        self._running: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def start(self, name: str, lock: int) -> Child:
        """Does not wait for the fork. The child holds the file descriptor `lock` open while it lives."""
        requests = self._requests()
        (stdin_read, stdin), (output, output_write), (news, news_write) = os.pipe(), os.pipe(), os.pipe()
        theirs = [stdin_read, output_write, news_write]
        # If the server has just died, the child is seen to end at once.
        with contextlib.suppress(ConnectionError):
            socket.send_fds(requests, [name.encode().ljust(_NAME_LENGTH)], [lock, *theirs])
        for descriptor in theirs:
            os.close(descriptor)
        return Child(os.fdopen(stdin, "wb"), os.fdopen(output, "rb"), os.fdopen(news, "rb"))

    def close(self) -> None:
        """Children that have been forked go on, and the others never start."""
        if self._running:
            (process, requests), self._running = self._running, None
            requests.close()
            process.kill()
            process.wait()

    def _requests(self) -> socket.socket:
        if self._running is None or self._running[0].poll() is not None:
            self.close()
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", self._module],
                    stdin=theirs.fileno(),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    env=os.environ | ONE_THREAD,  # NumPy would start threads when it is imported
                    start_new_session=True,
                )
            assert process.stdout
            _relaying(process.stdout)
            self._running = process, ours
        return self._running[1]


def serve_forks(load: Callable[[str], object]) -> str:
    """Returns only in a child, with its name. The server exits when its caller has gone.

    `load` runs in the server before each fork. It must start no thread and leave no file open.
    """
    gc.disable()  # imports make little garbage, and a collection would walk all that they have made
    requests = socket.socket(fileno=os.dup(0))
    woken, waker = socket.socketpair()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno())
    signal.signal(signal.SIGCHLD, lambda *_: None)
    news_by_pid: dict[int, int] = {}
    while True:
        if woken in select.select([requests, woken], [], [])[0]:
            woken.recv(4096)
            _report_ended(news_by_pid)
            continue
        request, descriptors, _, _ = socket.recv_fds(requests, _NAME_LENGTH, 4)
        if not request:
            os._exit(0)
        name = request.decode().rstrip()
        lock, stdin, output, news = descriptors
        with contextlib.suppress(Exception):  # the child meets the same error, and reports it
            load(name)
        gc.freeze()  # or the child's collections would copy the pages that it shares
        if not (pid := os.fork()):
            break
        news_by_pid[pid] = news
        for descriptor in (lock, stdin, output):
            os.close(descriptor)
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for inherited in (requests, woken, waker):
        inherited.close()
    _become_child(name, stdin, output)
    _tell(news, f"pid {os.getpid()}")
    for descriptor in news_by_pid.values():
        os.close(descriptor)
    return name


def _become_child(name: str, stdin: int, output: int) -> None:
    os.setsid()
    for source, target in ((stdin, 0), (output, 1), (output, 2)):
        os.dup2(source, target)
    os.close(stdin)
    os.close(output)
    # `ps` shows the name at the end of the command line. setproctitle also changes the program's own name.
    program = getthreadtitle()
    setproctitle(" ".join([*sys.orig_argv, name]))
    setthreadtitle(program)
    gc.enable()


def _report_ended(news_by_pid: dict[int, int]) -> None:
    for pid in list(news_by_pid):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            _tell(news_by_pid.pop(pid), f"status {os.waitstatus_to_exitcode(status)}")


def _tell(news: int, line: str) -> None:
    with contextlib.suppress(BrokenPipeError):
        os.write(news, f"{line}\n".encode())
    os.close(news)


def _is_alive(process: psutil.Process) -> bool:
    """An orphan stays a zombie where no init process collects it, as in some containers."""
    try:
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False


def _relaying(lines: IO[bytes]) -> threading.Thread:
    """Through sys.stderr, which a live display replaces in order to print above itself."""

    def relay() -> None:
        with lines:
            for line in lines:
                with contextlib.suppress(OSError):  # a full disk under the log must not block the child
                    print(line.decode(errors="replace").rstrip("\n"), file=sys.stderr, flush=True)

    thread = threading.Thread(target=relay, daemon=True)
    thread.start()
    return thread
