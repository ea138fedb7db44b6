"""A message as a stage or a replay reads it, before it is decoded."""

from typing import NamedTuple

from ..admin.topics import Topic


class Message(NamedTuple):
    topic: Topic
    partition: int
    offset: int
    at: float
    key: bytes
    value: bytes

    @property
    def place(self) -> str:
        """Unique in its topic. The time keeps it so when the topic is deleted and made again."""
        return f"{self.partition}-{self.offset}-{round(self.at * 1000):x}"
