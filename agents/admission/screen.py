"""Applies the rules to a request, ends one that they drop or forward, and restores one when a rule is undone."""

from hashlib import blake2b
from typing import Any

import msgspec
from msgspec.structs import replace

from ...schemas.errors import MessageError, ServiceError
from ...schemas.messages import Outcome, Purpose, Request, Result, Submission
from ...schemas.outcomes import moment, outcome_of
from ...schemas.policy.erasures import ERASED, ERASED_RULE
from ...schemas.policy.resubmission import Asked, onward, resubmission
from ...schemas.policy.rulebook import Rulebook, stripped
from ...schemas.policy.rules import Rule
from ...streams.admin.topics import Topic
from ...streams.io.codecs import encode
from ...streams.io.outbox import Outbox


def screen(request: Request, book: Rulebook) -> tuple[Request, Rule | None]:
    """The request to queue, or the request as it came and the rule that drops or forwards it."""
    ruling = book.ruling(request)
    if ruling.removed_by:
        return replace(request, rules_as_of=book.as_of), ruling.removed_by
    return stripped(request, ruling) if ruling.stripped_by else request, None


async def drop_or_forward(outbox: Outbox, name: str, ruled: list[tuple[Request, Rule]]) -> list[Outcome]:
    """Delivers the requests that are forwarded, and gives the outcomes of all. `name` is this crawl's."""
    parcels = {rule.forward: outbox.parcel() for _, rule in ruled if rule.forward}
    for request, rule in ruled:
        if _forwards(rule, request):
            value = encode(_forwarded(request, name))
            parcels[rule.forward].send_bytes(f"{rule.forward}.{Topic.URLS}", request.url.encode(), value)
    refusals = {}
    for target, parcel in parcels.items():
        try:
            await parcel.delivered()
        except (ServiceError, MessageError) as error:
            # The outbox waits out an outage, so this topic is missing or denied.
            refusals[target] = str(error)
    return [
        outcome_of(request, Result.FAILED, "forward_refused", refusals[rule.forward], at=moment(request.at))
        if rule.forward in refusals and _forwards(rule, request)
        else ruled_out(request, rule)
        for request, rule in ruled
    ]


def _forwards(rule: Rule, request: Request) -> bool:
    """An asset is dropped instead, since another crawl's answer could not reach its page."""
    return bool(rule.forward) and request.purpose is not Purpose.ASSET


def ruled_out(request: Request, rule: Rule) -> Outcome:
    what = f"sends it to the crawl {rule.forward}" if _forwards(rule, request) else "drops it"
    detail = f"the rule {rule.id} {what}{rule.note and ': '}{rule.note}"
    request = replace(request, rules=[*request.rules, rule.id])
    reason = "forwarded" if _forwards(rule, request) else ERASED if rule is ERASED_RULE else "rule"
    return outcome_of(request, Result.DROPPED, reason, detail, at=moment(request.at))


def _forwarded(request: Request, name: str) -> Submission:
    """Its id names this crawl, so that a redelivery counts once there and it is never sent back.

    It has no login, since the credentials are kept by this crawl's frontier alone.
    """
    root, mark, hop = request.id.partition(">")
    return onward(
        request, request.unstripped or request.url, id=f"{root}@{name}@{mark}{hop}", reply="", login=""
    )


def restored(row: dict[str, Any]) -> Submission:
    """A row of `rule_rows` as it first came. The request's id follows from the row, so sending it twice counts once."""
    id = blake2b(f"{row['rule']} {row['request_id']}".encode(), digest_size=12).hexdigest()
    return resubmission(msgspec.convert(row, Asked), row["url"], id=f"again-{id}")
