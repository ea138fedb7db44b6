"""`why`: the whole story of one URL."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import Annotated

import msgspec
import typer

from ....infra.store.reports.url_history import Event, Story
from ....schemas.settings import Settings
from ...explaining import explain, why_no_page
from ...reports.filters import report_zone
from ..options import flag, with_settings
from ..printing import print_json, print_lines


@with_settings
def why(
    settings: Settings,
    url: Annotated[str, typer.Argument(metavar="URL", help="In any spelling; the scheme may be left out.")],
    as_json: Annotated[bool, flag("--json", "One JSON object.")] = False,
) -> None:

    story, notes = explain(settings, url)
    if as_json:
        print_json(msgspec.structs.asdict(story) | {"notes": notes})
    else:
        print_lines([*_lines(story, report_zone(settings)), *notes])


def _lines(story: Story, zone: tzinfo) -> Iterator[str]:
    for link in story.linked_from:
        refusal = " ".join(filter(None, [link["verdict"], link["trap"]]))
        yield f"Linked from {link['source']}" + f" (not followed: {refusal})" * (refusal != "followed")
    for event in story.events:
        yield f"{event.at.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}  {event.outcome:<10}  {_describe(event)}"
        if event.detail:
            yield f"    {event.detail}"
    if story.events:
        yield ""
    if ending := why_no_page(story):
        yield ending
    if page := story.page:
        yield f"Page: {page['url']}, fetched {page['fetched_at'].astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
        facts = [page["title"] or "(no title)", f"{page['characters']:,} characters", page["language"]]
        yield "    " + " | ".join(filter(None, [*facts, page["page_type"]]))
        if page["rendered"]:
            yield "    It was rendered in the browser, and read from the document that its scripts drew."


def _describe(event: Event) -> str:
    where = event.url if event.outcome != "redirected" else f"{event.url} -> {event.final_url}"
    facts = [f"HTTP {event.status}"] if event.status else []
    if event.reason and event.reason != f"http_{event.status}":
        facts.append(event.reason)
    facts += [f"rule {rule}" for rule in event.rules]
    if event.submitted_url != event.url:
        facts.append(f"submitted as {event.submitted_url}")
    return f"{where}  ({', '.join(facts)})" if facts else where
