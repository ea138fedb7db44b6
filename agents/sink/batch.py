"""What the sink reads at one time, sorted by kind."""

from typing import NamedTuple, Self, TypeVar

from msgspec import Struct

from ...infra.search import index
from ...infra.store import Store
from ...schemas.links import Links
from ...schemas.messages import Dead, Outcome, Page, Tally
from ...schemas.settings import Settings
from ...streams.codecs import decode
from ...streams.stage import Message
from ...streams.topics import Topic
from . import imports, links, rows

M = TypeVar("M", bound=Struct)


class Batch(NamedTuple):
    pages: list[Page]
    outcomes: list[Outcome]
    graph: list[Links]
    tallies: list[Tally]
    dead: list[Dead]

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        """Raises MessageError."""

        def read(topic: Topic, kind: type[M]) -> list[M]:
            return [decode(kind, message.value) for message in messages if message.topic is topic]

        return cls(
            pages=read(Topic.PAGES, Page),
            outcomes=read(Topic.OUTCOMES, Outcome),
            graph=read(Topic.LINKS, Links),
            tallies=read(Topic.TALLIES, Tally),
            dead=read(Topic.DEAD, Dead),
        )

    def write(self, store: Store, settings: Settings) -> None:
        """Returns once everything is on disk. After an error, call it again."""
        imports.write(store, self.pages, self.outcomes)
        rows.write(store, [page for page in self.pages if not page.imported], self.outcomes, self.dead)
        index.write(store, self.pages, self.outcomes, enabled=settings.search.index)
        links.write(store, self.graph)
        rows.write_tallies(store, self.tallies)
