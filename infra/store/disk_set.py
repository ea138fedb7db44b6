"""A set of byte strings in a temporary file, for when there may be more than memory holds."""

import sqlite3
from collections.abc import Iterable


class DiskSet:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # SQLite makes a temporary file for an empty name
        self._database.execute("CREATE TABLE members (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, key: bytes) -> bool:
        return self._database.execute("SELECT 1 FROM members WHERE key = ?", [key]).fetchone() is not None

    def update(self, keys: Iterable[bytes]) -> None:
        self._database.executemany("INSERT OR IGNORE INTO members VALUES (?)", zip(keys))

    def difference_update(self, keys: Iterable[bytes]) -> None:
        self._database.executemany("DELETE FROM members WHERE key = ?", zip(keys))

    def close(self) -> None:
        self._database.close()
