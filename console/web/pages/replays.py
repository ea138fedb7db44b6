"""Starting a replay, and watching it."""

from flask import Blueprint
from msgspec.structs import asdict
from werkzeug import Response

from ....streams.io.replay_marks import list_replays
from ...replay_stages import KINDS
from ...replaying import Ask, order_of
from ..answers import act, field, show
from ..backend import backend

blueprint = Blueprint("replays", __name__)


@blueprint.route("/replays", methods=["GET", "POST"])
def replays() -> Response:
    if done := act(start=_start, stop=_stop):
        return done
    jobs = {order_of(ask, backend().zone)[0].id: job for ask, job in list(backend().jobs.items())}
    rows = []
    for each in list_replays(backend().settings)[:50]:
        job = jobs.pop(each.id, None)
        row = {name: value for name, value in asdict(each).items() if name not in ("spans", "v")}
        row |= {"done": each.done, "total": each.total, "stoppable": bool(job and job.running)}
        rows.append(row | {"notes": [*job.notices, *filter(None, [job.error])] if job else []})
    starting = [{"stage": job.ask.stage, "error": job.error} for job in jobs.values()]
    return show(
        "replays.html", {"replays": rows, "starting": starting}, stages=[(name, name) for name in KINDS]
    )


def _start() -> str:
    since, until, site = (field(name) or None for name in ("since", "until", "site"))
    ask = Ask(field("stage"), since, until, site, allow_loss=bool(field("allow_loss")))
    order_of(ask, backend().zone)
    backend().start_replay(ask)
    return f"The replay of {ask.stage} has started."


def _stop() -> str:
    for ask, job in list(backend().jobs.items()):
        job.stopping |= order_of(ask, backend().zone)[0].id == field("id")
    return "The replay stops after its present batch."
