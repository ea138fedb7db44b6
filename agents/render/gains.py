"""Learns where rendering adds nothing. Pure.

One page that gains keeps all of its shape in the browser, and a sample checks the shapes that were given up.
"""

from dataclasses import dataclass

from cachetools import LRUCache

from ...schemas.policy.parameters import shape_of
from ...schemas.rendering import Why
from ...schemas.urls import host_of

# The pages that must have gained nothing. A shell has no text without the browser, so it takes more.
_EVIDENCE = {Why.SUSPECT: 5, Why.SHELL: 20}
_SAMPLE = 20


@dataclass
class _Record:
    has_gained: bool = False
    in_vain: int = 0
    passed: int = 0


class Gains:
    def __init__(self) -> None:
        self._records = LRUCache[tuple[str, str], _Record](100_000)

    def is_worth_trying(self, url: str, why: Why) -> bool:
        record = self._records.get(_key(url))
        if record is None or record.has_gained or why not in _EVIDENCE or record.in_vain < _EVIDENCE[why]:
            return True
        record.passed += 1
        return record.passed % _SAMPLE == 0

    def note(self, url: str, has_gained: bool) -> None:
        record = self._records.setdefault(_key(url), _Record())
        record.has_gained |= has_gained
        record.in_vain += not has_gained


def _key(url: str) -> tuple[str, str]:
    """The pages of one folder tend to share a template."""
    return host_of(url), shape_of(url).rpartition("/")[0]
