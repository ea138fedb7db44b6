"""File locks. The kernel releases them when their holder dies, so kill -9 leaves nothing stale.

Exclusive locks are filelock's. It has no shared flock, so shared locks and the probe use fcntl.
"""

import fcntl
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, lock_descriptor


@contextmanager
def locked(path: Path, *, waiting: str = "") -> Iterator[None]:
    """Holds an exclusive lock, and prints `waiting` on stderr if another process has it."""
    if waiting and is_held(path):
        print(waiting, file=sys.stderr, flush=True)
    with FileLock(path):
        yield


@contextmanager
def locked_shared(path: Path) -> Iterator[None]:
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH)
        try:
            yield
        finally:
            # Closing is not enough when a forked child has a copy of the descriptor.
            fcntl.flock(file, fcntl.LOCK_UN)


def try_lock(path: Path) -> int | None:
    """A descriptor that holds an exclusive lock until every copy of it is closed. None if the lock is taken."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    if lock_descriptor(descriptor, blocking=False):
        return descriptor
    os.close(descriptor)
    return None


def is_held(path: Path, *, shared: bool = False) -> bool:
    """Whether anyone holds the lock exclusively or, with `shared`, in any way."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, (fcntl.LOCK_EX if shared else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
