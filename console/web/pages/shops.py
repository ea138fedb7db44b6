"""The shops: adding one, how each is doing, mending it after a redesign, and what engineers are asked for."""

from contextlib import suppress
from typing import Any

import msgspec
from flask import Blueprint, g, redirect, request
from msgspec.structs import replace
from werkzeug import Response

from ....infra.store import Store
from ....infra.store.tables import shops
from ....schemas.errors import InputError
from ....schemas.parsers import Parser, read_parser, site_named
from ....schemas.urls import normalise, with_scheme
from ...replaying import Ask
from ...shops import publishing
from ...shops.discovery import StartPages, find_products
from ...shops.repair import propose_repair, requested_fields
from ..backend import Task, backend
from ..languages import translate
from ..responses import field, handle_post, integer, show
from ..template_filters import to

_SHOWN = 15

blueprint = Blueprint("shops", __name__)


def put_in_force(parser: Parser, *, after: int) -> str:
    """`after` is the version that the change was made to."""
    with backend().rule_editor() as editor:
        current = editor.parsers.get(parser.site)
        if (current.version if current else 0) != after:
            raise InputError(
                translate("Someone has published another version meanwhile. Open the page again.")
            )
        parser = publishing.publish(backend().settings, parser, current)
    backend().start_replay(Ask("parse", site=parser.site), afresh=True)
    return translate("Version {} is in force, and the cached pages are being read again.").format(
        parser.version
    )


@blueprint.route("/shops", methods=["GET", "POST"])
def all_shops() -> Response:
    def add() -> str:
        url = normalise(with_scheme(field("url")))
        samples = backend().samples
        backend().product_searches[url] = Task(
            "the search for a shop's products", lambda task: find_products(samples, url, task.set_notes)
        )
        g.next_url = to("/shops/scout", url=url)
        return ""

    if done := handle_post(add=add):
        return done
    with backend().rule_editor() as editor:
        parsers = dict(editor.parsers)
    with backend().store() as store:
        counts, health = shops.item_counts(store), shops.health(store, parsers)
    rows: list[dict[str, Any]] = [
        {"site": site, "version": parsers[site].version if site in parsers else 0}
        | counts.get(site, {"found": 0, "gone": 0})
        | {"broken": ", ".join(each.name for each in health.get(site, []) if each.trouble)}
        for site in parsers | counts
    ]
    rows.sort(key=lambda row: (not row["broken"], not row["version"], row["site"]))
    supplied = {"".join(entry.partition("=")[0].split()) for entry in backend().settings.parse.functions}
    requests = [
        each._asdict() | {"supplied": f"{each.site}/{each.field}".replace(" ", "") in supplied}
        for each in requested_fields(parsers)
    ]
    return show("shops.html", {"shops": rows, "requests": requests}, table=rows)


@blueprint.get("/shops/scout")
def finding_products() -> Response:
    if (task := backend().product_searches.get(request.args.get("url", ""))) is None:
        return redirect("/shops")
    if isinstance(task.result, StartPages):
        return redirect(to("/studio", **{name: url for name, url in task.result._asdict().items() if url}))
    return show("finding_products.html", {"fetching": task.notes, "failure": task.error})


@blueprint.route("/shop", methods=["GET", "POST"])
def shop() -> Response:
    site = site_named(request.args.get("site", ""))
    with backend().rule_editor() as editor:
        parser = editor.parsers.get(site, Parser(site=site))

    def versions() -> list[Parser]:
        with backend().store() as store:
            return publishing.history(backend().settings, store, site)

    def accept() -> str:
        with suppress(msgspec.DecodeError):
            mended = read_parser(msgspec.json.decode(field("id")), translate("This cannot be saved"))
            return put_in_force(replace(mended, site=site), after=mended.version)
        raise InputError("The form is damaged. Open the page again.")

    def roll_back() -> str:
        older = publishing.earlier_version(versions(), integer(request.form, "id", 0, 1, 2**32))
        return put_in_force(older, after=parser.version)

    def unwatch() -> str:
        names = (*parser.unwatched, *filter(None, field("id").split(",")))
        return put_in_force(
            replace(parser, unwatched=names, note=f"no longer watches {field('id')}"), after=parser.version
        )

    if done := handle_post(accept=accept, roll_back=roll_back, unwatch=unwatch):
        return done
    with backend().store() as store:
        counts = shops.item_counts(store, site).get(site, {"found": 0, "gone": 0})
        fields = shops.health(store, {site: parser}, site).get(site, [])
        data: dict[str, Any] = counts | {"site": site, "parser": parser, "fields": fields}
        data["expected"] = shops.expected(store, parser, counts["found"])
        data["latest"] = shops.latest_items(store, site, _SHOWN)
        data["broken"] = broken = [each.name for each in fields if each.trouble]
        if "X-Refresh" not in request.headers:
            data["cached"] = shops.cached_urls(store, site, _SHOWN)
            data["mend"] = _mend(store, parser, broken) if broken else None
    return show("shop.html", data | {"versions": [] if "X-Refresh" in request.headers else versions()})


def _mend(store: Store, parser: Parser, broken: list[str]) -> dict[str, Any]:
    repair = propose_repair(backend().samples, store, parser, broken)
    return repair._asdict() | {"parser": msgspec.json.encode(repair.parser).decode()}
