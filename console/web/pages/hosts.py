"""The hosts, and one host's page with what can be done about it."""

from collections.abc import Callable
from typing import Any

from flask import Blueprint, request
from werkzeug import Response

from ....infra.store.tables import hosts as stored
from ....schemas.policy.rulebook import Rulebook
from ....schemas.urls import host_of, normalise
from ... import host_rules
from ...cli.commands.rules import spelled
from ...waking import wake_hosts
from ..answers import act, chosen_range, field, show, whole
from ..backend import backend
from .rules import remove

blueprint = Blueprint("hosts", __name__)


@blueprint.get("/hosts")
def hosts() -> Response:
    start, _ = chosen_range()
    sort, rising = request.args.get("sort", "queued"), request.args.get("order") == "rising"
    limit = whole(request.args, "limit", 100, 1, 10_000)
    with backend().store() as store:
        rows = stored.hosts(
            store, start, like=request.args.get("like", ""), sort=sort, rising=rising, limit=limit
        )
    with backend().desk() as desk:
        rows = [row | {"ruled": _ruled(desk.book, row["host"])} for row in rows]
    return show(
        "hosts.html", {"since": start, "hosts": rows}, table=rows, sort=sort, rising=rising, limit=limit
    )


def _ruled(book: Rulebook, name: str) -> str:
    if (rule := book.for_host(name, "action")) and rule.action == "drop":
        return "excluded"
    return "paused" if book.for_host(name, "pause") else ""


@blueprint.route("/host", methods=["GET", "POST"])
def host() -> Response:
    start, now = chosen_range()
    name = host_of(normalise(f"http://{request.args.get('name', '').strip()}/"))

    def change(operation: Callable[..., str], *arguments: str) -> str:
        with backend().desk() as desk:
            return operation(desk, name, *arguments)

    def wake() -> str:
        wake_hosts(backend().settings, [name])
        return f"Any wait of {name} ends now, or when the crawl next runs."

    if done := act(
        wake=wake,
        pause=lambda: change(host_rules.pause),
        slow=lambda: change(host_rules.slow_down, field("delay")),
        exclude=lambda: change(host_rules.exclude),
        remove=remove,
    ):
        return done
    with backend().store() as store:
        data: dict[str, Any] = {
            "name": name,
            "host": stored.host(store, start, name),
            "history": stored.history(store, name, start, now),
            "fetches": stored.latest_fetches(store, name, start, 20),
            "robots": stored.robots(store, name),
        }
    with backend().desk() as desk:
        data["rules"] = desk.book.over(name)[:100]
        data["ruled"] = _ruled(desk.book, name)
    return show("host.html", data, spelled=spelled)
