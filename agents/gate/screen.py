"""Applies the rules to a request at the gate. Pure."""

from ...schemas.messages import Request
from ...schemas.rulebook import Rulebook, stripped
from ...schemas.rules import Rule


def screen(request: Request, book: Rulebook) -> tuple[Request, Rule | None]:
    """The request to queue, or the request as it came and the rule that drops or forwards it."""
    ruling = book.ruling(request)
    return stripped(request, ruling) if ruling.stripped_by and not ruling.fate else request, ruling.fate
