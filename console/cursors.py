"""The file in which `export --cursor` keeps its place."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ..infra.store.feeds.changes_export import START_AGAIN, Position
from ..schemas.errors import InputError, ServiceError


class Selection(Struct, kw_only=True, frozen=True):
    table: str
    site: str
    job: str
    since: str  # as it was typed

    def __str__(self) -> str:
        options = (
            f" --{name} {value}" for name in ("site", "job", "since") if (value := getattr(self, name))
        )
        return f"export {self.table}{''.join(options)}"


class Cursor(Struct, kw_only=True):
    tidecrawl_cursor: Literal[1]
    database: str
    selection: Selection
    start: datetime | None  # what `--since` meant at the first export, so that an age does not move
    position: Position


def read_cursor(path: Path, selection: Selection, database: str) -> Cursor | None:
    """None if there is no such file yet. Raises InputError."""
    if path.exists() and not path.is_file():
        raise InputError(f"--cursor: {path} is not a regular file")
    try:
        cursor = msgspec.json.decode(path.read_bytes(), type=Cursor)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"--cursor: cannot read {path}: {error.strerror}") from None
    except (msgspec.DecodeError, UnicodeDecodeError):
        raise InputError(
            f"--cursor: {path} is damaged, or is no cursor. Name another file. Or: {START_AGAIN}"
        ) from None
    if cursor.selection != selection:
        raise InputError(
            f"--cursor: {path} belongs to `{cursor.selection}`. Give those options, or another file"
        )
    if cursor.database != database:
        raise InputError(
            f"--cursor: {path} belongs to another database, or one that was rebuilt. {START_AGAIN}"
        )
    return cursor


@contextmanager
def staged(path: Path, cursor: Cursor) -> Iterator[Callable[[], None]]:
    """Writes the new cursor beside the old, and gives the function that puts it in its place."""
    target = path.resolve()
    draft = target.with_name(f".tidecrawl-{os.getpid()}-{os.urandom(4).hex()}.cursor")

    def move() -> None:
        try:
            draft.replace(target)
        except OSError as error:
            raise ServiceError(
                f"cannot move {path}, so these rows will come again: {error.strerror}"
            ) from None

    try:
        try:
            with draft.open("wb") as file:
                if target.exists():
                    target.open("ab").close()  # Replacing a file would not notice that it is read-only.
                    draft.chmod(target.stat().st_mode)
                file.write(msgspec.json.encode(cursor) + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"--cursor: cannot write {path}: {error.strerror}") from None
        yield move
    finally:
        with suppress(OSError):
            draft.unlink()
