"""The gate stage: `urls` in; `admitted` out, by domain, with `outcomes` and `dead` for the rest."""

import asyncio
from itertools import islice
from pathlib import Path

from ...infra.rule_copy import save_copy
from ...schemas.admitted import Admitted, Login
from ...schemas.messages import Outcome, Result
from ...schemas.outcomes import moment, outcome_of
from ...schemas.policy.jobs import CANCELLED
from ...schemas.settings import Settings
from ...schemas.urls import domain_of, host_of
from ...streams.admin.topics import Topic
from ...streams.io.control import Control
from ...streams.runner.stage import Message, Stage
from ..admission.admit import BadLine, read_message
from ..admission.screen import drop_or_forward, screen
from ..admission.sending import send_admitted
from ..admission.unknown_fields import UnknownFieldLog

_LINES_AT_ONCE = 5000


def make_stage(settings: Settings, instance: str) -> Stage:
    return Stage(settings, "gate", instance, batch=2000, busy_linger=1.0)


async def run(stage: Stage, folder: Path) -> None:
    settings = stage.settings
    control = await asyncio.to_thread(Control(settings).load)
    stage.spawn(control.follow())
    stage.spawn(_keep_copy(settings, control))
    unknown = UnknownFieldLog()

    async def handle(messages: list[Message]) -> None:
        lines = ((m, line) for m in messages for line in read_message(m.value, m.place, m.at))
        while chunk := list(islice(lines, _LINES_AT_ONCE)):
            parcel = stage.outbox.parcel()
            requests, ruled = [], []
            for message, line in chunk:
                if isinstance(line, BadLine):
                    stage.dead_letters.send(
                        parcel, message._replace(value=line.value), line.reason, part=line.id
                    )
                elif isinstance(line, Outcome):
                    unknown.note(line.ignored_fields)
                    parcel.send(Topic.OUTCOMES, line.url, line)
                elif isinstance(line, Login):  # sent even if a rule drops its URL, since that can be undone
                    parcel.send(Topic.ADMITTED, domain_of(host_of(line.name)), Admitted(logins=[line]))
                elif line.job in control.jobs.cancelled:
                    detail = f"the job {line.job} was cancelled"
                    parcel.send_outcomes(
                        [outcome_of(line, Result.DROPPED, CANCELLED, detail, at=moment(line.at))]
                    )
                else:
                    unknown.note(line.ignored_fields)
                    request, removed_by = screen(line, control.book)
                    if removed_by:
                        ruled.append((request, removed_by))
                    else:
                        requests.append(request)
            parcel.send_outcomes(await drop_or_forward(stage.outbox, settings.name, ruled))
            send_admitted(settings, parcel, requests)
            await parcel.delivered()

    await stage.run(handle)
    save_copy(settings, control.book)


async def _keep_copy(settings: Settings, control: Control) -> None:
    saved = -1
    while True:
        if saved != control.position:
            saved = control.position
            save_copy(settings, control.book)
        await asyncio.sleep(5)
