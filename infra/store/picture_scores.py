"""The judge's scores of pictures, by URL, in a SQLite file. It only saves work, and may be deleted."""

import logging
import sqlite3
from hashlib import blake2b
from pathlib import Path

_REMEMBERED = 5_000_000

log = logging.getLogger(__name__)


class Scores:
    def __init__(self, folder: Path | None, salt: bytes, fresh_for: float) -> None:
        """`salt` identifies the classifier, so that another's scores are not found. `fresh_for` is in seconds."""
        self._salt, self._fresh_for = salt, fresh_for
        self._database = _opened(folder)

    def close(self) -> None:
        self._database.close()

    def get(self, url: str, now: float) -> float | None:
        row = self._database.execute(
            "SELECT score FROM scores WHERE key = ? AND at > ?", (self._key(url), now - self._fresh_for)
        ).fetchone()
        return float(row[0]) if row else None

    def put(self, url: str, score: float, now: float) -> None:
        row = self._database.execute(
            "INSERT OR REPLACE INTO scores VALUES (?, ?, ?)", (self._key(url), score, now)
        )
        self._database.execute("DELETE FROM scores WHERE rowid < ?", [(row.lastrowid or 0) - _REMEMBERED])

    def forget(self, urls: list[str]) -> None:
        self._database.executescript("PRAGMA secure_delete = ON; BEGIN IMMEDIATE")
        self._database.executemany("DELETE FROM scores WHERE key = ?", [(self._key(url),) for url in urls])
        self._database.execute("COMMIT")

    def _key(self, url: str) -> bytes:
        return blake2b(url.encode(), digest_size=16, key=self._salt).digest()


def _opened(folder: Path | None) -> sqlite3.Connection:
    path = folder / "scores.sqlite" if folder else None
    try:
        database = sqlite3.connect(path or ":memory:", isolation_level=None)
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; "
            "CREATE TABLE IF NOT EXISTS scores (key BLOB UNIQUE, score REAL)"
        )
        if not database.execute("SELECT 1 FROM pragma_table_info('scores') WHERE name = 'at'").fetchone():
            database.execute("ALTER TABLE scores ADD COLUMN at REAL DEFAULT 0")
    except sqlite3.Error as error:
        log.warning("%s cannot be used, so pictures may be judged twice: %s", path, error)
        return _opened(None)
    return database
