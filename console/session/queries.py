"""Runs a program's own SQL, and gives the result as an Arrow table."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

import pyarrow
from pyarrow import parquet

from ...infra.store import Store, StoreError
from ...infra.store.store import Parameter
from ...schemas.errors import InputError

if TYPE_CHECKING:
    import pandas

_PLACE = re.compile(r"\{\s*(\w+)\s*:([^{}]*)\}")


def query_table(store: Store, query: str, parameters: Mapping[str, object]) -> pyarrow.Table:
    """By way of Parquet, since ClickHouse's Arrow formats give a DateTime or an Enum as a number."""
    if not query.strip():
        raise InputError('the query is empty: try "SELECT url, title FROM pages LIMIT 10"')
    if reserved := parameters.keys() & {"sql", "format", "self"}:
        raise InputError(f"a parameter cannot be named {min(reserved)}")
    kinds = dict(_PLACE.findall(query))
    values = {name: _parameter(value, kinds.get(name, "")) for name, value in parameters.items()}
    try:
        result = b"".join(store.stream(query, "Parquet", **values))
    except StoreError as error:
        if error.passing:
            raise
        raise InputError(str(error)) from None
    if not result:
        return pyarrow.table({})
    if not result.startswith(b"PAR1"):
        raise InputError("leave FORMAT out of the query: output= chooses the form of the result")
    if _holds_two_files(result):
        raise InputError("the query gives several results: send one statement at a time")
    table = parquet.ParquetFile(pyarrow.BufferReader(result)).read()
    names = table.column_names
    return pyarrow.Table.from_arrays(list(map(_with_valid_text, table.columns, names)), names)


def frame_of(table: pyarrow.Table) -> "pandas.DataFrame":
    """Integers with a NULL among them stay integers. As floats, a large id would lose its last digits."""
    import pandas

    frame: pandas.DataFrame = table.to_pandas(maps_as_pydicts="lossy")
    for place, column in enumerate(table.columns):
        if column.null_count and pyarrow.types.is_integer(column.type):
            kind = "UInt64" if column.type == pyarrow.uint64() else "Int64"
            frame.isetitem(place, pandas.array(column.to_pylist(), dtype=kind))
    return frame


def _holds_two_files(result: bytes) -> bool:
    """Each statement writes a file of its own, and the last one's footer would be read with the first one's values."""
    for border in re.finditer(b"PAR1PAR1", result):
        with suppress(pyarrow.ArrowException, OSError):
            parquet.read_metadata(pyarrow.BufferReader(result[: border.start() + 4]))
            return True
    return False


def _parameter(value: object, kind: str) -> Parameter:
    """`kind` is the type that the query gives it."""
    if not isinstance(value, Iterable) or isinstance(value, str | bytes | Mapping):
        return _text(value, kind)
    texts = [_text(each, kind) for each in value]
    # A list is quoted on its way, and ClickHouse reads no number in quotes.
    return f"[{','.join(texts)}]" if re.search(r"\b(U?Int|Float|Decimal|Bool)", kind) else texts


def _text(value: object, kind: str) -> str:
    if value is None:
        raise InputError("a parameter cannot be or hold None: write NULL in the query")
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise InputError(
            f"a parameter is text, a number, a time or a list of them, and has no {type(value).__name__} in it"
        )
    if isinstance(value, datetime) and "DateTime" in kind:
        # As Unix time, since ClickHouse reads a written time in the server's zone.
        seconds = datetime.timestamp(value)
        return f"{seconds:017.6f}" if "DateTime64" in kind else f"{int(seconds):010d}"
    return str(value)


def _with_valid_text(column: pyarrow.ChunkedArray, name: str) -> pyarrow.ChunkedArray:
    """ClickHouse's `substring` and `left` count bytes, so they can cut a character in two."""
    if column.type == pyarrow.binary():  # Only an Enum comes so.
        return column.cast(pyarrow.string())
    try:
        column.validate(full=True)
    except pyarrow.ArrowInvalid:
        if column.type != pyarrow.string():
            raise InputError(f"{name} holds text that is not UTF-8: cut text with substringUTF8") from None
        values = column.cast(pyarrow.binary()).to_pylist()
        texts = [None if each is None else each.decode(errors="replace") for each in values]
        return pyarrow.chunked_array([texts], pyarrow.string())
    return column
