"""`why`: the whole story of one URL."""

from collections.abc import Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from ....schemas.errors import InputError
from ....schemas.settings import Settings
from ...reports.times import report_zone
from ..options import with_settings
from ..printing import print_json, print_lines

if TYPE_CHECKING:
    from ....infra.store.reports.url_history import Event, Story

_ENDINGS = {
    "unknown": "No outcome is recorded for {url}.",
    "pending": "No page yet: it redirects to {url}, which has no outcome yet.",
    "fetched": "No page yet: {url} was fetched, and waits to be extracted.",
    "imported": "No page yet: {url} was imported, and waits to be extracted.",
    "waiting": "Waiting: {url} will be tried again{why}",
    "duplicate": "No page: {url} was skipped as a duplicate{why}",
    "dropped": "No page: {url} was dropped{why}",
    "disallowed": "No page: robots.txt disallows {url}{why}",
    "failed": "No page: {url} failed{why}",
    "unread": "No page: {url} was fetched but not read{why}",
}


@with_settings
def why(
    settings: Settings,
    url: Annotated[str, typer.Argument(metavar="URL", help="In any spelling; the scheme may be left out.")],
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object.")] = False,
) -> None:
    """Tell what happened to a URL, through its redirects, up to its page or the reason there is none."""
    from ....infra.store import NoCrawlError, open_store
    from ....infra.store.reports.url_history import Story, spellings, story_of

    if not url.strip():
        raise InputError("the URL is empty: try tidecrawl why https://example.com/")
    try:
        with open_store(settings) as store:
            story = story_of(store, url)
    except NoCrawlError:
        if not (settings.kafka.servers or (settings.folder / "kafka").is_dir()):
            raise
        story = Story(
            url=spellings(url)[0], final_url=spellings(url)[0], state="unknown"
        )  # only submitted so far
    notes = notes_on(settings, story, spellings(url))
    if as_json:
        print_json(msgspec.structs.asdict(story) | {"notes": notes})
    else:
        print_lines([*_lines(story, report_zone(settings)), *notes])


def notes_on(settings: Settings, story: "Story", spellings: list[str]) -> list[str]:
    """Sentences to follow the story."""
    from ...reports.waiting import waits_for

    notes = []
    if story.state in ("unknown", "pending", "waiting", "fetched") or story.reason == "queued":
        notes.append(waits_for(settings, spellings if story.state == "unknown" else [story.final_url]))
    if story.truncated:
        notes.append("Only the newest outcomes of each kind are shown. The table `outcomes` has them all.")
    return list(filter(None, notes))


def _lines(story: "Story", zone: tzinfo) -> Iterator[str]:
    for link in story.linked_from:
        refusal = " ".join(filter(None, [link["verdict"], link["trap"]]))
        yield f"Linked from {link['source']}" + f" (not followed: {refusal})" * (refusal != "followed")
    for event in story.events:
        yield f"{event.at.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}  {event.outcome:<10}  {_describe(event)}"
        if event.detail:
            yield f"    {event.detail}"
    if story.events:
        yield ""
    if story.state != "page":
        yield ending_of(story)
    if page := story.page:
        yield f"Page: {page['url']}, fetched {page['fetched_at'].astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"
        facts = [page["title"] or "(no title)", f"{page['characters']:,} characters", page["language"]]
        yield "    " + " | ".join(filter(None, facts))


def ending_of(story: "Story") -> str:
    """For a story that does not end in a page."""
    ending = _ENDINGS.get(story.state, "No page: {url} is " + story.state + "{why}")
    why = (f" ({story.reason})" if story.reason else "") + (f": {story.detail}" if story.detail else ".")
    ending = ending.format(url=story.final_url, why=why)
    return ending.replace("No page", "No new page", 1) if story.page else ending


def _describe(event: "Event") -> str:
    where = event.url if event.outcome != "redirected" else f"{event.url} -> {event.final_url}"
    facts = [f"HTTP {event.status}"] if event.status else []
    if event.reason and event.reason != f"http_{event.status}":
        facts.append(event.reason)
    facts += [f"rule {rule}" for rule in event.rules]
    if event.submitted_url != event.url:
        facts.append(f"submitted as {event.submitted_url}")
    return f"{where}  ({', '.join(facts)})" if facts else where
