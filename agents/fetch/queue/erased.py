"""Removes from one partition's records what they know of erased URLs."""

from dataclasses import dataclass

from ....schemas.policy.rulebook import Rulebook
from .state import State


@dataclass
class ErasedRecords:
    _state: State
    _book: Rulebook

    def step(self, now: float) -> None:
        """Does a little of the work."""
