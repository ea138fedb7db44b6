"""ClickHouse inside this process, by chDB.

chDB is called directly, since clickhouse-connect's backend for it holds a whole result in memory for most
formats, and chDB's own streaming repeats a format's header with every block. A large result is instead
written by ClickHouse INTO OUTFILE, to a pipe.

Every use of chDB's private `_conn` and `_chdb` is in this module. chDB has no public call that classifies a query.
"""

import importlib
import os
import re
import select
import tempfile
import threading
import time
import uuid
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from ..errors import Refusal, StoreError
from .statement import Statement, parameter_text

_CONFIG = Path(__file__).with_name("embedded.xml")
_CHUNK = 1 << 16
_END = r"(?:\s|;|--[^\n']*$)*\Z"
_OWN_FORMAT = re.compile(rf"\sFORMAT\s+\w+(\s+SETTINGS\s[^;]*)?(?={_END})", re.IGNORECASE)


class Engine:
    """A process can have one folder open at a time. With none, nothing can be stored."""

    def __init__(self, folder: Path | None) -> None:
        if "?" in str(folder):
            raise StoreError(
                f"embedded ClickHouse cannot use {folder}: choose a path with no ?", passing=False
            )
        self._path = str(folder or ":memory:")
        first = f"{self._path}?{urlencode({'config-file': _CONFIG})}" if folder else self._path
        try:
            with _named_zone():
                self._chdb: Any = importlib.import_module("chdb")
                # Its handlers would outlive the connection, in a program that is not ours.
                self._chdb._chdb.set_signal_handlers_enabled(False)
                self._anchor = self._chdb.connect(first)  # chDB shuts down with its last connection
        except RuntimeError as error:
            refusal = Refusal(str(error))
            raise StoreError(
                f"embedded ClickHouse cannot open {self._path}: {refusal.message}",
                passing=refusal.as_failure().passing,
            ) from None

    def close(self) -> None:
        self._anchor.close()

    def only_reads(self, statement: Statement) -> bool:
        with self._session("") as session:
            return _only_reads(session, statement.sql)

    def run(self, statement: Statement) -> Generator[bytes, None, None]:
        parameters = {name: parameter_text(value) for name, value in statement.parameters.items()}
        with self._session(statement.database) as session:
            if statement.data:
                _insert(session, statement)
            elif statement.streamed and _only_reads(session, statement.sql):
                yield from self._stream(session, statement, parameters)
            else:
                yield _query(session, statement.sql, statement.format, parameters)

    @contextmanager
    def _session(self, database: str) -> Iterator[Any]:
        """Each statement has its own session, so that threads do not queue or share a SET or USE."""
        try:
            session = self._chdb.connect(self._path)
            try:
                if database:
                    session.query(f"USE `{database}`")
                if self._path == ":memory:":
                    session.query("SET readonly = 2")
                yield session
            finally:
                session.close()
        except (RuntimeError, self._chdb.ChdbError) as error:
            raise Refusal(str(error)) from None
        except UnicodeDecodeError as error:  # the error's message quotes bytes that are not UTF-8
            raise Refusal(error.object.decode(errors="replace")) from None

    def _stream(self, session: Any, statement: Statement, parameters: dict[str, str]) -> Iterator[bytes]:
        sql = re.sub(rf";{_END}", "", statement.sql)
        own = _OWN_FORMAT.search(sql)
        query, ending = (sql[: own.start()], own[0]) if own else (sql, f"FORMAT {statement.format}")
        if not session._conn.classify_query(f"{query}\nINTO OUTFILE '-' APPEND {ending}")["statement_count"]:
            yield _query(session, statement.sql, statement.format, parameters)
            return
        label = uuid.uuid4().hex
        session.query(f"SET log_comment = '{label}'")
        reading, writing = os.pipe()
        piped = f"{query}\nINTO OUTFILE '/dev/fd/{writing}' APPEND {ending}"
        failures: list[Exception] = []

        def produce() -> None:
            try:
                _query(session, piped, "TSV", parameters)
            except Exception as error:
                failures.append(error)
            finally:
                os.close(writing)

        producer = threading.Thread(target=produce, name="clickhouse-query", daemon=True)
        producer.start()
        ready = select.poll()
        ready.register(reading, select.POLLIN)
        finished = False
        try:
            while not finished:
                # An empty piece lets the caller notice that nobody waits for the result any more.
                chunk = os.read(reading, _CHUNK) if ready.poll(200) else None
                finished = chunk == b""
                yield chunk or b""
        finally:
            while not finished:
                with suppress(Refusal), self._session("") as other:
                    other.query(f"KILL QUERY WHERE Settings['log_comment'] = '{label}' ASYNC")
                for _ in range(100):
                    if finished or not ready.poll(200):
                        break
                    finished = not os.read(reading, _CHUNK)
            os.close(reading)
            producer.join()
        if failures:
            raise failures[0]


@contextmanager
def _named_zone() -> Iterator[None]:
    """ClickHouse cannot start if TZ holds a rule, such as JST-9, rather than a zone's name."""
    zone = os.environ.get("TZ", "UTC")
    try:
        ZoneInfo(zone.removeprefix(":"))
        usable = True
    except (KeyError, ValueError, OSError):
        usable = False
        os.environ["TZ"] = "UTC"
    try:
        yield
    finally:
        if not usable:
            os.environ["TZ"] = zone
            time.tzset()


def _insert(session: Any, statement: Statement) -> None:
    """Not by chDB's send_insert, which reports success when the table refuses the rows, as on a full disk."""
    target, keyword, settings = statement.sql.partition(" SETTINGS ")
    try:
        with tempfile.TemporaryFile() as file:
            file.write(statement.data)
            file.seek(0)
            source = f"FROM INFILE '/dev/fd/{file.fileno()}'"
            _query(session, f"{target} {source}{keyword}{settings} FORMAT {statement.format}", "TSV", {})
    except OSError as error:
        raise Refusal(f"Code: 75. cannot write a temporary file (see TMPDIR): {error.strerror}") from None


def _query(session: Any, sql: str, format: str, parameters: dict[str, str]) -> bytes:
    # The wrapper around `_conn` would turn some format names into Python objects.
    return bytes(session._conn.query(sql, format, params=parameters).bytes())


def _only_reads(session: Any, sql: str) -> bool:
    kind = session._conn.classify_query(sql)
    return bool(kind["statement_count"] == 1 and kind["query_class"].name == "READ_ONLY")
