"""The hosts, and one host's page with what can be done about it."""

from typing import Any

from flask import Blueprint, request
from werkzeug import Response

from ....infra.store.tables import hosts as stored
from ....schemas.state.status import ADDRESS_WAIT
from ....schemas.urls import host_of, normalise
from ...rules import exclude_host, host_state, pause_host, slow_host
from ...waking import wake_hosts
from ..backend import backend
from ..responses import chosen_range, field, handle_post, integer, show
from .rules import remove

blueprint = Blueprint("hosts", __name__)


@blueprint.get("/hosts")
def hosts() -> Response:
    start, _ = chosen_range()
    sort, rising = request.args.get("sort", "queued"), request.args.get("order") == "rising"
    limit = integer(request.args, "limit", 100, 1, 10_000)
    with backend().store() as store:
        rows = stored.hosts(
            store, start, like=request.args.get("like", ""), sort=sort, rising=rising, limit=limit
        )
    with backend().rule_editor() as editor:
        rows = [row | {"ruled": host_state(editor.book, row["host"])} for row in rows]
    return show(
        "hosts.html", {"since": start, "hosts": rows}, table=rows, sort=sort, rising=rising, limit=limit
    )


@blueprint.route("/host", methods=["GET", "POST"])
def host() -> Response:
    start, now = chosen_range()
    name = host_of(normalise(f"http://{request.args.get('name', '').strip()}/"))

    def pause() -> str:
        with backend().rule_editor() as editor:
            pause_host(editor, name)
        return f"{name} is paused. Its URLs stay queued."

    def slow() -> str:
        with backend().rule_editor() as editor:
            slow_host(editor, name, field("delay"))
        return f"{name} now waits at least {field('delay')} between requests."

    def exclude() -> str:
        with backend().rule_editor() as editor:
            exclude_host(editor, name)
        return f"{name} is excluded. Removing the rule submits its URLs again."

    def wake() -> str:
        wake_hosts(backend().settings, [name])
        return f"Any wait of {name} ends now, or when the crawl next runs."

    if done := handle_post(wake=wake, pause=pause, slow=slow, exclude=exclude, remove=remove):
        return done
    with backend().store() as store:
        data: dict[str, Any] = {
            "name": name,
            "host": stored.host(store, start, name),
            "history": stored.history(store, name, start, now),
            "fetches": stored.latest_fetches(store, name, start, 20),
            "robots": stored.robots(store, name),
        }
    with backend().rule_editor() as editor:
        data["rules"] = editor.book.over(name)[:100]
        data["ruled"] = host_state(editor.book, name)
    data["waits_for_address"] = bool(data["host"] and data["host"]["reason"].startswith(ADDRESS_WAIT))
    return show("host.html", data)
