"""What runs inside a worker of a `WorkerPool`. It stands apart so that a worker imports neither asyncio nor psutil."""

import contextlib
import ctypes
import gc
import os
import pickle
import pkgutil
import signal
import socket
import struct
import sys
from collections.abc import Callable
from typing import NamedTuple

from ...schemas.errors import TidecrawlError

LENGTH = struct.Struct("!Q")
_PR_SET_PDEATHSIG = 1


class Failed(NamedTuple):
    """The pool raises it as GivenUp."""

    reason: str
    detail: str


def frame(value: object) -> bytes:
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def serve(descriptor: int, parent: int, function: str, deadline: float) -> None:
    """A worker's main loop. It sends one answer when it has started, and then one for each job."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    # Elsewhere an orphan ends when it finds its socket closed, or at its deadline.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        return
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    gc.disable()  # imports make little garbage
    with contextlib.suppress(ConnectionError), channel.makefile("rb") as jobs:
        try:
            work = pkgutil.resolve_name(function)
            prepare, arguments = pickle.loads(jobs.read(*LENGTH.unpack(jobs.read(LENGTH.size))))
            if prepare:
                pkgutil.resolve_name(prepare)(*arguments)
        except Exception as error:
            channel.sendall(frame((None, _crash(error))))
            return
        gc.freeze()  # or each full collection would walk all that the libraries have loaded
        gc.set_threshold(5000)
        gc.enable()
        channel.sendall(frame((None, None)))
        while len(header := jobs.read(LENGTH.size)) == LENGTH.size:
            (length,) = LENGTH.unpack(header)
            if len(job := jobs.read(length)) < length:
                return
            channel.sendall(_answer(work, pickle.loads(job), deadline))


def _answer(work: Callable[..., object], arguments: tuple[object, ...], deadline: float) -> bytes:
    signal.setitimer(signal.ITIMER_PROF, deadline)
    try:
        return frame((work(*arguments), None))
    except TidecrawlError as error:
        # Pickle calls an exception's class with its `args`, which not every constructor takes.
        kind = next(kind for kind in type(error).__mro__ if "__init__" not in vars(kind))
        return frame((None, kind(str(error))))
    except MemoryError:
        return frame((None, Failed("memory", "it needed more memory than the machine would give")))
    except Exception as error:
        return frame((None, _crash(error)))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _crash(error: Exception) -> Failed:
    return Failed("crashed", f"{type(error).__name__}: {str(error)[:200]!r}")
