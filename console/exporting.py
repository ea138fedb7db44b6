"""Exports the crawl's results."""

import gzip
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..schemas.errors import InputError, ServiceError


def save(chunks: Iterable[bytes], out: Path, *, compress: bool) -> int:
    """A file appears whole or not at all, so a failed export does not destroy the last one."""
    draft = None
    try:
        target = out.resolve()
        if out.is_file() or not out.exists():  # not a device or a pipe
            draft = target.with_name(f".tidecrawl-{os.getpid()}.part")
        file = (draft or out).open("wb")
    except OSError as error:
        raise InputError(f"--out: cannot write {out}: {error.strerror}") from None
    try:
        with file, gzip.GzipFile("", "wb", 6, file) if compress else file as sink:
            size = sum(sink.write(chunk) for chunk in chunks)
        if draft:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        return size
    except OSError as error:
        raise ServiceError(f"cannot write {out}: {error.strerror}") from None
    finally:
        if draft:
            with suppress(OSError):
                draft.unlink()
