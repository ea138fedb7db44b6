"""Brings a database up to the code's version.

Sinks do not take turns: every statement of a migration can be repeated, and a migration is recorded only
after its last, so one that was interrupted or raced is simply run again.
"""

import re
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from ...schemas import migrations
from .errors import StoreError
from .stored_credentials import remove_stored_credentials

if TYPE_CHECKING:
    from .store import Store

_LEDGER = "tidecrawl_migrations"
_DURABLE = (
    "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, "
    "old_parts_lifetime = 10"
)
_STEPS_IN_PYTHON = {11: remove_stored_credentials}


def known() -> dict[int, list[str]]:
    """The statements of each migration, by its number."""
    found = {}
    for file in files(migrations).iterdir():
        if file.name.endswith(".sql"):
            text = re.sub(r"(?m)^\s*--.*$", "", file.read_text("utf-8"))
            statements = Template(text).substitute(durable=_DURABLE).split(";\n")
            found[int(file.name.partition("_")[0])] = [sql.strip() for sql in statements if sql.strip()]
    return dict(sorted(found.items()))


def version_of(store: "Store") -> int:
    """0 if there is no crawl. Refuses a database that is newer than the code."""
    if _LEDGER not in _tables(store):
        return 0
    [row] = store.rows(f"SELECT max(version) AS version FROM `{store.name}`.{_LEDGER}")
    if row["version"] > max(known()):
        raise StoreError(
            f"the database {store.name} in {store.place} is at version {row['version']}, and this tidecrawl "
            f"knows only {max(known())}: upgrade tidecrawl",
            passing=False,
        )
    return int(row["version"])


def create(store: "Store") -> None:
    tables = _tables(store)
    if _LEDGER in tables:
        return
    ours = {
        name for group in known().values() for name in re.findall(r"IF NOT EXISTS (\w+)", " ".join(group))
    }
    if clash := sorted(tables & ours):
        raise StoreError(
            f"the database {store.name} in {store.place} has a table {clash[0]} that tidecrawl did not make: "
            "choose another database with --name",
            passing=False,
        )
    # Asked first, because a user who was given a database may not be allowed to create one.
    if not store.rows("SELECT name FROM system.databases WHERE name = {name:String}", name=store.name):
        store.execute(f"CREATE DATABASE IF NOT EXISTS `{store.name}`")
    store.execute(
        f"CREATE TABLE IF NOT EXISTS `{store.name}`.{_LEDGER} (version UInt32, at DateTime('UTC') "
        f"DEFAULT now()) ENGINE = ReplacingMergeTree ORDER BY version SETTINGS {_DURABLE}"
    )


def upgrade(store: "Store", version: int) -> None:
    for number, statements in known().items():
        if number > version:
            for sql in statements:
                _execute(store, sql, number)
            if step := _STEPS_IN_PYTHON.get(number):
                step(store)
            store.insert(_LEDGER, [{"version": number}])


def _execute(store: "Store", sql: str, number: int) -> None:
    """Another sink may be migrations ahead, with tables that this statement no longer fits. That one has run it."""
    try:
        store.execute(sql)
    except StoreError as error:
        if error.passing or version_of(store) <= number:
            raise


def _tables(store: "Store") -> set[str]:
    rows = store.rows("SELECT name FROM system.tables WHERE database = {name:String}", name=store.name)
    return {row["name"] for row in rows}
