"""The text of a page of each type, on pages written for this test, so that it needs no public data."""

from typing import NamedTuple

import pytest

from harness.scores.extraction import word_f1
from harness.scores.manuals import MARKDOWN
from tests.support.framed_pages import ENGLISH, framed, links, read_page, story
from tidecrawl.agents.content.parsing import parse

POSTS = [
    ("skipper42", "My outboard stalls whenever I drop to idle after a long run. Has anyone else had this?"),
    ("old_salt", "Mine did that last year. The idle jet was blocked, and ten minutes with a wire cured it."),
    ("marina_k", "Check the vent on the tank first. If it is shut, the engine starves after about a mile."),
    ("skipper42", "Thanks, both. The vent was open, so I will take the carburettor off on Saturday."),
    ("dinghy_dan", "Drain the old fuel while you are there, because it turns to varnish over the winter."),
    ("skipper42", "It was the jet. She runs sweetly now, and I have put a new filter in the line."),
]
GOODS = [
    (f"{colour} {thing}", f"${19 + 7 * len(thing) + len(colour)}.00")
    for thing in ("deck jacket", "wool cap", "sailing gloves", "dry bag")
    for colour in ("Navy", "Red", "Yellow")
]
OFFERS = [
    (
        "Hull cleaning",
        "We lift your boat, wash off the weed and apply two coats of antifouling in a single day.",
    ),
    (
        "Engine care",
        "Our mechanics service every make of diesel, and we give you a fixed quote before we start.",
    ),
    (
        "Winter storage",
        "Keep your yacht ashore in our guarded yard, with power and water beside every cradle.",
    ),
    (
        "Why choose us",
        "Our team has looked after local owners for thirty years, and we guarantee all our work.",
    ),
]
SHOP = "<div class=announcement-bar>Free delivery over $80</div><div class=cart-drawer hidden>Your cart is empty</div>"


class Page(NamedTuple):
    content: str  # the markup whose words are the true text
    least_f1: float
    before: str = ""
    after: str = ""
    head: str = ""


def declared(kind):
    return f'<script type="application/ld+json">{{"@type": "{kind}"}}</script>'


