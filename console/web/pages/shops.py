"""The shops: adding one, how each is doing, mending it after a redesign, and what engineers are asked for."""

from contextlib import suppress
from typing import Any

import msgspec
from flask import Blueprint, g, redirect, request
from msgspec.structs import replace
from werkzeug import Response

from ....infra.store import Store
from ....infra.store.tables import shops
from ....infra.store.tables.copies import NotCached
from ....schemas.errors import InputError
from ....schemas.parsers import Layout, Parser, read_parser, site_named
from ....schemas.urls import normalise, with_scheme
from ...replaying import Ask
from ...shops import publishing
from ..answers import act, field, show, whole
from ..backend import backend
from ..formats import to
from ..languages import said
from ..scouting import Scout

_KNOWN = 7  # pages whose values are looked for
_SHOWN = 15

blueprint = Blueprint("shops", __name__)


def put_in_force(parser: Parser, *, after: int) -> str:
    """`after` is the version that the change was made to."""
    with backend().desk() as desk:
        current = desk.parsers.get(parser.site)
        if (current.version if current else 0) != after:
            raise InputError(said("Someone has published another version meanwhile. Open the page again."))
        parser = publishing.publish(backend().settings, parser, current)
    backend().start_replay(Ask("parse", site=parser.site), afresh=True)
    return said("Version {} is in force, and the cached pages are being read again.").format(parser.version)


@blueprint.route("/shops", methods=["GET", "POST"])
def all_shops() -> Response:
    def add() -> str:
        url = normalise(with_scheme(field("url")))
        backend().scouts[url] = Scout(url, backend().settings, backend().store, backend().sampler)
        g.onward = to("/shops/scout", url=url)
        return ""

    if done := act(add=add):
        return done
    with backend().desk() as desk:
        parsers = dict(desk.parsers)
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
        {
            "site": site,
            "field": name,
            "note": each.request,
            "supplied": f"{site}/{name}".replace(" ", "") in supplied,
        }
        for site, parser in parsers.items()
        for _, name, each in parser.all_fields()
        if each.request is not None
    ]
    return show("shops.html", {"shops": rows, "requests": requests}, table=rows)


@blueprint.get("/shops/scout")
def scout() -> Response:
    if (found := backend().scouts.get(request.args.get("url", ""))) is None:
        return redirect("/shops")
    if found.found:
        return redirect(to("/studio", **found.found))
    return show("scout.html", {"fetching": found.fetching, "failure": found.error})


@blueprint.route("/shop", methods=["GET", "POST"])
def shop() -> Response:
    site = site_named(request.args.get("site", ""))
    with backend().desk() as desk:
        parser = desk.parsers.get(site, Parser(site=site))

    def versions() -> list[Parser]:
        with backend().store() as store:
            return publishing.history(backend().settings, store, site)

    def accept() -> str:
        with suppress(msgspec.DecodeError):
            mended = read_parser(msgspec.json.decode(field("id")), said("This cannot be saved"))
            return put_in_force(replace(mended, site=site), after=mended.version)
        raise InputError("The form is damaged. Open the page again.")

    def roll_back() -> str:
        older = publishing.rolled_back(versions(), whole(request.form, "id", 0, 1, 2**32))
        return put_in_force(older, after=parser.version)

    def unwatch() -> str:
        names = (*parser.unwatched, *filter(None, field("id").split(",")))
        return put_in_force(
            replace(parser, unwatched=names, note=f"no longer watches {field('id')}"), after=parser.version
        )

    if done := act(accept=accept, roll_back=roll_back, unwatch=unwatch):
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
    """Looks for each field's last good values in the pages as they are now."""
    sampler, bench = backend().sampler, backend().sampler.bench()
    mended = msgspec.json.decode(msgspec.json.encode(parser), type=Parser)
    found, pages = {}, []
    for name in broken:
        known = []
        for url, value in shops.known_values(store, parser.site, name, _KNOWN).items():
            with suppress(NotCached):
                known.append((sampler.body(store, url), value))
        if not known:
            continue
        if (number := bench.call("layout_at", mended, known[0][0])) is None:
            mended.layouts.append(Layout(urls=bench.call("globs_of", [body.url for body, _ in known])))
        layout = mended.layouts[-1 if number is None else number]
        if result := bench.call("mended", name, layout.fields.get(name), known):
            layout.fields[name], count = result
            found[name] = {"found": count, "of": len(known), "selector": layout.fields[name].selectors[0]}
            pages = [body for body, _ in known[:3]]
    mended.note = f"mended {', '.join(found)}"
    return {
        "fields": found,
        "pages": bench.call("preview", mended, pages),
        "parser": msgspec.json.encode(mended).decode(),
    }
