"""Sends to `dead` what a stage cannot handle, and notices of what retention deleted before it was read."""

import logging
import time
from collections import Counter
from dataclasses import dataclass

from ...schemas.admitted import Admitted, Gap
from ...schemas.credentials import hide_credentials, showable_start
from ...schemas.dead_letters import Dead
from ...schemas.errors import MessageError
from ...schemas.labels import loss_reason
from ...schemas.outcomes import moment
from ...schemas.settings import Settings
from ..admin.topics import Topic
from ..io.message import Message
from ..io.outbox import Outbox, Parcel
from ..io.unread import is_awaited

_SHORT_VALUE = 1000  # bytes

log = logging.getLogger(__name__)


@dataclass
class DeadLetters:
    _settings: Settings
    _stage: str
    _outbox: Outbox
    _counts: Counter[str]

    def send(self, parcel: Parcel, message: Message, reason: str, *, part: str = "", lost: int = 0) -> None:
        """Adds a message, or the named part of one, to the parcel."""
        dead = self._letter(message, reason, part, self._settings.kafka.max_message_bytes // 2)
        dead.lost = lost
        parcel.send(Topic.DEAD, dead.id, dead)
        self._counts["dead_letters"] += 1

    async def deliver(self, message: Message, reason: str) -> None:
        log.warning("%s[%d] at %d is dead: %s", message.topic, message.partition, message.offset, reason)
        if message.topic is Topic.DEAD:  # Sending it there again would loop for ever.
            return
        parcel = self._outbox.parcel()
        self.send(parcel, message, reason)
        try:
            await parcel.delivered()
        except MessageError:  # The topic's own size limit is lower than the setting.
            parcel, dead = self._outbox.parcel(), self._letter(message, reason, "", _SHORT_VALUE)
            parcel.send(Topic.DEAD, dead.id, dead)
            await parcel.delivered()

    async def report_loss(self, topic: Topic, gap: Gap) -> None:
        lost, parcel = gap.end - gap.start, self._outbox.parcel()
        reason = loss_reason(lost, topic.of(self._settings), gap.partition, self._stage)
        log.error(reason)
        self._counts["lost_messages"] += lost
        first = Message(topic, gap.partition, gap.start, time.time(), b"", b"")
        self.send(parcel, first, reason, part=f"lost-{gap.partition}-{gap.start}", lost=lost)
        if topic is Topic.FETCHED and is_awaited(self._stage, has_read=gap.start > 0):
            # Only the frontier knows which URLs stood there, and any of its partitions may hold some.
            for number in range(self._settings.kafka.partitions):
                parcel.send(Topic.ADMITTED, "", Admitted(lost=[gap]), number)
        await parcel.delivered()

    def _letter(self, message: Message, reason: str, part: str, most_bytes: int) -> Dead:
        value = showable_start(message.value, most_bytes)
        return Dead(
            id=f"{self._stage}:{message.topic}:{part or message.place}",
            at=moment(message.at),
            stage=self._stage,
            topic=message.topic,
            partition=message.partition,
            offset=message.offset,
            reason=hide_credentials(reason)[:2000].encode(errors="replace").decode(),
            key=showable_start(message.key, 1000),
            value=value,
            truncated=value != message.value,
        )
