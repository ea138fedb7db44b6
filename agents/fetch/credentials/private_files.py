"""Files in the data folder that only their owner can read."""

import os
import tempfile
from pathlib import Path

from ....schemas.settings import Settings


def private_folder(settings: Settings) -> Path:
    return settings.folder / "credentials"


def write_private(path: Path, content: bytes) -> None:
    """A reader sees the old content or the new, never a part."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, temporary = tempfile.mkstemp(dir=path.parent)
    with os.fdopen(descriptor, "wb") as file:
        file.write(content)
    Path(temporary).replace(path)
