"""A copy of the rules in the data folder, for `tidecrawl urls`, which uses no services."""

import contextlib
import os
from pathlib import Path

import msgspec

from ..schemas.policy.erasures import Erasure
from ..schemas.policy.rulebook import Rulebook
from ..schemas.policy.rules import Learned, Rule
from ..schemas.settings import Settings
from .folders import make_private


class _Copy(msgspec.Struct, array_like=True):
    rules: list[Rule] = []
    learned: list[Learned] = []
    erasures: list[Erasure] = []


def _path(settings: Settings) -> Path:
    return settings.folder / "state" / f"{settings.name}.rules.json"


def save_copy(settings: Settings, book: Rulebook) -> None:
    """It is only a convenience, so a full disk does not stop the caller."""
    path = _path(settings)
    draft = path.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):
        if book.rules or book.learned or book.erasures or path.exists():
            make_private(path.parent)
            copy = _Copy(list(book.rules.values()), list(book.learned.values()), list(book.erasures))
            draft.write_bytes(msgspec.json.encode(copy))
            draft.replace(path)


def load_copy(settings: Settings) -> Rulebook:
    """The rules as last seen from this folder, with the config file's in place of its earlier ones."""
    book, copy = Rulebook(settings.rules), _Copy()
    with contextlib.suppress(OSError, msgspec.DecodeError):
        copy = msgspec.json.decode(_path(settings).read_bytes(), type=_Copy)
    for each in copy.learned:
        book.put_learned(each.id, each)
    for erasure in copy.erasures:
        book.put_erasure(erasure)
    rules = copy.rules
    if settings.rule is not None:
        rules = [*(rule for rule in rules if rule.source != "config"), *settings.rule]
    for rule in rules:
        book.put(rule.id, rule)
    return book
