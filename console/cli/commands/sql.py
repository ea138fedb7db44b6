"""`sql`: any query, for the operator."""

import sys
from contextlib import closing
from typing import Annotated

import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ...reports.sql import run_query
from ..options import option, with_settings
from ..printing import print_bytes


@with_settings
def sql(
    settings: Settings,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="ClickHouse SQL; - reads it from stdin.")],
    format: Annotated[
        str | None,
        option(
            "FORMAT",
            "Any ClickHouse format, such as CSVWithNames, JSONEachRow or Parquet. "
            "A table on a terminal and TSV elsewhere, by default.",
            "--format",
        ),
    ] = None,
) -> None:
    if query == "-":
        raw = sys.stdin.buffer.read()
        try:
            query = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except UnicodeDecodeError:
            raise InputError("the query on stdin is not UTF-8: save it as that") from None
    format = format or ("PrettyCompact" if sys.stdout.isatty() else "TabSeparated")
    with closing(run_query(settings, query, format)) as result:
        print_bytes(result)
