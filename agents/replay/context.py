"""What a stage's replay is given to work with, and what it must be able to do."""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from ...infra.store import Store, StoreError, open_store
from ...schemas.settings import Settings
from ...streams.admin.offsets import Offsets
from ...streams.admin.sources import behind_and_lost
from ...streams.io.control import ErasureWatch
from ...streams.io.outbox import Outbox, Parcel
from ...streams.runner.concurrency import together
from ...streams.runner.stage import Message

T = TypeVar("T")

_SINK_TIMEOUT = 180.0


class Difference(NamedTuple):
    url: str
    lines: list[str]


class Findings(NamedTuple):
    counts: Counter[str]  # `selected` is how much of a dry run's sample these messages make up
    differences: list[Difference]


class Replayer(Protocol):
    """Its methods raise MessageError for a message that cannot be used, and are then given the others again."""

    version: str

    def replay(self, messages: list[Message]) -> Counter[str]:
        """Returns once all results are delivered."""

    def compare(self, messages: list[Message]) -> Findings:
        """What `replay` would change. It writes nothing."""


@dataclass
class ReplayContext(AbstractContextManager["ReplayContext"]):
    """A replay is blocking code, so that Ctrl-C stops it anywhere. Its event loop runs only within `gather`."""

    settings: Settings
    offsets: Offsets
    site: str
    dry: bool
    pulse: Callable[[], None]  # is called during long waits, and raises to end them
    allow_loss: bool = False

    def __post_init__(self) -> None:
        self.outbox = Outbox(self.settings)
        self.erased = ErasureWatch(self.settings, self.offsets)
        self.stack = ExitStack()
        self._loop = self.stack.enter_context(asyncio.Runner())
        self._store: Store | None = None

    def __exit__(self, *error: object) -> None:
        self.stack.close()

    def selects(self, host: str) -> bool:
        return not self.site or f".{host}".endswith(f".{self.site}")

    def enter(self, manager: AbstractAsyncContextManager[T]) -> T:
        [entered] = self.gather([manager.__aenter__()])
        self.stack.callback(lambda: self.gather([manager.__aexit__(None, None, None)]))
        return entered

    def gather(self, jobs: Iterable[Awaitable[T]]) -> list[T]:
        return self._loop.run(together(jobs))

    def deliver(self, fill: Callable[[Parcel], None]) -> None:
        """Returns when all that `fill` puts in the parcel is delivered."""

        async def send() -> None:
            fill(parcel := self.outbox.parcel())
            await parcel.delivered()

        self.gather([send()])

    def ask(self, query: Callable[[Store], T]) -> T:
        """Waits for a sink that is starting. To open the embedded database here would lock that sink out."""
        deadline = time.monotonic() + _SINK_TIMEOUT
        while True:
            try:
                self._store = self._store or self.stack.enter_context(
                    open_store(self.settings, sink_only=not self.dry)
                )
                return query(self._store)
            except StoreError as error:
                if not error.passing or time.monotonic() > deadline:
                    raise
            self.pulse()
            time.sleep(0.2)

    def wait_for(self, stage: str) -> None:
        """Blocks until the stage has handled all that is in its topics now."""
        topics = {topic for topic, _ in self.offsets.committed(stage)}
        starts, ends = self.offsets.starts(topics), self.offsets.ends(topics)
        while behind_and_lost(self.offsets.committed(stage), starts, ends)[0]:
            self.pulse()
            time.sleep(0.2)
