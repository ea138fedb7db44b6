"""Reads the stored responses again, with today's extractor and analyses."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from ...infra.store.engines.statement import url_key
from ...infra.store.reports import stored_rows
from ...schemas.messages import Fetched, Outcome, Page, Purpose
from ...schemas.urls import host_of
from ...streams.io.codecs import decode
from ...streams.runner.stage import Message
from ..replay.comparing import check_pages
from ..replay.context import Difference, Findings, ReplayContext
from .agent import publish
from .extractor import Extractor

_COMPARED = (
    *("title", "text", "language", "date", "author", "description"),
    *("canonical_url", "encoding", "noindex", "markdown", "fields"),
)
_SHOWN = 60


class ExtractReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        self._extractor = context.enter(Extractor(context.settings))
        self.version = self._extractor.version

    def _responses(self, messages: list[Message]) -> list[Fetched]:
        return [
            fetched
            for fetched in (decode(Fetched, message.value) for message in messages)
            if fetched.request.purpose is Purpose.PAGE and self._context.selects(host_of(fetched.request.url))
        ]

    def replay(self, messages: list[Message]) -> Counter[str]:
        context = self._context
        responses = self._responses(messages)
        results = context.gather(map(self._extractor.read, responses))
        check_pages(context, [each for each in results if isinstance(each, Page)])
        results = context.gather(map(self._publish, responses, results))
        pages = [each for each in results if isinstance(each, Page)]
        if unread := [each for each in results if isinstance(each, Outcome)]:
            new = context.ask(lambda store: stored_rows.unrecorded(store, unread))
            context.deliver(lambda parcel: parcel.send_outcomes(map(self._marked, new)))
        faulty = sum(any(name.startswith("error:") for name in page.fields) for page in pages)
        return Counter(pages=len(pages), unread=len(unread), analysis_failed=faulty)

    async def _publish(self, fetched: Fetched, result: Page | Outcome) -> Page | Outcome:
        if isinstance(result, Outcome):
            return result
        return await publish(self._context.outbox, fetched, replace(result, replayed=True)) or result

    def _marked(self, unread: Outcome) -> Outcome:
        """It has an id of its own, or it would replace the live stage's, which the stats count.

        With an unstripped URL it would have the learner request that.
        """
        return replace(unread, id=f"{unread.id}:replayed", replayed=self.version, unstripped_url="", rules=[])

    def compare(self, messages: list[Message]) -> Findings:
        results = self._context.gather(map(self._extractor.read, self._responses(messages)))
        pages = [each for each in results if isinstance(each, Page)]
        unread = [each for each in results if isinstance(each, Outcome)]
        rows = self._context.ask(lambda store: stored_rows.stored_pages(store, pages, _COMPARED))
        counts = Counter(selected=len(results), unread=len(unread))
        differences = [
            Difference(each.url, [f"gives no page now: {each.detail}"])
            for each in self._context.ask(lambda store: stored_rows.unrecorded(store, unread))
        ]
        for page in pages:
            row = rows.get(url_key(page.url))
            if row and not stored_rows.would_replace(page, row):
                counts["superseded"] += 1
            elif lines := list(changes(row, page)) if row else [f"a new page: {page.title[:_SHOWN]!r}"]:
                counts["changed" if row else "new"] += 1
                differences.append(Difference(page.url, lines))
            else:
                counts["same"] += 1
        return Findings(counts, differences)


def changes(row: dict[str, Any], page: Page) -> Iterator[str]:
    pairs = {name: (row[name], getattr(page, name)) for name in _COMPARED}
    before, after = pairs.pop("fields")
    pairs |= {f"fields[{name!r}]": (before.get(name), after.get(name)) for name in before | after}
    for name, (old, new) in pairs.items():
        if old == new:
            continue
        if isinstance(old, str) and isinstance(new, str) and max(len(old), len(new)) > _SHOWN:
            alike = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
            start = max(0, (min(len(old), len(new)) if alike is None else alike) - _SHOWN // 4)
            sizes = f"{len(old):,} -> {len(new):,} characters"
            yield f"{name}: {_excerpt(old, start)} -> {_excerpt(new, start)} ({sizes})"
        else:
            yield f"{name}: {_excerpt(old)} -> {_excerpt(new)}"


def _excerpt(value: object, start: int = 0) -> str:
    if not isinstance(value, str):
        return "none" if value is None else str(value).lower()
    return repr("…" * bool(start) + value[start : start + _SHOWN] + "…" * (len(value) > start + _SHOWN))
