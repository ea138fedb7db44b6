"""What the sink's messages say about the reading of each stored response, and when that is final. Pure."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter

from ....infra.store.feeds.result_rows import Reading, ReadingState
from ....schemas.dead_letters import Dead
from ....schemas.messages import Outcome, Purpose, Result
from ....schemas.output.pages import Page
from ....schemas.rendering import RENDERED_MARK
from ....streams.admin.topics import Topic
from ..batch import Batch

# A letter holds only the start of its message, which cannot be decoded. The fetch's id comes first in each.
_PACKED_ID = re.compile(rb"\xa2id(?:[\xa0-\xbf]|\xd9.)([\w-]+)", re.DOTALL)
_ID_IN_LETTER = {
    ("extract", Topic.FETCHED.value): _PACKED_ID,
    ("render", Topic.RENDERS.value): _PACKED_ID,
    ("sink", Topic.PAGES.value): re.compile(rb'"fetch_id":\s*"([\w-]+)"'),
}


def readings_in(batch: Batch) -> Iterator[Reading]:
    yield from map(_of_page, batch.pages)
    yield from filter(None, map(_of_outcome, batch.outcomes))
    yield from filter(None, map(_of_letter, batch.dead))
    for tally in batch.tallies:
        if tally.unrendered:
            yield Reading(
                fetch_id=tally.unrendered, rendered=True, state=ReadingState.PLAIN_STANDS, at=tally.at
            )


def _of_page(page: Page) -> Reading:
    return Reading(
        fetch_id=page.fetch_id.removesuffix(RENDERED_MARK) if page.rendered else page.fetch_id,
        rendered=page.rendered,
        state=ReadingState.AWAITS_RENDER if page.awaits_render else ReadingState.PAGE,
        at=page.extracted_at,
        url=page.url,
        host=page.host,
        site=page.site,
    )


def _of_outcome(outcome: Outcome) -> Reading | None:
    id, is_redirect = outcome.fetch_id, outcome.outcome is Result.REDIRECTED
    if not id or outcome.purpose is not Purpose.PAGE or (outcome.has_page and not outcome.retracted):
        return None
    return Reading(
        fetch_id=id.removesuffix(RENDERED_MARK),
        rendered=id.endswith(RENDERED_MARK),
        state=ReadingState.REDIRECT if is_redirect else ReadingState.UNREAD,
        at=outcome.retracted.extracted_at if outcome.retracted else outcome.at,
        reason=outcome.reason,
        detail=outcome.detail,
        target=outcome.final_url if is_redirect else "",
        request_id=outcome.request_id if is_redirect else "",
        url=outcome.url,
        host=outcome.host,
        site=outcome.site,
    )


def _of_letter(letter: Dead) -> Reading | None:
    pattern = _ID_IN_LETTER.get((letter.stage, letter.topic))
    if not pattern or not (found := pattern.search(letter.value)):
        return None
    id = found[1].decode()
    return Reading(
        fetch_id=id.removesuffix(RENDERED_MARK),
        rendered=id.endswith(RENDERED_MARK) or letter.stage == "render",
        state=ReadingState.DEAD,
        at=letter.at,
        reason="dead_letter",
        detail=f"the {letter.stage} stage could not use it: see the dead letter {letter.id}",
    )


class Readings:
    """The newest reading of each response, and of the browser's work on it."""

    def __init__(self, readings: Iterable[Reading]) -> None:
        self._newest = {
            (each.fetch_id, each.rendered): each for each in sorted(readings, key=attrgetter("at"))
        }

    def final(self, fetch_id: str) -> Reading | None:
        """None while a later message may change it."""
        plain, render = self._newest.get((fetch_id, False)), self._newest.get((fetch_id, True))
        if render and render.state in (ReadingState.PAGE, ReadingState.UNREAD):
            return render
        return None if plain and plain.state is ReadingState.AWAITS_RENDER and not render else plain

    def last(self, fetch_id: str) -> Reading | None:
        """For a fetch about which no more messages will come."""
        if known := self.final(fetch_id) or self._newest.get((fetch_id, False)):
            return known
        render = self._newest.get((fetch_id, True))
        return render if render and render.state is ReadingState.DEAD else None
