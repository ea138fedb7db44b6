"""Pausing, slowing down and excluding one host. Each adds a rule, and gives a sentence for the operator."""

from typing import Any

from ..schemas.errors import InputError
from ..schemas.policy.rules import Rule, read_rule
from ..schemas.units import show_seconds
from .rules import RuleEditor


def pause(desk: RuleEditor, host: str) -> str:
    desk.change([_rule(host, pause=True)])
    return f"{host} is paused. Its URLs stay queued."


def exclude(desk: RuleEditor, host: str) -> str:
    """The host's allow and forward rules stay, and hold again once the exclusion is removed."""
    opposed = any(each.host and (each.action == "allow" or each.forward) for each in desk.book.over(host))
    desk.change([_rule(host, drop=True, overrule=opposed)])
    return f"{host} is excluded. Removing the rule submits its URLs again."


def slow_down(desk: RuleEditor, host: str, delay: str) -> str:
    """Raises InputError if the host already waits longer, since a rule with this delay would speed it up."""
    if not delay:
        raise InputError("Give a delay, such as 10s.")
    new, deciding = _rule(host, delay=delay), desk.book.for_host(host, "delay")
    asked, present = new.delay or 0, (deciding.delay or 0) if deciding else desk.settings.politeness.delay
    if asked < present:
        cause = f"the rule {deciding.id}" if deciding else "politeness.delay"
        raise InputError(
            f"Nothing was changed: {host} already waits {show_seconds(present)} between requests, by {cause}. "
            "Give a longer delay."
        )
    earlier = [
        each.id
        for each in desk.book.over(host)
        if each.note == new.note and each.fields().keys() == new.fields().keys()
    ]
    desk.change([new], earlier)
    return f"{host} now waits at least {delay} between requests."


def _rule(host: str, **effect: Any) -> Rule:
    return read_rule({"host": host, "note": "set in the console", **effect}, host)
