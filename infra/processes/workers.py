"""A pool of worker processes that can be killed, for work on input that may hang, crash or swell.

A thread cannot be stopped, so each call runs in a process, which is replaced if the call goes wrong.
The deadline is CPU time, enforced by the kernel: it stops C code too, and a busy or frozen machine does
not use it up. A call that waits instead of computing has a wall-clock timeout.
"""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from typing import Any, Self

import psutil

from ...schemas.errors import ServiceError
from .worker_loop import LENGTH, Failed, frame, serve

MAX_MEMORY = 1 << 30
_POLL = 0.2
_START_TIMEOUT = 120.0
_START_TRIES = 3
# The pool already uses every core, and a numeric library's threads would count against the CPU deadline.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class GivenUp(Exception):
    """One call gave no result. `reason` is `deadline`, `memory` or `crashed`."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail


class _WorkerLost(GivenUp):
    """The worker died or stood still, for which the call may not be to blame."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class WorkerPool:
    """Runs one function, named as `module:function` so that only the workers import it.

    A worker starts by importing the module and calling `prepare`, named the same way, with `prepare_arguments`.
    The deadline does not apply to that. `size` 0 is one worker for each core. `patience` is the number of
    seconds for which a call may wait without using the CPU.
    """

    def __init__(
        self,
        function: str,
        *,
        deadline: float,
        size: int = 0,
        prepare: str = "",
        prepare_arguments: tuple[object, ...] = (),
        max_memory: int = MAX_MEMORY,
        patience: float | None = None,
    ) -> None:
        self.size = size or cores()
        self._function = function
        self._prepare = frame((prepare, prepare_arguments))
        self._deadline = deadline
        self._max_memory = max_memory
        self._patience = patience or max(30.0, 6 * deadline)
        self._capacity = asyncio.Semaphore(self.size)
        self._workers: set[_Worker] = set()
        self._idle: list[_Worker] = []
        self._open = False

    async def __aenter__(self) -> Self:
        self._open = True
        try:
            self._idle = [self._spawn() for _ in range(self.size)]
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._open = False
        self._idle.clear()
        for worker in list(self._workers):
            self._discard(worker)

    async def call(self, *arguments: Any) -> Any:
        """The function's result. Arguments and result are pickled.

        Raises GivenUp, a TidecrawlError that the function raised, or ServiceError if no worker starts.
        """
        job = frame(arguments)
        async with self._capacity:
            try:
                return await self._run(await self._take(), job)
            except _WorkerLost:
                pass
            return await self._run(await self._take(fresh=True), job)

    async def _run(self, worker: "_Worker", job: bytes) -> Any:
        try:
            result, raised = await worker.exchange(job, self._patience, self._max_memory)
        except BaseException as error:
            self._discard(worker)
            if isinstance(error, GivenUp):
                self._check_open()  # closing the pool kills workers, and no call is to blame for that
            raise
        # Freed memory seldom goes back to the system, and must not be held against the next call.
        if worker.memory() > (worker.memory_at_start + self._max_memory) / 2:
            self._discard(worker)
        else:
            self._idle.append(worker)
        if raised is not None:
            raise raised
        return result

    async def _take(self, fresh: bool = False) -> "_Worker":
        """A worker that has started. `fresh` asks for a new one: what killed one may have hit them all."""
        cause = ""
        while self._idle and not self._idle[-1].alive():
            self._discard(self._idle.pop())
        for attempt in range(_START_TRIES):
            worker = self._idle.pop() if self._idle and not fresh and not attempt else self._spawn()
            try:
                await worker.start()
            except BaseException as error:
                self._discard(worker)
                if not isinstance(error, GivenUp):
                    raise
                cause = error.detail
            else:
                return worker
        raise ServiceError(
            f"cannot start a worker for {self._function}: {cause}. "
            "Check that tidecrawl is fully installed and that the machine has free memory."
        )

    def _check_open(self) -> None:
        if not self._open:
            raise ServiceError(f"the workers for {self._function} are not running")

    def _spawn(self) -> "_Worker":
        self._check_open()
        try:
            worker = _Worker(self._function, self._prepare, self._deadline)
        except OSError as error:
            raise ServiceError(f"cannot start a worker for {self._function}: {error}") from None
        self._workers.add(worker)
        return worker

    def _discard(self, worker: "_Worker") -> None:
        self._workers.discard(worker)
        worker.kill()


