"""What the gate would make of the URLs in a file. It needs no services."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from ...agents.admission.admit import admit
from ...agents.admission.screen import ruled_out, screen
from ...infra.rule_copy import load_copy
from ...schemas.messages import Request
from ...schemas.settings import Settings
from ..inputs import Problem, read_submissions


class CheckedUrl(Struct, omit_defaults=True):
    """Its fields are those that `tidecrawl urls` prints."""

    input: str
    url: str | None  # what would be fetched
    dropped: str | None  # why nothing would be
    line: int
    rules: list[str] = []
    sheet: str = ""


def check_urls(
    settings: Settings,
    file: str,
    column: str | None,
    *,
    encoding: str | None = None,
    tell: Callable[[str], None],
) -> Iterator[CheckedUrl]:
    book = load_copy(settings)
    for item in read_submissions(file, column=column, encoding=encoding, tell=tell):
        url = dropped = None
        rules: list[str] = []
        if isinstance(item, Problem):
            dropped = item.reason
        elif isinstance(decision := admit(item.submission, str(item.line), 0), Request):
            request, removed_by = screen(decision, book)
            if removed_by:
                outcome = ruled_out(request, removed_by)
                dropped, rules = f"{outcome.reason}: {outcome.detail}", outcome.rules
            else:
                url, rules = request.url, request.rules
        else:
            dropped = f"{decision.reason}: {decision.detail}"
        yield CheckedUrl(item.text, url, dropped, item.line, list(rules), item.sheet)
