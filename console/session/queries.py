"""Runs a program's own SQL, and gives the result as an Arrow table."""

from collections.abc import Mapping
from datetime import datetime

import pyarrow
from pyarrow import parquet

from ...infra.store import Store, StoreError
from ...infra.store.store import Parameter
from ...schemas.errors import InputError


def query_table(store: Store, query: str, parameters: Mapping[str, object]) -> pyarrow.Table:
    """By way of Parquet, since ClickHouse's Arrow formats give a DateTime or an Enum as a number."""
    if not query.strip():
        raise InputError('the query is empty: try "SELECT url, title FROM pages LIMIT 10"')
    if reserved := parameters.keys() & {"sql", "format", "self"}:
        raise InputError(f"a parameter cannot be named {min(reserved)}")
    values = {name: _parameter(value) for name, value in parameters.items()}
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
    table = parquet.ParquetFile(pyarrow.BufferReader(result)).read()
    return pyarrow.Table.from_arrays(list(map(_with_valid_text, table.columns)), table.column_names)


def _parameter(value: object) -> Parameter:
    if isinstance(value, list | tuple | set):
        # Only a list of strings is quoted, and numbers are written as ClickHouse reads them.
        is_numbers = all(isinstance(each, int | float) for each in value)
        return f"[{','.join(map(str, value))}]" if is_numbers else [str(each) for each in value]
    if value is None:
        raise InputError("a parameter cannot be None: write NULL in the query")
    return value if isinstance(value, datetime) else str(value)


def _with_valid_text(column: pyarrow.ChunkedArray) -> pyarrow.ChunkedArray:
    """ClickHouse's `substring` and `left` count bytes, so they can cut a character in two."""
    if column.type == pyarrow.string():
        try:
            column.validate(full=True)
        except pyarrow.ArrowInvalid:
            values = column.cast(pyarrow.binary()).to_pylist()
            texts = [None if each is None else each.decode(errors="replace") for each in values]
            return pyarrow.chunked_array([texts], pyarrow.string())
    return column
