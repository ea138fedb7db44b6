"""`advise`: what each site costs against what it yields, and rules that would save requests."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from ....schemas.settings import Settings
from ....schemas.units import show_bytes
from ...reports.times import parse_moment, report_zone
from ..options import with_settings
from ..printing import print_json, print_lines, table
from .rules import spelled

if TYPE_CHECKING:
    from ....infra.store.reports.costs import Cost

_SHOWN = 15


@with_settings
def advise(
    settings: Settings,
    since: Annotated[
        str, typer.Option(metavar="TIME", help="Look at requests since a date, or 12h ago.")
    ] = "30d",
    apply: Annotated[bool, typer.Option("--apply", help="Add the rules.")] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help='A JSON line each: "rule", "saves" and "why".')
    ] = False,
) -> None:
    """Show each site's cost against its yield, and the rules that would save the most requests."""
    from ....agents.sink.learn import advice
    from ....infra.rule_copy import load_copy
    from ....infra.store import open_store
    from ....infra.store.reports.costs import costs
    from ...rules import RuleEditor
    from ...runtime.services import connected, say

    start = parse_moment("--since", since, report_zone(settings), datetime.now(UTC))
    with open_store(settings) as store:
        parts = costs(store, start, advice.MOST_SITES)
    found = advice.untaken(parts, settings.dedup.ttl, load_copy(settings).rules.values())
    if as_json:
        for each in found:
            print_json(each._asdict())
    else:
        sites = sorted(
            (advice.total(*item) for item in advice.by_site(parts).items()), key=lambda c: -c.requests
        )
        heads = [
            "site",
            "requests",
            "seconds",
            "received",
            "new text",
            "duplicate",
            "near",
            "unchanged",
            "failed",
        ]
        print_lines([*table([heads, *map(_row, sites[:_SHOWN])]), ""])
        for each in found:
            print_lines(
                [f"tidecrawl rules add {spelled(each.rule)}", f"    saves {each.saves:,} fetches: {each.why}"]
            )
        if not found:
            print_lines(["No advice: nothing wastes enough requests to be sure."])
    if found and apply:
        with connected(settings, create=False) as services:
            change = RuleEditor(services.admin, services.settings).change([each.rule for each in found])
            say(f"Added {len(change.added):,} rules.")
    elif found:
        say("--apply adds these rules.")


def _row(cost: "Cost") -> list[str]:
    shares = (cost.duplicate, cost.near_duplicate, cost.unchanged, cost.failed)
    figures = [
        f"{cost.requests:,}",
        f"{cost.seconds:,.0f}",
        show_bytes(cost.bytes),
        f"{cost.new_characters:,}",
    ]
    return [cost.site, *figures, *(f"{count / cost.requests:.0%}" for count in shares)]
