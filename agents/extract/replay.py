"""Reads the stored responses again, with today's extractor and analyses."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import starmap
from typing import Any

from msgspec.structs import replace

from ...infra.store.engines.statement import time_text, url_key
from ...infra.store.reports import stored_rows
from ...schemas.messages import Fetched, Outcome, Purpose, Retraction
from ...schemas.output.pages import Page
from ...schemas.rendering import RENDERED_AFTER
from ...schemas.urls import host_of
from ...streams.io.codecs import decode
from ...streams.runner.stage import Message
from ..replay.comparing import check_pages
from ..replay.context import Difference, Findings, ReplayContext
from .agent import publish
from .extractor import Extractor, place_of

_COMPARED = (
    *("title", "text", "language", "date", "author", "description"),
    *("canonical_url", "encoding", "noindex", "markdown", "page_type", "fields"),
)
# These say nothing of the page itself, so its row stays.
_GIVEN_UP = ("deadline", "memory", "crashed", "too_large_for_kafka", "too_complex")
_SHOWN = 60


class ExtractReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        self._extractor = context.enter(Extractor(context.settings))
        self.version = self._extractor.version

    def _read(self, messages: list[Message]) -> tuple[list[Fetched], list[Page | Outcome]]:
        """A shell that was rendered is left out, since its rendered document is read in its place."""
        chosen = [
            (fetched, place_of(fetched, message))
            for fetched, message in ((decode(Fetched, message.value), message) for message in messages)
            if fetched.request.purpose is Purpose.PAGE and self._context.selects(host_of(fetched.request.url))
        ]
        readings = self._context.gather(starmap(self._extractor.reading, chosen))
        pairs = [(fetched, each.result) for (fetched, _), each in zip(chosen, readings, strict=True)]
        unread = [result for _, result in pairs if isinstance(result, Outcome)]
        rows = self._context.ask(lambda store: stored_rows.stored_pages(store, unread, ["rendered"]))
        rendered = {(key, row["fetched_at"]) for key, row in rows.items() if row["rendered"]}
        pairs = [
            (fetched, result)
            for fetched, result in pairs
            if isinstance(result, Page)
            or (url_key(result.url), time_text(fetched.at + RENDERED_AFTER)) not in rendered
        ]
        return [fetched for fetched, _ in pairs], [result for _, result in pairs]

    def replay(self, messages: list[Message]) -> Counter[str]:
        context = self._context
        responses, results = self._read(messages)
        check_pages(context, [each for each in results if isinstance(each, Page)])
        results = context.gather(map(self._publish, responses, results))
        pages = [each for each in results if isinstance(each, Page)]
        news = self._news(responses, results)
        if news:
            context.deliver(lambda parcel: parcel.send_outcomes(news))
        faulty = sum(any(name.startswith("error:") for name in page.fields) for page in pages)
        removed = sum(each.retracted is not None for each in news)
        return Counter(
            pages=len(pages), unread=len(results) - len(pages), removed=removed, analysis_failed=faulty
        )

    async def _publish(self, fetched: Fetched, result: Page | Outcome) -> Page | Outcome:
        if isinstance(result, Outcome):
            return result
        return await publish(self._context.outbox, fetched, replace(result, replayed=True)) or result

    def _news(self, responses: list[Fetched], results: Sequence[Page | Outcome]) -> list[Outcome]:
        """The outcomes that give another reason than the stored one, or that take a stored page away."""
        unread = [pair for pair in zip(responses, results, strict=True) if isinstance(pair[1], Outcome)]
        outcomes = [each for each in results if isinstance(each, Outcome)]
        reasons = self._context.ask(lambda store: stored_rows.reasons(store, outcomes))
        rows = self._context.ask(
            lambda store: stored_rows.stored_pages(store, outcomes, ["fetch_id", "withdrawn"])
        )
        news = []
        for (fetched, _), outcome in zip(unread, outcomes, strict=True):
            marked, row = self._marked(outcome), rows.get(url_key(outcome.url))
            if (
                row
                and row["fetch_id"] == fetched.id
                and not row["withdrawn"]
                and outcome.reason not in _GIVEN_UP
            ):
                marked.retracted = Retraction(
                    fetch_id=fetched.id, fetched_at=fetched.at, extracted_at=datetime.now(UTC)
                )
            stored = reasons.get(marked.id, reasons.get(outcome.id))
            if marked.retracted or (outcome.reason != stored and not _was_left_to_browser(outcome, stored)):
                news.append(marked)
        return news

    def _marked(self, unread: Outcome) -> Outcome:
        """It has an id of its own, or it would replace the live stage's, which the stats count.

        With an unstripped URL it would have the learner request that.
        """
        return replace(unread, id=f"{unread.id}:replayed", replayed=self.version, unstripped_url="", rules=[])

    def compare(self, messages: list[Message]) -> Findings:
        responses, results = self._read(messages)
        pages = [each for each in results if isinstance(each, Page)]
        rows = self._context.ask(
            lambda store: stored_rows.stored_pages(store, pages, [*_COMPARED, "withdrawn"])
        )
        news = self._news(responses, results)
        removed = sum(each.retracted is not None for each in news)
        counts = Counter(selected=len(results), unread=len(results) - len(pages), to_remove=removed)
        differences = [
            Difference(
                each.url,
                [f"gives no page now: {each.detail}", *["its row would be removed"] * bool(each.retracted)],
            )
            for each in news
        ]
        for page in pages:
            row = rows.get(url_key(page.url))
            if row and not stored_rows.would_replace(page, row):
                counts["superseded"] += 1
            elif not row or row["withdrawn"]:
                counts["new"] += 1
                differences.append(Difference(page.url, [f"a new page: {page.title[:_SHOWN]!r}"]))
            elif lines := list(changes(row, page)):
                counts["changed"] += 1
                differences.append(Difference(page.url, lines))
            else:
                counts["same"] += 1
        return Findings(counts, differences)


def _was_left_to_browser(outcome: Outcome, stored: str | None) -> bool:
    """A response that was sent to the browser has the render stage's outcome, or none of its own."""
    if stored is None:
        return outcome.reason == "needs_browser"
    return stored.startswith("render_") or (stored, outcome.reason) == (
        "too_large_for_kafka",
        "needs_browser",
    )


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
