"""Dead letters, and sending them again."""

from contextlib import closing

from flask import Blueprint, request
from werkzeug import Response

from ....infra.store.tables.failures import DeadLetters, Selection
from ...reports.summary import counted
from ...resending import resend_letters
from ..backend import backend
from ..responses import field, handle_post, integer, show

_SHOWN_BYTES = 1000

blueprint = Blueprint("dead", __name__)


@blueprint.route("/dead", methods=["GET", "POST"])
def dead() -> Response:
    chosen = Selection(reason=request.args.get("like", "").strip())
    with backend().store() as store:

        def resend() -> str:
            with closing(DeadLetters(store, chosen._replace(id=field("id"))).rows()) as rows:
                tally = resend_letters(backend().settings, store, (letter for letter, _ in rows))
            skipped = "".join(f" Skipped {number:,}: {why}." for why, number in tally.skipped.items())
            return f"Sent {counted(tally.resent, 'message')} again.{skipped}"

        if done := handle_post(resend=resend):
            return done
        letters = DeadLetters(store, chosen._replace(limit=integer(request.args, "limit", 100, 1, 1000)))
        rows = [
            {"id": each.id, "at": each.at, "stage": each.stage, "topic": each.topic, "reason": each.reason}
            | {"value": each.value[:_SHOWN_BYTES].decode(errors="replace")}
            for each, _ in letters.rows()
        ]
        return show("dead.html", {"count": letters.count(), "letters": rows}, table=rows)
