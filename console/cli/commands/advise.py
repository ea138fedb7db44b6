"""`advise`: what each site costs against what it yields, and rules that would save requests."""

from datetime import UTC, datetime
from typing import Annotated

from ....infra.rule_copy import load_copy
from ....infra.store import open_store
from ....infra.store.reports.costs import Cost
from ....schemas.settings import Settings
from ....schemas.units import show_bytes
from ... import rules
from ...reports.filters import parse_moment, report_zone
from ..options import flag, option, with_settings
from ..printing import print_json_lines, print_lines, say, table

_SHOWN = 15
_HEADS = ["site", "requests", "seconds", "received", "new text", "duplicate", "near", "unchanged", "failed"]


@with_settings
def advise(
    settings: Settings,
    since: Annotated[str, option("TIME", "Look at requests since a date, or 12h ago.")] = "30d",
    apply: Annotated[bool, flag("--apply", "Add the rules.")] = False,
    as_json: Annotated[bool, flag("--json", 'A JSON line each: "rule", "saves" and "why".')] = False,
) -> None:

    start = parse_moment("--since", since, report_zone(settings), datetime.now(UTC))
    with open_store(settings) as store:
        sites, found = rules.advise(settings, store, start, load_copy(settings).rules.values())
    if as_json:
        print_json_lines(each._asdict() for each in found)
    else:
        print_lines([*table([_HEADS, *map(_row, sites[:_SHOWN])]), ""])
        for each in found:
            command = f"tidecrawl rules add {rules.as_options(each.rule)}"
            print_lines([command, f"    saves {each.saves:,} fetches: {each.why}"])
        if not found:
            print_lines(["No advice: nothing wastes enough requests to be sure."])
    if found and apply:
        with rules.editing_rules(settings) as editor:
            say(f"Added {len(editor.change([each.rule for each in found]).added):,} rules.")
    elif found:
        say("--apply adds these rules.")


def _row(cost: Cost) -> list[str]:
    shares = (cost.duplicate, cost.near_duplicate, cost.unchanged, cost.failed)
    figures = [
        f"{cost.requests:,}",
        f"{cost.seconds:,.0f}",
        show_bytes(cost.bytes),
        f"{cost.new_characters:,}",
    ]
    return [cost.site, *figures, *(f"{count / cost.requests:.0%}" for count in shares)]
