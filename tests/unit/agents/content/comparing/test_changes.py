"""What counts as a change to a page, for the interval of its recrawls."""

from datetime import UTC, datetime, timedelta

import pytest

from tidecrawl.agents.content.comparing.changes import weigh
from tidecrawl.schemas.bodies import pack

THEN = datetime(2026, 3, 4, 10, 20, tzinfo=UTC)
NOW = THEN + timedelta(days=9)
PROSE = "<p>" + " ".join(f"word{n}" for n in range(400)) + "</p>"


def compare(old, new, content_type="text/html; charset=utf-8"):
    def body(markup, at):
        page = f"<html><head></head><body>{markup}{PROSE}</body></html>"
        return pack(page.encode()), [("content-type", content_type)], at

    after, before, share = weigh("https://shop.test/a", body(new, NOW), body(old, THEN))
    assert (after.essence == before.essence) == (share == 0)
    return share


SAME = {
    "a form's token": ('<input type=hidden name=csrf value="a">', '<input type=hidden name=csrf value="b">'),
    "a script's nonce": ("<script nonce=1>var t = 17</script>", "<script nonce=2>var t = 18</script>"),
    "a comment": ("<!-- web3 -->", "<!-- web7 -->"),
    "a clock": ("Made at 2026-03-04 10:20:01", "Made at 2026-03-13 10:20:44"),
    "a Japanese clock": ("2026年3月4日 10時20分01秒 現在", "2026年3月13日 10時21分44秒 現在"),
    "an HTTP date": ("Wed, 04 Mar 2026 10:20:01 GMT", "Fri, 13 Mar 2026 10:20:09 GMT"),
    "today's date": ("本日 2026/03/04(水)", "本日 2026/03/13(金)"),
    "a stopwatch": ("Built in 0.0312 s", "Built in 0.1200 s"),
    "an age": ("3 minutes ago", "7 hours ago"),
    "a request id": ("Ray 7d3f9a0b12c4e5f6", "Ray 8e1a2b3c4d5e6f70"),
    "a session in a link": (
        '<a href="/b?sid=0123456789abcdef0123">b</a>',
        '<a href="/b?sid=fedcba98765432100000">b</a>',
    ),
    "a cache buster": (
        f'<img src="/a.png?{THEN.timestamp():.0f}">',
        f'<img src="/a.png?{NOW.timestamp():.0f}">',
    ),
    "spacing": ("<p>a b</p>", "<p>a\n  b</p>"),
}
VITAL = {
    "yen": ("¥12,800", "¥11,800"),
    "full-width yen": ("１２，８００円", "１２，９００円"),
    "euros": ("1.299,00 €", "1.199,00 €"),
    "a bare number in a price's element": ("<b class=Price>128</b>", "<b class=Price>118</b>"),
    "a price in a script": ('<script>s = {"price": 12.5}</script>', '<script>s = {"price": 11.5}</script>'),
    "stock in JSON-LD": (
        '<script type="application/ld+json">{"availability": "InStock"}</script>',
        '<script type="application/ld+json">{"availability": "OutOfStock"}</script>',
    ),
    "stock in a script": (
        '<script>s = {"available": true}</script>',
        '<script>s = {"available": false}</script>',
    ),
    "noindex": ('<meta name=robots content="all">', '<meta name=robots content="noindex">'),
    "the title": ("<title>Hat</title>", "<title>Cap</title>"),
}
SMALL = {
    "a word": ("in stock", "sold out"),
    "a Japanese character": ("在庫あり", "在庫なし"),
    "an old date": ("Published 2025-01-02", "Published 2025-01-03"),
    "a departure": ("Leaves at 10:20", "Leaves at 10:35"),
    "a link's target": ('<a href="/p/1">more</a>', '<a href="/p/2">more</a>'),
    "a picture named by its hash": ('<img src="/0123456789abcdef.png">', '<img src="/fedcba9876543210.png">'),
    "a barcode": ("JAN 4901234567894", "JAN 4901234567900"),
}


@pytest.mark.parametrize("name", SAME)
def test_a_token_or_a_timestamp_is_no_change(name):
    assert compare(*SAME[name]) == 0


@pytest.mark.parametrize("name", VITAL)
def test_a_price_is_a_change_at_any_threshold(name):
    assert compare(*VITAL[name]) == 1


@pytest.mark.parametrize("name", SMALL)
def test_other_changes_are_weighed_by_their_share(name):
    assert 0 < compare(*SMALL[name]) < 0.02


def test_any_byte_of_another_kind_of_file_is_a_change():
    assert compare("10:20:01", "10:20:02", "application/json") == 1
