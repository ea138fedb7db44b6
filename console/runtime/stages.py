"""Checks that stages can start, and runs them under a supervisor."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from ...agents.replay.versions import judge_files
from ...agents.sink import binding
from ...infra.processes.supervisor import Supervisor
from ...infra.store import open_store
from ...schemas.errors import ServiceError
from ...schemas.settings import Settings
from ...streams.admin.offsets import Offsets
from ...streams.admin.sources import Sources
from ...streams.admin.topic_checks import review
from ...streams.admin.topics import BRIDGE, align_topics
from ...streams.io import clients
from .rule_editor import publish_config_rules
from .services import Services, refuse_faults

_PROPAGATION_TIME = 3.0


def _prepare_kafka(services: Services, stages: list[str]) -> None:
    admin, settings = services.admin, services.settings
    deadline = 0.0
    if settings.kafka.manage_topics:
        with suppress(clients.AccessError):  # The review below tells whether the topics will do.
            align_topics(admin, settings)
            deadline = time.monotonic() + _PROPAGATION_TIME
    if not services.broker.local or BRIDGE in stages:
        findings = review(admin, settings, stages)
        # A change takes a moment to reach every broker.
        while any(finding.fatal for finding in findings) and time.monotonic() < deadline:
            time.sleep(0.2)
            findings = review(admin, settings, stages)
        refuse_faults(findings)
    if BRIDGE in stages:
        Sources(admin, settings).pin()
    if settings.rule is not None:
        publish_config_rules(admin, settings, settings.rule)


def check_clickhouse(settings: Settings) -> None:
    """Fails at once on a wrong address or password, which a stage would take for an outage and wait out."""
    if settings.clickhouse.url:
        with open_store(settings, owner=True):
            pass


@contextmanager
def supervised(
    services: Services, stages: Iterable[str], *, share: bool, tell: Callable[[str], None]
) -> Iterator[Supervisor]:
    """With `share`, a stage that another command runs in the data folder is not started a second time."""
    stages = list(stages)
    if "judge" in stages and judge_files(services.settings.judge):
        # Loading the user's own files here reports a mistake in them before any stage starts. It needs NumPy.
        from ...agents.judge.labelling import Labeller

        Labeller(services.settings.judge)
    if "sink" in stages:
        binding.check(services.settings)
    _prepare_kafka(services, stages)
    # Most crawls never need the browser, so the whole crawl's command starts its stage at the first job.
    at_once = [stage for stage in stages if not (share and stage == "render")]
    with (
        Supervisor(services.broker, at_once, f"{__package__}.worker", share=share) as supervisor,
        nullcontext() if at_once == stages else _started_when_needed("render", supervisor, services),
    ):
        if borrowed := supervisor.borrowed():
            tell(
                f"Another command runs {', '.join(borrowed)} in {services.settings.folder}, with its own settings. "
                "This one takes over if that one ends."
            )
        yield supervisor


@contextmanager
def _started_when_needed(stage: str, supervisor: Supervisor, services: Services) -> Iterator[None]:
    """In a thread, since the command's own may be reading seeds from a pipe that never ends."""
    offsets, ended = Offsets(services.admin, services.settings), threading.Event()

    def watch() -> None:
        while not ended.wait(1):
            with suppress(ServiceError):
                if offsets.has_unread(stage):
                    supervisor.add(stage)
                    return

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join(2)
