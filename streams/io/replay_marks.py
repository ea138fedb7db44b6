"""Each replay's progress, kept on `status`, so that any machine can show it or resume it."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from ...schemas.errors import MessageError
from ...schemas.settings import Settings
from ...schemas.state.status import Replay
from ..admin.topics import Topic
from .codecs import decode, encode
from .follow import read_to_end
from .submitter import Submitter

_KEY = b"replay/"
_SILENT = timedelta(minutes=2)
_KEPT = timedelta(days=90)


def list_replays(settings: Settings) -> list[Replay]:
    """The newest first. One that was killed could not say so, and counts as stopped once it is silent."""
    latest = {key: value for _, key, value in read_to_end(settings, Topic.STATUS) if key.startswith(_KEY)}
    replays = []
    for value in filter(None, latest.values()):
        with suppress(MessageError):
            replays.append(decode(Replay, value))
    for each in replays:
        if each.state == "running" and each.at < datetime.now(UTC) - _SILENT:
            each.state = "stopped"
    return sorted(replays, key=lambda each: each.began_at, reverse=True)


class Marks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._submitter = Submitter(settings)

    def unfinished(self, id: str) -> Replay | None:
        """It also deletes the marks of replays that are long past."""
        found = None
        for each in list_replays(self._settings):
            if each.at < datetime.now(UTC) - _KEPT:
                self._submitter.send(Topic.STATUS, _KEY + each.id.encode(), None)
            elif each.id == id and each.state != "done":
                found = each
        return found

    def save(self, replay: Replay) -> None:
        replay.at = datetime.now(UTC)
        self._submitter.send(Topic.STATUS, _KEY + replay.id.encode(), encode(replay))
        self._submitter.flush()