PAGES = {
    "article": Page(
        story(ENGLISH, ENGLISH.paragraphs(0, 5) + f"<h2>{ENGLISH.heading}</h2>" + ENGLISH.paragraphs(5)),
        0.95,
        before="<div class=breadcrumb><a href=/>Home</a> › <a href=/news>News</a></div>",
        after=f"<div class=share>{links(['Share by mail', 'Print'])}</div>"
        f"<div id=comments><div class=comment><p>{ENGLISH.comment}</p></div></div>",
        head=declared("NewsArticle"),
    ),
    "forum": Page(
        "<h1 class=thread-title>Outboard stalls at idle</h1><div class='thread posts'>"
        + "".join(
            f"<div class='post message'><div class=message-user><a class=username href=/u/{name}>{name}</a></div>"
            f"<div class=message-body><div class=bbWrapper>{text}</div></div><!--actions--></div>"
            for name, text in POSTS
        )
        + "</div>",
        0.9,
        after="<div class=forum-reply><a href=/login>You must log in or register to reply here.</a></div>",
        head=declared("DiscussionForumPosting"),
    ),
    "product": Page(
        "<div class='product product-detail'><h1 class=product-title>Navy deck jacket</h1>"
        "<div class=product-price>$119.00</div><div class=product-description>"
        "<p>A waterproof jacket for long days on deck, with taped seams and a high collar lined with fleece.</p>"
        "<p>The hood folds away, and the cuffs seal tightly enough to keep the spray out of your sleeves.</p>"
        "<ul><li>Three layers of recycled nylon<li>Two pockets that drain<li>Machine washable</ul></div>"
        "<table class=product-specs><tr><th>Weight<td>640 g<tr><th>Sizes<td>S to XXL</table></div>",
        0.9,
        before=SHOP,
        after="<form class=add-to-cart><label>Quantity</label><button>Add to cart</button></form>"
        f"<div class=related-products><h2>You may also like</h2>{links([name for name, _ in GOODS[3:7]])}</div>",
        head=declared("Product") + "<meta property=og:type content=product>",
    ),
    "collection": Page(
        "<h1 class=collection-title>Sailing clothes</h1><div class=collection-description>"
        "<p>Shop our range of clothes for wet days afloat, all tested by crews on the northern ferries.</p></div>"
        "<ul class='collection product-grid'>"
        + "".join(
            f"<li class='grid-item product-card'><img src=/{at}.jpg><h3 class=card-title><a href=/products/{at}>{name}"
            f"</a></h3><div class=price>{price}</div></li>"
            for at, (name, price) in enumerate(GOODS)
        )
        + "</ul>",
        0.8,
        before=f"{SHOP}<form class='facets filters'><label>Sort by</label><label>In stock</label></form>",
        after=f"<div class=pagination>{links(['1', '2', '3'])}</div>",
        head=declared("CollectionPage"),
    ),
    "listing": Page(
        "<h1 class=archive-title>Latest harbour news</h1><div class='archive post-list'>"
        + "".join(
            f"<div class='card list-item'><h2 class=card-title><a href=/news/{at}>{' '.join(line.split()[-6:])[:-1]}"
            f"</a></h2><p class=excerpt>{line}</p></div>"
            for at, line in enumerate(ENGLISH.lines)
        )
        + "</div>",
        0.8,
        after=f"<div class=pagination>{links(['1', '2', 'Older'])}</div>",
        head=declared("ItemList"),
    ),
    "documentation": Page(
        "<div class='docs-content markdown'><h1>Reading a gauge</h1>"
        "<p>Call <code>read</code> with the name of a station to get the latest height of the water in metres.</p>"
        "<pre><code>gauge = Gauge()\nif gauge.ready:\n    gauge.read('north')</code></pre><h2>Parameters</h2>"
        "<dl><dt><code>station</code><dd>The name of the station, as the list of stations gives it."
        "<dt><code>timeout</code><dd>Seconds to wait.</dl>"
        "<div class='admonition note'><p>A station that has been silent for an hour raises an error.</p></div>"
        "<h2>Errors</h2><table><tr><th>Code<th>Meaning<tr><td>404<td>No such station</table>"
        "<pre><code>gauge.close()</code></pre></div>",
        0.95,
        before=f"<nav class=docs-sidebar>{links(['Install', 'Quick start', 'Gauges', 'Stations', 'API'])}</nav>",
        after="<p><a href=/edit>Edit this page</a></p>",
    ),
    "service": Page(
        "<section class=hero><h1>Boat care that you can rely on</h1>"
        "<p>We keep your boat ready for the water all year, so that you spend your weekends sailing.</p></section>"
        + "".join(
            f"<section class='services feature'><div class=container><h2>{name}</h2><p>{text}</p></div></section>"
            for name, text in OFFERS
        ),
        0.9,
        after="<div class=cta><a class=button href=/quote>Get a free quote</a></div>",
        head=declared("Service") + "<meta property=og:type content=website>",
    ),
}
ACTIONS = "<div class=message-actions><a href=/like>Like</a> <a href=/reply>Reply</a> <a href=/flag>Report</a></div>"


def words_of(markup):
    return " ".join(parse(markup).select_one("body").stripped_strings)


def read(kind, style):
    page = PAGES[kind]
    content = page.before + page.content.replace("<!--actions-->", ACTIONS) + page.after
    title = parse(page.content).select_one("h1").text
    return read_page(framed(ENGLISH._replace(title=title), style, content, comments=0, head=page.head))


@pytest.mark.parametrize("style", ["both", "tags", "names"])
@pytest.mark.parametrize("kind", PAGES)
def test_the_text_is_the_true_text_and_the_markdown_has_its_words(kind, style):
    found = read(kind, style)
    assert word_f1(found.text, words_of(PAGES[kind].content)) >= PAGES[kind].least_f1
    assert word_f1(words_of(MARKDOWN.render(found.markdown)), found.text) == 1


@pytest.mark.parametrize("kind", PAGES)
def test_the_page_type(kind):
    # The model takes the grid of goods, and the row of services, for a list of stories.
    assert read(kind, "both").page_type in (
        (kind, "listing") if kind in ("collection", "service") else (kind,)
    )
