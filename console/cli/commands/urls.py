"""`tidecrawl urls`: what the gate would make of a file, with no services."""

import json
import re
import sys
from typing import Annotated

import msgspec
import typer

from ....schemas.settings import Settings
from ...reports.url_check import check_urls
from ..options import Encoding, option, with_settings
from ..printing import say

# JSON leaves these bare, but terminals obey some and line-by-line readers split at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@with_settings
def urls(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Text, CSV, TSV, JSON lines, xlsx or .gz; - is stdin.")
    ],
    column: Annotated[str | None, option("NAME", "The column of URLs, by name or by number from 1.")] = None,
    encoding: Encoding = None,
) -> None:
    for checked in check_urls(settings, file, column, encoding=encoding, tell=say):
        line = json.dumps(msgspec.to_builtins(checked), ensure_ascii=False)
        # It is written as bytes, since JSON is UTF-8 whatever the locale.
        sys.stdout.buffer.write(_UNSAFE.sub(_escape, line).encode() + b"\n")
        sys.stdout.buffer.flush()
        if checked.dropped and not checked.rules:
            sheet = f"sheet {checked.sheet!r}, " if checked.sheet else ""
            say(f"{sheet}line {checked.line}: {checked.dropped}")


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
