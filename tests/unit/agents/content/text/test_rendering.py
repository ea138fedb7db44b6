"""Which pages go to the browser, how its documents are read, and whether they add anything."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from tidecrawl.agents.content.render_choice import why_render
from tidecrawl.agents.content.text.body import read_body
from tidecrawl.agents.content.text.render_gain import adds_content
from tidecrawl.agents.content.text.results import Asked, Need
from tidecrawl.schemas.bodies import pack
from tidecrawl.schemas.messages import Fetched, Request
from tidecrawl.schemas.policy.rulebook import Rulebook
from tidecrawl.schemas.policy.rules import read_rule
from tidecrawl.schemas.rendering import Why
from tidecrawl.schemas.settings import Render, Settings

AT = datetime(2024, 5, 1, tzinfo=UTC)
APP = "<script src=/static/main.js></script>"
BLURB = (
    "<p>Harbour Supplies has fitted out small boats since 1974, and ships to every port in the country.</p>"
)
STORY = "".join(
    f"<p>On day {day} the tide came in over the sands, and the boats rose with it.</p>" for day in range(30)
)
FOOTER = f"<footer>{'<p>Prices include tax, and goods stay ours until they are paid for in full.</p>' * 60}</footer>"
PLEA = "<noscript>Please enable JavaScript to use this site.</noscript>"

SUSPECTS = {
    "a slogan": f"<header>{BLURB * 2}</header><div id=root></div>",
    "a blurb": f"<div id=app></div>{BLURB}",
    "a long footer": f"<main></main>{FOOTER}",
    "a heading and a spinner": f"<main><h1>Deck jackets</h1><p>Loading…</p></main>{BLURB}",
    "skeletons": f"<h1>Jackets</h1>{BLURB}{'<div class=Skeleton-card></div>' * 4}",
    "a product area": f"<h1>Jackets</h1>{BLURB}<div id=product-detail></div>",
    "a product area and a long footer": f"{BLURB}<div class=product-grid></div>{FOOTER}",
    "a template": BLURB + "<h2>{{ item.name }}</h2><p>Only {{ item.price }} while stocks last.</p>",
    "a plea": BLURB + PLEA,
    "an empty price": f"<h1>Jacket</h1>{STORY}<span class=price></span>",
    "a price of zero": f"<h1>Jacket</h1>{STORY}<p id=itemPrice>¥0</p>",
    "docsify": BLURB + "<script>window.$docsify = {name: 'Tides'}</script>",
}
DRAWN = {
    "a short page": BLURB,
    "a drawn app": f"<div id=root><main>{BLURB}</main></div>",
    "a story beside a widget's root": f"{STORY}<div id=app></div>{PLEA}",
    "a wrapper named as a dialog": f"<div class=dialog-canvas><main><div id=content></div>{STORY}</main></div>",
    "a picture": f"<main><img src=/chart.png></main>{BLURB}",
    "a price beside an empty one": f"{STORY}<b class=price>$12</b><b class=sale-price></b>",
    "a price in words": f"{STORY}<b class=price>On request</b>",
    "an empty cart": f"{STORY}<b class=cart-price></b>",
    "a declared price": f'{STORY}<b class=price></b><script type=application/ld+json>{{"price":5}}</script>',
    "a manual of templates": BLURB + "<p>Write <code>{{ item.name }}</code> for its name.</p>",
}


def read(html, **asked):
    return read_body(
        pack(html.encode()), AT, "https://example.com/", "text/html; charset=utf-8", "", Asked(**asked)
    )


@pytest.mark.parametrize("html", SUSPECTS.values(), ids=SUSPECTS)
def test_a_page_whose_content_is_yet_to_be_drawn(html):
    assert read(html + APP).need is Need.SUSPECT


@pytest.mark.parametrize("html", DRAWN.values(), ids=DRAWN)
def test_a_drawn_page(html):
    assert read(html + APP).need is Need.NONE


def test_nothing_is_drawn_without_a_script():
    assert read(SUSPECTS["a blurb"]).need is Need.NONE


def test_a_rendered_document_loses_its_plea_and_says_so_if_it_is_still_a_shell():
    assert (
        "JavaScript"
        not in read(f"<body><noscript>{BLURB} Enable JavaScript.</noscript><p>Shut.", rendered=True).text
    )
    found = read(f"{PLEA}<div id=root></div>{APP}", rendered=True)
    assert found.reason == "no_text" and "was rendered" in found.detail


@pytest.mark.parametrize(
    ("mode", "path", "need", "marks", "why"),
    [
        ("auto", "/", Need.SHELL, {}, Why.SHELL),
        ("auto", "/", Need.SUSPECT, {}, Why.SUSPECT),
        ("auto", "/", Need.NONE, {}, None),
        ("never", "/", Need.SHELL, {}, None),
        ("always", "/", Need.NONE, {}, Why.FORCED),
        ("always", "/", Need.NOT_HTML, {}, None),
        ("always", "/", Need.SHELL, {"imported": True}, None),
        ("always", "/", Need.SHELL, {"rendered_from": "e"}, None),
        ("never", "/shop/1", Need.NONE, {}, Why.FORCED),
        ("always", "/shop/old/1", Need.SHELL, {}, None),
    ],
)
def test_the_most_specific_rule_or_else_the_setting_decides(mode, path, need, marks, why):
    book = Rulebook()
    for place, effect in (("/shop", "always"), ("/shop/old", "never")):
        rule = read_rule({"path": place, "render": effect}, "a test")
        book.put(rule.id, rule)
    request = Request(id="r", url=f"https://example.com{path}", at=0)
    fetched = replace(Fetched(id="f", at=AT, request=request, status=200, headers=[], body=b""), **marks)
    assert why_render(fetched, need, Settings(render=Render(mode=mode)), book) is why


@pytest.mark.parametrize(
    ("before", "added", "adds"),
    [
        ("", "<p>Shut.</p>", True),
        (BLURB, "", False),
        (BLURB, "<p>Navy deck jacket, with taped seams and a high collar</p>", True),
        (BLURB, "<p>12:04:55</p><button>Chat</button>", False),
        (BLURB, "<p>1,280円</p>", True),
        (BLURB, "<p>Cart: $0.00</p>", False),
        (BLURB, "<a href=/next>2</a>", True),
        (BLURB + "<a href=/>Home</a>", "<a href=/chat>Chat</a><a href=#top>Top</a>", False),
        (BLURB, "<div class=cookie-banner><p>This site stores cookies to count your visits. "
         "<a href=/privacy>More</a></p><button>Accept</button></div>", False),
    ],
)  # fmt: skip
def test_what_rendering_adds(before, added, adds):
    plain, rendered = pack((before + APP).encode("cp932")), pack((before + added + APP).encode())
    assert adds_content(plain, "text/html; charset=shift_jis", rendered) is adds


@pytest.mark.parametrize(
    "message",
    [
        "<p>Sorry, something went wrong. Please try again later.</p>",
        "<h1>Harbour Supplies</h1><p>TypeError: Failed to fetch</p>",
        "<h2>Application error: a client-side exception has occurred (see the browser console).</h2>",
        "<p>商品情報の取得に失敗しました。時間をおいて再度お試しください。</p>",
        "<p>Fetching your products...</p>",
    ],
)
def test_an_error_that_an_app_drew_is_no_page(message):
    found = read(f"<div id=a>{message}</div>{APP}", rendered=True)
    assert (found.reason, found.known.text) == ("error_shown", "")


@pytest.mark.parametrize(
    "html", [f"{BLURB}<p>Failed to load reviews.</p>", f"<h1>Error</h1>{STORY}", "<p>Shut until May.</p>"]
)
def test_content_beside_an_error_is_a_page(html):
    assert read(html + APP, rendered=True).text


def test_a_drawn_price_needs_no_known_currency():
    plain, drawn = (pack(f"{STORY}<b class=price>{price}</b>".encode()) for price in ("", "1 290 Ft"))
    assert adds_content(plain, "text/html", drawn)
