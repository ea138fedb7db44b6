"""Turns what sites have cost and yielded into rules that would have saved requests. Pure."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ....infra.store.reports.costs import Cost
from ....schemas.errors import RuleError
from ....schemas.policy.rules import Rule, read_rule
from ....schemas.settings import DAY
from ....schemas.units import show_seconds

MOST_SITES = 2000
_ENOUGH_REQUESTS = 50
_ENOUGH_REFETCHES = 20
_ENOUGH_FOR_A_CAP = 200
_POOR_YIELD = 0.2
_LOWEST_CAP = 50


class Advice(NamedTuple):
    rule: Rule
    saves: int  # requests, over the period that was looked at
    why: str


def total(site: str, parts: list[Cost]) -> Cost:
    figures: dict[str, Any] = {
        name: sum(getattr(part, name) for part in parts) for name in Cost.__struct_fields__[3:]
    }
    figures["days"] = max((part.days for part in parts), default=1)
    return Cost(site=site, **figures)


def by_site(costs: list[Cost]) -> dict[str, list[Cost]]:
    sites = defaultdict(list)
    for cost in costs:
        sites[cost.site].append(cost)
    return sites


def advise(costs: list[Cost], ttl: float) -> list[Advice]:
    """The largest saving first. No request is counted towards two rules."""
    found = [advice for site, parts in by_site(costs).items() for advice in _for_site(site, parts, ttl)]
    return sorted(found, key=lambda advice: -advice.saves)


def untaken(costs: list[Cost], ttl: float, rules: Iterable[Rule]) -> list[Advice]:
    """What is already in force, perhaps with another figure, needs no advice."""

    def place_and_effects(rule: Rule) -> tuple[str, ...]:
        return rule.site, rule.host, rule.path, *rule.fields()

    taken = set(map(place_and_effects, rules))
    return [each for each in advise(costs, ttl) if place_and_effects(each.rule) not in taken]


def _for_site(site: str, parts: list[Cost], ttl: float) -> Iterator[Advice]:
    rest = []
    for part in parts:
        # If nothing else on the site yields either, the fault is not this prefix's.
        others_yield = any(other.new > 1 for other in parts if other is not part)
        advice = (
            (others_yield and _exclude(part)) or _lengthen(part, ttl) if part.prefix.startswith("/") else None
        )
        if advice:
            yield advice
        else:
            rest.append(part)
    whole = total(site, rest)
    if advice := _lengthen(whole, ttl) or _cap(whole):
        yield advice


def _advice(cost: Cost, saves: float, why: str, **effect: Any) -> Advice | None:
    where = {"host": cost.host, "path": cost.prefix} if cost.prefix else {"site": cost.site}
    try:
        return Advice(
            read_rule(where | effect | {"source": "advice", "note": why}, "advice"), round(saves), why
        )
    except RuleError:  # a path that no rule can spell
        return None


def _exclude(cost: Cost) -> Advice | None:
    wasted = cost.duplicate + cost.near_duplicate + cost.refused + cost.no_page
    if cost.requests < _ENOUGH_REQUESTS or wasted < 0.95 * cost.requests or cost.new > 3:
        return None
    why = (
        f"{cost.requests:,} requests gave {cost.new} new: {cost.duplicate + cost.near_duplicate:,} copies, "
        f"{cost.refused:,} missing, {cost.no_page:,} with no text"
    )
    return _advice(cost, cost.requests, why, action="drop")


def _lengthen(cost: Cost, ttl: float) -> Advice | None:
    if cost.refetches < _ENOUGH_REFETCHES or cost.unchanged < 0.98 * cost.refetches:
        return None
    longer = min(4e9, max(30 * DAY, 4 * ttl))
    why = (
        f"{cost.unchanged:,} of {cost.refetches:,} refetches found no change; {show_seconds(longer)} would do"
    )
    return _advice(cost, cost.unchanged * (1 - ttl / longer), why, ttl=longer)


def _cap(cost: Cost) -> Advice | None:
    # An outage, a block or a redirect says nothing of what a site has to give.
    answered = cost.requests - (cost.failed - cost.refused) - cost.unknown - cost.redirected
    cap = max(_LOWEST_CAP, math.ceil(2 * cost.new / cost.days))
    if answered < _ENOUGH_FOR_A_CAP or cost.new > _POOR_YIELD * answered or cap * cost.days >= answered:
        return None
    why = f"only {cost.new:,} of {cost.requests:,} requests gave new text"
    return _advice(cost, cost.requests - cap * cost.days, why, pages_a_day=cap)
