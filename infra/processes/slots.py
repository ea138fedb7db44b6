"""Numbers the workers of a stage in a data folder. A worker holds its number, or slot, by a file lock."""

import os
import re
import socket
import uuid
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ..folders import make_private
from .locks import try_lock


class Slot(NamedTuple):
    lock: int  # a file descriptor
    instance: str  # the worker's name in its group, the same after a restart
    folder: Path  # for local state, which can be deleted at any time


def token_of(settings: Settings, stage: str, number: int) -> str:
    """A random id that tells this slot from the same slot in another folder. Empty if no worker has had it."""
    try:
        return (settings.folder / "workers" / f"{settings.name}.{stage}-{number}.lock").read_text()
    except OSError:
        return ""


def claim(settings: Settings, stage: str, number: int) -> Slot | None:
    """None if another worker has it."""
    name = f"{settings.name}.{stage}-{number}"
    try:
        make_private(settings.folder / "workers")
        make_private(settings.folder / "state")
        if (lock := try_lock(settings.folder / "workers" / f"{name}.lock")) is None:
            return None
        # The host's name tells copies of a folder apart, and the token tells apart hosts of one name.
        if not re.fullmatch(r"[0-9a-f]{8}", token := os.pread(lock, 8, 0).decode(errors="replace")):
            token = uuid.uuid4().hex[:8]
            os.pwrite(lock, token.encode(), 0)
    except OSError as error:
        raise ServiceError(
            f"cannot use the data folder {settings.folder}: {error.strerror}. Choose another with --data"
        ) from None
    host = re.sub(r"[^A-Za-z0-9.-]", "-", socket.gethostname())[:100]
    return Slot(lock, f"{stage}-{number}.{host}.{token}", settings.folder / "state" / name)
