"""Submits again what a rule dropped or changed, once that rule is removed, edited or withdrawn.

The command that changes a rule can submit only what is stored by then. The rest is still in Kafka, or has yet to be
dropped by a stage that has not seen the change, so the sink submits it on arrival.
"""

import math
from functools import partial

from ...infra.store import AskStore
from ...infra.store.tables import releases
from ...schemas.messages import Outcome
from ...schemas.policy.rulebook import Rulebook
from ...streams.admin.topics import Topic
from ...streams.io.outbox import Outbox
from ..admission.screen import restored


class Releaser:
    def __init__(self, book: Rulebook, outbox: Outbox) -> None:
        self._book, self._outbox = book, outbox
        self._finished: set[tuple[str, float]] = set()  # releases, as a rule's id and a time

    async def release(self, ask: AskStore, stored: list[Outcome]) -> None:
        """Carries out the releases that are new, and those that concern outcomes which have just been stored."""
        known = {*self._book.releases.items()}
        known |= {(each.id, each.at) for each in self._book.learned.values() if not each.in_force}
        ids = {id for id, _ in known - self._finished}
        ids |= {id for each in stored for id in each.rules if each.rules_as_of < self._time_of(id)}
        while ids and (rows := await ask(partial(releases.some_due, releases=self._times_of(ids)))):
            parcel = self._outbox.parcel()
            for row in rows:
                parcel.send(Topic.URLS, row["url"], restored(row))
            await parcel.delivered()
            await ask(partial(releases.mark_restored, rows=rows))
        self._finished = known

    def _times_of(self, ids: set[str]) -> dict[str, float]:
        return {id: self._time_of(id) for id in ids}

    def _time_of(self, id: str) -> float:
        learned = self._book.learned.get(id)
        return math.inf if learned and not learned.in_force else self._book.releases.get(id, 0)
