"""Changes the rules on `control`. A change is checked whole before any of it is sent."""

from collections import Counter
from collections.abc import Iterable, Sequence

from confluent_kafka.admin import AdminClient

from ..agents.learn.restore import restored
from ..infra.rule_copy import save_copy
from ..infra.store import NoCrawlError, open_store, ruled
from ..schemas.errors import RuleError
from ..schemas.rulebook import MOST_PATTERNS, Rulebook, scope_of
from ..schemas.rules import LEARNED, RULE, Learned, Rule
from ..schemas.settings import Settings
from ..streams import clients
from ..streams.codecs import encode
from ..streams.control import Control
from ..streams.submitter import Submitter
from ..streams.topics import Topic


class Desk:
    def __init__(self, admin: AdminClient, settings: Settings) -> None:
        self._admin, self._settings = admin, settings
        self._control = Control(settings).load()
        self.book: Rulebook = self._control.book
        self.parsers = self._control.parsers
        save_copy(settings, self.book)

    def refresh(self) -> None:
        self._control.load()

    def change(self, added: Sequence[Rule] = (), removed: Iterable[str] = ()) -> int:
        """Gives how many of the added rules were not already in force. Raises RuleError."""
        new = {rule.id: rule for rule in added if self.book.rules.get(rule.id) != rule}
        gone = set(removed)
        self._check(new, [rule for id, rule in (self.book.rules | new).items() if id not in gone])
        entries: list[tuple[bytes, bytes | None]] = [
            (RULE + id.encode(), encode(rule)) for id, rule in new.items()
        ]
        self._send(
            entries + [((LEARNED if id in self.book.learned else RULE) + id.encode(), None) for id in gone]
        )
        return len(new)

    def decide(self, learned: Iterable[Learned]) -> None:
        self._send([(LEARNED + each.id.encode(), encode(each)) for each in learned])

    def _check(self, new: dict[str, Rule], after: list[Rule]) -> None:
        patterns = Counter(scope_of(rule) for rule in after if rule.glob or rule.pattern)
        for scope, count in patterns.most_common(1):
            if count > MOST_PATTERNS:
                raise RuleError(
                    f"that would make {count:,} globs and patterns for {scope.lstrip('=') or 'all hosts'}, and the "
                    f"limit is {MOST_PATTERNS:,}: give each a site or a host, or use paths"
                )
        for target in {rule.forward for rule in new.values() if rule.forward}:
            with clients.kafka_errors("cannot list Kafka's topics"):
                exists = f"{target}.{Topic.URLS}" in self._admin.list_topics(timeout=clients.TIMEOUT).topics
            if target == self._settings.name or not exists:
                raise RuleError(
                    f"cannot forward to {target}: it must be another crawl on the same Kafka. "
                    f"Start it first, with `tidecrawl run --name {target} --kafka {self._settings.kafka.servers}`"
                )

    def _send(self, entries: list[tuple[bytes, bytes | None]]) -> None:
        if entries:
            with Submitter(self._settings) as submitter:
                for key, value in entries:
                    submitter.send(Topic.CONTROL, key, value)
            save_copy(self._settings, self._control.load().book)

    def count_suppressed(self, ids: list[str]) -> int:
        try:
            with open_store(self._settings) as store:
                return sum(
                    ruled.count_suppressed(store, ids[at : at + 1000]) for at in range(0, len(ids), 1000)
                )
        except NoCrawlError:
            return 0

    def resubmit(self, ids: list[str]) -> int:
        """Marks each only once it is delivered, so an interruption loses none."""
        with open_store(self._settings) as store, Submitter(self._settings) as submitter:
            for at in range(0, len(ids), 1000):
                while rows := ruled.suppressed(store, ids[at : at + 1000]):
                    for row in rows:
                        submitter.submit(restored(row))
                    submitter.flush()
                    ruled.mark_restored(store, rows)
        return submitter.delivered


def publish_config_rules(admin: AdminClient, settings: Settings, rules: Sequence[Rule]) -> None:
    """They replace those of any earlier config file."""
    desk, wanted = Desk(admin, settings), {rule.id for rule in rules}
    desk.change(
        rules, [id for id, rule in desk.book.rules.items() if rule.source == "config" and id not in wanted]
    )
