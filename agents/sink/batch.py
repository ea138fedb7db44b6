"""What the sink reads at one time, sorted by kind."""

from collections.abc import Iterator
from datetime import datetime
from typing import Self, TypeVar

from msgspec import Struct

from ...infra.search import index
from ...infra.store import Store
from ...infra.store.tables import hosts, links, products, rollups, rows
from ...schemas.links import Links
from ...schemas.messages import Dead, Outcome, Page, Tally
from ...schemas.parsers import Parser
from ...schemas.products import Candidate, Item
from ...schemas.settings import Settings
from ...schemas.state.hosts import Hosts
from ...streams.admin.topics import Topic
from ...streams.io.codecs import decode
from ...streams.runner.stage import Message
from . import items, withdrawals

M = TypeVar("M", bound=Struct)


class Batch(Struct, kw_only=True):
    pages: list[Page] = []
    outcomes: list[Outcome] = []
    candidates: list[Candidate] = []
    items: list[Item] = []
    parsers: list[Parser] = []
    graph: list[Links] = []
    tallies: list[Tally] = []
    reports: list[Hosts] = []
    dead: list[Dead] = []

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        """Raises MessageError."""

        def read(topic: Topic, kind: type[M]) -> list[M]:
            return [decode(kind, message.value) for message in messages if message.topic is topic]

        return cls(
            pages=read(Topic.PAGES, Page),
            outcomes=read(Topic.OUTCOMES, Outcome),
            candidates=read(Topic.CANDIDATES, Candidate),
            items=read(Topic.ITEMS, Item),
            parsers=read(Topic.PARSERS, Parser),
            graph=read(Topic.LINKS, Links),
            tallies=read(Topic.TALLIES, Tally),
            reports=read(Topic.HOSTS, Hosts),
            dead=read(Topic.DEAD, Dead),
        )

    def write(self, store: Store, settings: Settings) -> None:
        """Returns once everything is on disk. After an error, call it again."""
        rows.write_imports(store, self.pages, self.outcomes)
        rows.write(store, [page for page in self.pages if not page.imported], self.outcomes, self.dead)
        index.write(store, self.pages, self.outcomes, enabled=settings.search.index)
        withdrawals.write(store, self.outcomes)
        products.write_candidates(store, self.candidates)
        items.write(store, self.items)
        products.write_parsers(store, self.parsers)
        links.write(store, self.graph)
        rows.write_tallies(store, self.tallies)
        hosts.write(store, self.reports)
        rollups.touch(store, self._times())

    def _times(self) -> Iterator[datetime]:
        yield from (page.fetched_at for page in self.pages if not (page.imported or page.replayed))
        yield from (each.at for each in self.outcomes if not each.replayed)
        yield from (each.fetch.at for each in self.outcomes if each.fetch)
        yield from (item.fetched_at for item in self.items if not item.replayed)
        yield from (tally.at for tally in self.tallies)
