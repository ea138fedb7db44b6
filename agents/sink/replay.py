"""Writes the results in the topics to ClickHouse again. A row that is there already replaces itself."""

from collections import Counter

from ...infra.store import NoCrawlError
from ...infra.store.engines.statement import url_key
from ...infra.store.reports import stored_rows
from ...schemas.errors import UrlError
from ...schemas.urls import host_of
from ...streams.admin.topics import Topic
from ...streams.runner.stage import Message
from ..replay.context import Difference, Findings, ReplayContext
from .batch import Batch
from .results.settling import rebuild_results


class SinkReplay:
    def __init__(self, context: ReplayContext) -> None:
        self._context = context
        # A replay that was filling an earlier database must not be resumed on this one.
        self.version = "sink" if context.dry else f"sink+database-{context.ask(stored_rows.database_id)}"

    def _selected(self, messages: list[Message]) -> list[Message]:
        if not self._context.site:
            return messages
        return [message for message in messages if self._context.selects(_host_of(message))]

    def replay(self, messages: list[Message]) -> Counter[str]:
        batch = Batch.of(messages := self._selected(messages))
        self._context.ask(lambda store: batch.write(store, self._context.settings))
        self._context.ask(lambda store: rebuild_results(store, batch))
        return Counter(f"stored_{message.topic}" for message in messages)

    def compare(self, messages: list[Message]) -> Findings:
        batch = Batch.of(self._selected(messages))
        try:
            rows = self._context.ask(lambda store: stored_rows.stored_pages(store, batch.pages))
            outcomes = self._context.ask(lambda store: stored_rows.unrecorded(store, batch.outcomes))
        except NoCrawlError:
            rows, outcomes = {}, batch.outcomes
        pages = [
            page
            for page in batch.pages
            if not (row := rows.get(url_key(page.url))) or stored_rows.would_replace(page, row)
        ]
        differences = [Difference(page.url, ["its page is missing, or older"]) for page in pages]
        differences += [
            Difference(each.url, [f"its outcome `{each.outcome}` is missing"]) for each in outcomes
        ]
        selected = len(batch.pages) + len(batch.outcomes)
        return Findings(
            Counter(selected=selected, absent=len(differences), same=selected - len(differences)), differences
        )


def _host_of(message: Message) -> str:
    """What belongs to a site has its URL or the site as the key. Dead letters and tallies belong to none."""
    try:
        key = message.key.decode(errors="replace")
        return key if message.topic in (Topic.CANDIDATES, Topic.ITEMS, Topic.PARSERS) else host_of(key)
    except UrlError:
        return ""
