"""`tidecrawl urls`: what the gate would make of a file, with no services."""

import json
import re
import sys
from typing import Annotated

import typer

from ....schemas.settings import Settings
from ..options import with_settings

# JSON leaves these bare, but terminals obey some and line-by-line readers split at others.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@with_settings
def urls(
    settings: Settings,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="Text, CSV, TSV, JSON lines, xlsx or .gz; - is stdin.")
    ],
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of URLs, by name or by number from 1.")
    ] = None,
) -> None:
    """Show what the gate would make of each URL in a file. Nothing is fetched or stored."""
    from ....agents.admission.admit import admit
    from ....agents.admission.rule_outcomes import ruled_out
    from ....agents.admission.screen import screen
    from ....infra.rule_copy import load_copy
    from ....schemas.messages import Request
    from ...inputs import Problem, read_submissions

    book = load_copy(settings)
    for item in read_submissions(file, column=column, tell=lambda note: print(note, file=sys.stderr)):
        url = dropped = None
        rules: list[str] = []
        if isinstance(item, Problem):
            dropped = item.reason
        elif isinstance(decision := admit(item.submission, str(item.line), 0), Request):
            request, fate = screen(decision, book)
            if fate:
                outcome = ruled_out(request, fate)
                dropped, rules = f"{outcome.reason}: {outcome.detail}", outcome.rules
            else:
                url, rules = request.url, request.rules
        else:
            dropped = f"{decision.reason}: {decision.detail}"
        result: dict[str, object] = {"input": item.text, "url": url, "dropped": dropped, "line": item.line}
        if rules:
            result["rules"] = rules
        if item.sheet:
            result["sheet"] = item.sheet
        # As bytes: JSON is UTF-8 whatever the locale.
        sys.stdout.buffer.write(_UNSAFE.sub(_escape, json.dumps(result, ensure_ascii=False)).encode() + b"\n")
        sys.stdout.buffer.flush()
        if dropped and not rules:
            sheet = f"sheet {item.sheet!r}, " if item.sheet else ""
            print(f"{sheet}line {item.line}: {dropped}", file=sys.stderr)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
