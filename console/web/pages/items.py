"""Judged items: browsing them, the wanted brands, and correcting what the judge is unsure of."""

import re
from typing import Any

from flask import Blueprint, g, request
from werkzeug import Response
from werkzeug.exceptions import NotFound

from ....agents.judge.brands import Brands
from ....infra.store.tables import judged_items
from ....schemas.products import IMAGE
from ...classifying import correct_item, corrected_categories
from ..backend import backend
from ..responses import field, handle_post, integer, show
from ..template_filters import to

_A_PAGE = 48
_FEW = 10
_KEYS = 9  # Each option is chosen with one of the digits.
# SVG is left out, since it can hold scripts.
_PICTURES = {
    "jpeg": rb"\xff\xd8\xff",
    "png": rb"\x89PNG",
    "gif": rb"GIF8",
    "webp": rb"RIFF....WEBP",
    "avif": rb"....ftypavi",
}
_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "Cache-Control": "private, max-age=3600",
}

blueprint = Blueprint("items", __name__)


@blueprint.get("/items")
def items() -> Response:
    chosen = {name: request.args.get(name, "") for name in judged_items.FACETS}
    offset = integer(request.args, "offset", 0, 0, 10**9)
    with backend().store() as store:
        found = judged_items.browse(store, chosen, offset, _A_PAGE)
        facets = {
            name: judged_items.counts(store, name, chosen | {name: ""}, 200) for name in judged_items.FACETS
        }
    table = [
        {name: each[name] for name in ("site", "url", "name", "brand", "category", "price", "image")}
        for each in found
    ]
    return show("items.html", {"items": found, "facets": facets}, table=table, offset=offset, step=_A_PAGE)


@blueprint.get("/brands")
def brands() -> Response:
    wanted = Brands.read(backend().settings.judge.brands).names
    with backend().store() as store:
        counts = judged_items.counts(store, "brand", {}, 100_000)
    rows = [{"brand": name, "items": counts.pop(name, 0)} for name in wanted]
    rows.sort(key=lambda row: (row["items"], row["brand"]))
    others = [{"brand": name, "items": count} for name, count in counts.items() if name][:100]
    return show("brands.html", {"wanted": rows, "others": others}, table=rows, few=_FEW)


@blueprint.route("/review", methods=["GET", "POST"])
def review() -> Response:
    name = IMAGE if request.args.get("of") == IMAGE else "category"
    site, key = request.args.get("site", ""), request.args.get("key", "")
    offset = integer(request.args, "offset", 0, 0, 10**9)

    def correct() -> str:
        value = request.form["value"] if "value" in request.form else field("typed")
        with backend().store() as store:
            correct_item(backend().settings, store, field("site"), request.form.get("key", ""), name, value)
        g.next_url = to("/items", site=site) if key else None
        return ""

    if done := handle_post(correct=correct):
        return done
    with backend().store() as store:
        if request.args.get("format") == "csv":
            return show("corrections.html", {}, table=corrected_categories(store))
        below = backend().settings.judge.unsure
        left, item = judged_items.unsure(store, name, below, offset)
        item = judged_items.one(store, site, key) if key else item
        usual = judged_items.counts(store, "category", {}, 500)
    options: list[Any] = []
    if item:
        likely = item["images"] if name == IMAGE else [item["category"], *item["category_options"], *usual]
        options = list(dict.fromkeys(filter(None, likely)))[:_KEYS]
    known = sorted({*filter(None, usual), *backend().categories})
    return show(
        "review.html",
        {"of": name, "left": left, "item": item, "options": options},
        known=known,
        offset=offset,
    )


@blueprint.get("/picture")
def picture() -> Response:
    """It is served from the cache alone, so that browsing items sends no request to a shop."""
    data = backend().samples.picture(request.args.get("url", ""))
    for kind, signature in _PICTURES.items():
        if re.match(signature, data, re.DOTALL):
            return Response(data, mimetype=f"image/{kind}", headers=_HEADERS)
    raise NotFound
