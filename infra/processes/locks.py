"""File locks. The kernel releases them when their holder dies, so kill -9 leaves nothing stale."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, *, shared: bool = False, waiting: str = "") -> Iterator[None]:
    """Hold the lock, saying `waiting` on stderr if another process has it."""
    mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
    with path.open("ab") as file:
        try:
            fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                print(waiting, file=sys.stderr, flush=True)
            fcntl.flock(file, mode)
        try:
            yield
        finally:
            # Closing is not enough when a forked child has a copy of the descriptor.
            fcntl.flock(file, fcntl.LOCK_UN)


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
