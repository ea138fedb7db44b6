"""The studio: a cached page to click in, beside the fields that are read from it and from its fellows."""

from typing import Any

import msgspec
from flask import Blueprint, flash, g, redirect, request
from selectolax.lexbor import LexborHTMLParser
from werkzeug import Response

from ....agents.parse.worker_messages import Body
from ....schemas.errors import InputError
from ....schemas.parsers import Layout, Parser, Shop, read_parser, site_named
from ....schemas.settings import DAY
from ....schemas.urls import normalise
from ..answers import field, show, whole
from ..backend import backend
from ..drafts import REFRESHES, Draft
from ..formats import to
from ..inert import defuse, framed
from ..languages import said
from ..scouting import fetch_pages
from .shops import put_in_force

_OTHERS = 6
# The page's own style sheets are not loaded, so this stands in for them.
_READABLE = """<style>
html, body { display: block !important; visibility: visible !important; opacity: 1 !important }
html { overflow: auto !important }
body { margin: 1rem; font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
body * { position: static !important; cursor: pointer }
img { display: inline-block; min-width: 3rem; min-height: 2rem; max-width: 10rem; max-height: 5rem; overflow: hidden;
      background: #eef1f4; font-size: 11px }
svg { max-width: 1.5rem; max-height: 1.5rem } td, th { padding: .1rem .5rem }
nav li, header li, footer li { display: inline-block; margin-right: .8rem }
body :hover:not(:has(:hover)), [data-n]:focus { outline: 2px solid #0b6e99; background: #d8eefa }
</style>"""

blueprint = Blueprint("studio", __name__)


@blueprint.get("/studio/frame")
def frame() -> Response:
    sampler = backend().sampler
    with backend().store() as store:
        body = sampler.body(store, request.args.get("url", ""))
    return framed(
        defuse(LexborHTMLParser(sampler.bench().call("numbered", body))) + _READABLE, html=True, readable=True
    )


@blueprint.route("/studio", methods=["GET", "POST"])
def studio() -> Response:
    draft = Draft.of(field("draft")) if request.method == "POST" else _first_draft()
    seen: list[Any] = []
    try:
        if request.method == "POST":
            draft.take_edits(request.form)
        _checked(draft)
        try:
            if request.method == "POST" and (published := _act(draft)):
                return published
        except InputError as error:
            g.error = said(str(error))
        seen = backend().sampler.bench().call("preview", draft.parser, _pages(draft)) if draft.url else []
    except InputError as error:
        g.error = str(error)
    data: dict[str, Any] = {"parser": draft.parser, "pages": seen}
    targets = [*draft.names, "product link", "next link"]
    target = field("target") if field("target") in targets else "name" if draft.url else "product link"
    state = msgspec.json.encode(draft).decode()
    return show(
        "studio.html",
        data,
        draft=draft,
        state=state,
        target=target,
        refreshes=REFRESHES,
        has_next=_has_next(draft),
    )


def _checked(draft: Draft) -> None:
    read_parser(msgspec.json.decode(msgspec.json.encode(draft.parser)), said("This cannot be saved"))


def _body(url: str) -> Body:
    with backend().store() as store:
        return backend().sampler.body(store, url)


def _pages(draft: Draft) -> list[Body]:
    with backend().store() as store:
        page = backend().sampler.body(store, draft.url)
        return [
            page,
            *backend().sampler.alike(store, draft.parser.site, draft.layout.urls, page.url, _OTHERS),
        ]


def _has_next(draft: Draft) -> bool:
    return bool(draft.listing and backend().sampler.bench().call("survey", _body(draft.listing)).has_next)


def _first_draft() -> Draft:
    url, home, listing = (request.args.get(name, "") for name in ("url", "home", "listing"))
    url = url and _body(url).url
    site = site_named(url or home)
    with backend().desk() as desk:
        parser = msgspec.json.decode(
            msgspec.json.encode(desk.parsers.get(site, Parser(site=site))), type=Parser
        )
    if home:
        parser.shop = parser.shop or Shop(home=home, refresh=DAY)
    bench = backend().sampler.bench()
    number = bench.call("layout_at", parser, _body(url)) if url else 0 if parser.layouts else None
    draft = Draft(
        parser, len(parser.layouts) if number is None else number, url, listing and _body(listing).url
    )
    if number is None:
        parser.layouts.append(Layout())
        links = bench.call("survey", _body(listing)).products if listing else []
        if url:
            _begin_layout(draft, links)
    return draft


def _begin_layout(draft: Draft, links: list[str]) -> None:
    """Fields that have been set already stay."""
    bench = backend().sampler.bench()
    draft.layout.urls = bench.call("globs_of", [draft.url, *links])
    page, *others = _pages(draft)
    draft.layout.fields = (
        bench.call("first_layout", page, others, draft.layout.urls).fields | draft.layout.fields
    )


def _act(draft: Draft) -> Response | None:
    bench, target = backend().sampler.bench(), field("target")
    for name in draft.names if draft.url else ():
        if f"value:{name}" in request.form and field(f"value:{name}") != field(f"was:{name}"):
            draft.teach(bench, name, _pages(draft), value=field(f"value:{name}"))
    if field("listing") and field("listing") != draft.listing:
        [page] = fetch_pages(
            [normalise(field("listing"))], backend().settings, backend().store, backend().sampler
        )
        draft.listing = page.url
    if field("element"):
        _clicked(draft, target, whole(request.form, "element", 0, 0, 10**8))
    if field("view"):
        draft.url = _body(field("view")).url
    if field("do") != "publish":
        return None
    if not draft.url:
        raise InputError("Mark a product's link first.")
    _checked(draft)
    draft.parser.note = "from the studio"
    flash(put_in_force(draft.parser, after=draft.parser.version))
    return redirect(to("/shop", site=draft.parser.site), 303)


def _clicked(draft: Draft, target: str, element: int) -> None:
    bench = backend().sampler.bench()
    if target == "product link":
        links = bench.call("links_like", _body(draft.listing), element)
        draft.url = fetch_pages(links[:4], backend().settings, backend().store, backend().sampler)[0].url
        _begin_layout(draft, links)
    elif target == "next link":
        if draft.parser.shop is None:
            raise InputError("Give the shop's home page first.")
        draft.parser.shop.next_css, draft.parser.shop.next_text = bench.call(
            "next_marks", _body(draft.listing), element
        )
    elif target in draft.names and draft.url:
        draft.teach(bench, target, _pages(draft), element=element)
