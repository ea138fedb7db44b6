"""Applies the rules to a request at the gate. Pure."""

from msgspec.structs import replace

from ...schemas.messages import Request
from ...schemas.policy.rulebook import Rulebook, stripped
from ...schemas.policy.rules import Rule


def screen(request: Request, book: Rulebook) -> tuple[Request, Rule | None]:
    """The request to queue, or the request as it came and the rule that drops or forwards it."""
    ruling = book.ruling(request)
    if ruling.removed_by:
        return replace(request, rules_as_of=book.as_of), ruling.removed_by
    return stripped(request, ruling) if ruling.stripped_by else request, None
