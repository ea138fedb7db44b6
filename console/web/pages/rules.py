"""Rules: edit them, try a URL against them, review learned parameters, and accept advice."""

import time
from datetime import UTC, datetime, timedelta
from typing import Any

from flask import Blueprint, g, request
from msgspec import to_builtins
from msgspec.structs import replace
from werkzeug import Response

from ....agents.admission.admit import admit
from ....agents.admission.rule_outcomes import ruled_out
from ....agents.admission.screen import screen
from ....agents.sink.learn import advice
from ....infra.store.reports.costs import costs
from ....schemas.errors import InputError
from ....schemas.messages import MAX_PRIORITY, Request, Submission
from ....schemas.policy.rulebook import Rulebook
from ....schemas.policy.rules import Standing, read_rule
from ....schemas.urls import with_scheme
from ...cli.commands.rules import spelled
from ...reports.summary import counted
from ..answers import act, field, show, whole
from ..backend import backend

_SHOWN = 200
_TEXTS = (
    "site",
    "host",
    "path",
    "glob",
    "pattern",
    "action",
    "strip",
    "keep",
    "ttl",
    "delay",
    "lane",
    "forward",
)
_NUMBERS = {"priority": (-MAX_PRIORITY, MAX_PRIORITY), "pages_a_day": (0, 10**12)}
_ADVICE_OVER = timedelta(days=30)

blueprint = Blueprint("rules", __name__)


@blueprint.route("/rules", methods=["GET", "POST"])
def rules() -> Response:
    if done := act(save=_save, remove=remove, pin=lambda: _decide(Standing.PINNED), veto=_veto):
        return done
    like, url = request.args.get("like", "").strip().lower(), request.args.get("url", "").strip()
    with backend().desk() as desk:
        book = desk.book
        found = [
            rule for rule in book.rules.values() if not like or like in f"{spelled(rule)} {rule.note}".lower()
        ]
        learned = [each for each in book.learned.values() if like in f"{each.host} {each.parameter}".lower()]
        data = {
            "rules": found[:_SHOWN],
            "matching": len(found),
            "learned": sorted(learned, key=lambda each: -each.at)[:_SHOWN],
            "trial": _trial(book, url) if url else None,
        }
        edited = to_builtins(book.rules.get(request.args.get("edit", ""))) or {}
    form = {name: ", ".join(x) if isinstance(x, tuple | list) else x for name, x in edited.items()}
    return show("rules.html", data, spelled=spelled, form=request.form if field("do") == "save" else form)


def _trial(book: Rulebook, url: str) -> dict[str, Any]:
    decision = admit(Submission(url=with_scheme(url)), "trial", 0)
    if not isinstance(decision, Request):
        return {"url": None, "dropped": decision.detail, "rules": [], "stripped_by": []}
    screened, fate = screen(decision, book)
    return {
        "url": screened.url,
        "dropped": ruled_out(screened, fate).detail if fate else None,
        "rules": book.matching(decision.url),
        "stripped_by": screened.rules,
    }


def _save() -> str:
    fields: dict[str, Any] = {name: field(name) for name in (*_TEXTS, "note", "id") if field(name)}
    fields |= {name: whole(request.form, name, 0, *span) for name, span in _NUMBERS.items() if field(name)}
    fields |= {name: bool(field(name)) for name in ("pause", "overrule")}
    rule = read_rule(fields, "The rule was not saved")
    with backend().desk() as desk:
        old = desk.book.rules.get(field("id"))
        released = desk.change([rule], [old.id] if old else []).released
    g.onward = "/rules"
    return f"Saved {spelled(rule)}. It is in force within seconds.{_released(released)}" + (
        " Change it in the config file too." * bool(old and old.source == "config")
    )


def _released(count: int) -> str:
    return f" {counted(count, 'URL')} that it had dropped or changed went in again." * bool(count)


def remove() -> str:
    """What the rule had dropped or changed is submitted again, so that undoing it loses nothing."""
    with backend().desk() as desk:
        if (rule := desk.book.rules.get(id := field("id"))) is None:
            raise InputError(f"There is no rule {id!r}. It may have been removed already.")
        told = _released(desk.change(removed=[id]).released)
    return f"Removed {spelled(rule)}.{told}" + " Take it out of the config file too." * (
        rule.source == "config"
    )


def _decide(standing: Standing) -> str:
    with backend().desk() as desk:
        if (learned := desk.book.learned.get(field("id"))) is None:
            raise InputError(f"There is no learned parameter {field('id')!r}.")
        released = desk.decide([replace(learned, standing=standing, at=time.time())])
    return f"{standing.capitalize()} {learned.parameter} on {learned.host}.{_released(released)}"


def _veto() -> str:
    return _decide(Standing.VETOED)


@blueprint.route("/advice", methods=["GET", "POST"])
def advise() -> Response:
    with backend().store() as store:
        parts = costs(store, datetime.now(UTC) - _ADVICE_OVER, advice.MOST_SITES)
    with backend().desk() as desk:
        found = advice.untaken(parts, backend().settings.dedup.ttl, desk.book.rules.values())

    def accept() -> str:
        if not (chosen := [each.rule for each in found if each.rule.id == field("id")]):
            raise InputError("That advice no longer holds, or is in force already.")
        with backend().desk() as desk:
            desk.change(chosen)
        return f"Added {spelled(chosen[0])}."

    data = {"advice": [each._asdict() for each in found[:_SHOWN]]}
    return act(accept=accept) or show("advice.html", data, spelled=spelled)
