"""`replay`: a stage's work again, from the topics."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Annotated

import typer

from ....agents.replay.context import Findings
from ....schemas.errors import TidecrawlError
from ....schemas.settings import Settings
from ....schemas.state.status import Replay
from ...replaying import Ask, dry_run, kind_of, run_replay
from ...reports.summary import counted
from ..display import Bar
from ..options import Site, flag, option, with_settings
from ..printing import print_lines, say

_SHOWN = 20
_LABELS = {
    "pages": "pages written",
    "changed": "would change",
    "new": "would be new",
    "absent": "would be added",
    "same": "would stay the same",
    "superseded": "have a newer fetch, which stays",
    "unread": "gave no page",
    "removed": "rows removed from `pages`, since their responses give no page now",
    "to_remove": "rows would be removed from `pages`",
    "analysis_failed": "on which an analysis failed; their `fields` say why",
    "responses": "responses read",
    "sent_to_browser": "sent to the browser",
    "to_render": "would go to the browser",
    "too_large": "too large for Kafka to take to the browser",
    "products": "products written",
    "known": "already requested or waiting",
    "ruled_out": "dropped or forwarded by today's rules",
    "unusable": "could not be read",
    "overtaken": "MISSING: retention deleted them before the replay got there",
}


@with_settings
def replay(
    settings: Settings,
    stage: Annotated[
        str, typer.Argument(metavar="STAGE", help="gate, spider, extract, render, parse, judge or sink.")
    ],
    since: Annotated[
        str | None, option("TIME", "Only what was stored since a date, a time, or 12h ago.")
    ] = None,
    until: Annotated[str | None, option("TIME", "Only what was stored before it.")] = None,
    site: Site = None,
    dry: Annotated[bool, flag("--dry-run", "Show the differences on a sample; write nothing.")] = False,
    restart: Annotated[bool, flag("--restart", "Start over instead of resuming.")] = False,
    allow_loss: Annotated[
        bool, flag("--allow-loss", "Go on without analyses, functions or models that made the stored rows.")
    ] = False,
) -> None:
    ask, admits = Ask(stage, since, until, site, allow_loss), kind_of(stage).admits
    try:
        if dry:
            print_lines(_differences(*dry_run(settings, ask, restart=restart, tell=say), admits))
            return
        with Bar() as bar:
            result, _ = run_replay(settings, ask, restart=restart, watch=bar.update, tell=say)
    except KeyboardInterrupt:
        raise TidecrawlError(
            "stopped" if dry else "stopped before the end; the same command resumes"
        ) from None
    print_lines(_summary(result, admits))
    if result.counts.get("sent_to_browser"):
        say("A running crawl follows the links of the rendered pages. Otherwise `tidecrawl crawl` does.")
    if result.counts.get("admitted"):
        say("A running crawl fetches them. Otherwise `tidecrawl crawl` does.")


def _summary(replay: Replay, admits: bool) -> Iterator[str]:
    yield f"Replayed {replay.stage} ({replay.version}){'.' if replay.counts else ': nothing matched.'}"
    yield from _counts(replay.counts)
    if admits:
        yield f"{counted(replay.counts.get('admitted', 0), 'URL')} newly admitted."


def _differences(replay: Replay, findings: Findings, admits: bool) -> Iterator[str]:
    counts, differences = findings
    for url, lines in differences[:_SHOWN]:
        yield url
        yield from (f"    {line}" for line in lines)
    if len(differences) > _SHOWN:
        yield f"… and {len(differences) - _SHOWN:,} more"
    yield f"Dry run of {replay.stage} ({replay.version}) on a sample of {counts['selected']:,}; nothing was written."
    yield from _counts(counts)
    if admits:
        yield f"{counted(counts['admitted'], 'URL')} would be newly admitted."


def _counts(counts: Mapping[str, int]) -> Iterator[str]:
    for name, number in (+Counter(counts)).most_common():
        if name.startswith("stored_"):
            yield f"{number:>11,}  stored from `{name.removeprefix('stored_')}`"
        elif name in _LABELS:
            yield f"{number:>11,}  {_LABELS[name]}"
