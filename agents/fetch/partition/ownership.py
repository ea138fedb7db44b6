"""When a partition's new owner may start. Kafka fences commits but not fetches, so the owners do that themselves.

The old owner starts no request without its lease, which ends before the group can give its partitions away. What
it had started may run for its whole timeout. So the new owner waits that long, unless the log ends in a release
or the old owner's process is known to be gone.
"""

import contextlib
import os
import socket
from functools import cache
from pathlib import Path

import psutil
from msgspec.structs import replace

from ....schemas.state.frontier import OwnerRecord

GRACE = 3.0
"""Time for an old owner to record its last fetches, on top of its timeout."""


@cache
def _machine() -> str:
    """The same for two processes only if they see the same process ids."""
    with contextlib.suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {os.readlink('/proc/self/ns/pid')}"
    return f"{socket.gethostname()} {psutil.boot_time():.0f}"


def _started(process: psutil.Process) -> int:
    return int(process.create_time() - psutil.boot_time())


def this_process(timeout: float) -> OwnerRecord:
    return OwnerRecord(
        machine=_machine(), pid=os.getpid(), started=_started(psutil.Process()), timeout=timeout
    )


def is_same(owner: OwnerRecord | None, me: OwnerRecord) -> bool:
    return owner is not None and replace(owner, doubt_at=me.doubt_at) == me


def is_dead(owner: OwnerRecord) -> bool:
    if owner.machine != _machine():
        return False
    try:
        process = psutil.Process(owner.pid)
        return bool(process.status() == psutil.STATUS_ZOMBIE or abs(_started(process) - owner.started) > 2)
    except psutil.NoSuchProcess:
        return True
    except psutil.Error:
        return False


def quiet_since(owner: OwnerRecord | None, assigned_at: float, now: float) -> float | None:
    """A time by which all the last owner's requests had ended, or None if some may still be open."""
    if owner is None:
        return 0.0
    if owner.released_at is not None:
        # Another machine's clock is not ours to trust.
        return min(now, owner.released_at) if owner.machine == _machine() else now
    return now if is_dead(owner) or now >= assigned_at + owner.timeout + GRACE else None
