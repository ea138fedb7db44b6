"""Gives a program the change feed, and moves its cursor only once it has taken every row."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from ...schemas.errors import InputError
from ..cursors import Cursor, staged
from ..exporting import export_table
from .session import Session


def changes_of(
    session: Session, table: str, cursor: Path, *, site: str | None, job: str | None
) -> Iterator[dict[str, Any]]:
    """The rows go through a file, so that the database is not held while the caller works."""
    if table not in ("pages", "items"):
        raise InputError(f"there are changes of pages and of items, not of {table!r}")
    with TemporaryDirectory(prefix="tidecrawl-") as folder:
        moved, rows = Path(folder, "cursor"), Path(folder, "rows.jsonl")
        try:
            if cursor.exists():
                moved.write_bytes(cursor.read_bytes())
        except OSError as error:
            raise InputError(f"cannot use the cursor {cursor}: {error.strerror}") from None
        try:
            with session.sink_or_turn():
                export_table(session.settings, table, rows, "jsonl", site=site, job=job, cursor=moved)
        except InputError as error:
            raise InputError(str(error).replace(str(moved), str(cursor))) from None
        with (
            staged(cursor, msgspec.json.decode(moved.read_bytes(), type=Cursor)) as move,
            rows.open("rb") as lines,
        ):
            yield from map(msgspec.json.decode, lines)
            move()