class LazyPool(WorkerPool):
    """Starts no process before its first call, so it need not be entered."""

    _is_new = True

    async def call(self, *arguments: Any) -> Any:
        if self._is_new:
            self._is_new = False
            await self.__aenter__()
        return await super().call(*arguments)


class _Worker:
    """The parent's end of one process."""

    def __init__(self, function: str, prepare: bytes, deadline: float) -> None:
        self._deadline = deadline
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
        self.memory_at_start = 0
        code = (
            f"from {serve.__module__} import serve; "
            f"serve({theirs.fileno()}, {os.getpid()}, {function!r}, {deadline!r})"
        )
        # -P keeps the current directory off the path; an empty entry in PYTHONPATH would bring it back.
        path = os.pathsep.join(filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep)))
        with theirs:
            self._socket.sendall(prepare)
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-c", code],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env={**os.environ, **ONE_THREAD, "PYTHONPATH": path},
                start_new_session=True,  # so that Ctrl-C in the terminal never reaches it
            )
        self._process = psutil.Process(self._child.pid)

    async def start(self) -> None:
        if self._streams is None:
            self._streams = await asyncio.open_unix_connection(sock=self._socket)
            _, error = await self.exchange(b"", _START_TIMEOUT, sys.maxsize)
            if error is not None:
                raise error
            self.memory_at_start = self.memory()

    async def exchange(self, job: bytes, patience: float, max_memory: int) -> tuple[Any, Exception | None]:
        answer = asyncio.create_task(self._round_trip(job))
        try:
            while not (await asyncio.wait([answer], timeout=_POLL))[0]:
                if self.memory() > max_memory:
                    raise GivenUp("memory", f"it needed more than {max_memory >> 20:,} MiB of memory")
                # Polls are counted, not the clock, so a freeze of this process costs one poll at most.
                if not self._wants_cpu():
                    patience -= _POLL
                if patience < 0:
                    raise _WorkerLost("deadline", "the worker stood still and did not answer")
        finally:
            answer.cancel()
        if (data := answer.result()) is None:
            raise self._exit_error()
        result, error = pickle.loads(data)
        return result, GivenUp(*error) if isinstance(error, Failed) else error

    async def _round_trip(self, job: bytes) -> bytes | None:
        assert self._streams is not None
        reader, writer = self._streams
        if writer.is_closing():
            return None
        try:
            writer.write(job)
            return await reader.readexactly(*LENGTH.unpack(await reader.readexactly(LENGTH.size)))
        except (OSError, EOFError):
            return None

    def _exit_error(self) -> GivenUp:
        self.kill()
        status = self._child.returncode
        if status == -signal.SIGPROF:
            return GivenUp("deadline", f"it took more than {self._deadline:g} s of CPU time")
        how = f"signal {-status}, {signal.strsignal(-status)}" if status < 0 else f"exit status {status}"
        return _WorkerLost("crashed", f"the worker died ({how})")

    def _wants_cpu(self) -> bool:
        try:
            return bool(self._process.status() == psutil.STATUS_RUNNING)
        except psutil.Error:
            return False

    def memory(self) -> int:
        try:
            return int(self._process.memory_info().rss)
        except psutil.Error:
            return 0

    def alive(self) -> bool:
        return self._child.poll() is None

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        if self._streams is None:
            self._socket.close()
        else:
            self._streams[1].transport.abort()
