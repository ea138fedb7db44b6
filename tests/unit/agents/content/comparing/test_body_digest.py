"""Which differences let a body be discarded."""

import pytest

from tidecrawl.agents.content.comparing.body_digest import strict_digest

HTML = [("content-type", "text/html; charset=utf-8")]

# Each is a page with a place for the part that differs.
SAME = {
    "a comment": "<!-- served by web@ -->",
    "a script's nonce": "<script nonce='@'>go()</script>",
    "a style's nonce": "<STYLE NONCE=@>p {}</STYLE>",
    "Rails's token": '<input value="@" type="hidden" name="authenticity_token">',
    "Django's token": "<input type=hidden name=csrfmiddlewaretoken value=@>",
    "WordPress's token": '<input type="hidden" name="_wpnonce" value="@"/>',
    "a token in the head": '<meta name="csrf-token" content="@">',
    "a comment after a quoted bracket": '<a title="a > b">c</a><!-- @ -->',
}
DIFFERENT = {
    "state in a script": '<script>s = {"available": @}</script>',
    "JSON": '<script type="application/json">{"stockStatus": "@"}</script>',
    "microdata": '<link itemprop="availability" href="https://schema.org/@">',
    "a button's attribute": "<button data-@>Add to cart</button>",
    "a class": '<p class="stock-@">',
    "a checksum in the text": "<p>sha1 0123456789abcdef0123456789abcdef0123456@</p>",
    "a time with seconds": "<p>Starts at 10:20:0@</p>",
    "a token in a link": '<a href="/b?id=0123456789abcdef012@">b</a>',
    "a hidden SKU": "<input type=hidden name=sku value=@>",
    "a hidden field that ends like a token": "<input type=hidden name=annonce value=@>",
    "a token that is shown": "<input name=token value=@>",
    "the word nonce in a value": '<img alt="x nonce=@">',
    "a table in a comment": "<!-- <td>@</td> -->",
    "JSON in a comment": '<!-- {"price": @} -->',
    "a comment in a script": "<script><!-- price = @ --></script>",
    "a comment in a text area": "<textarea><!-- @ --></textarea>",
    "a comment in an attribute": '<a title="<!-- @ -->">',
    "a comment in CDATA": "<![CDATA[ > <!-- @ --> ]]>",
    "text after an empty comment": "<!--> @ -->",
    "text after a comment's odd end": "<!-- a --!> @ -->",
    "a comment with no end": "<!-- @",
}


def is_same(page, headers=HTML, encoding="utf-8"):
    first, second = (f"<p>潮の満ち引き</p>{page.replace('@', each)}".encode(encoding) for each in "12")
    return strict_digest("https://a.test/", first, headers) == strict_digest(
        "https://a.test/", second, headers
    )


@pytest.mark.parametrize("name", SAME)
def test_a_comment_a_nonce_or_a_form_token_may_differ(name):
    assert is_same(SAME[name])


@pytest.mark.parametrize("name", DIFFERENT)
def test_nothing_else_may(name):
    assert not is_same(DIFFERENT[name])


@pytest.mark.parametrize("encoding", ["cp932", "euc_jp", "iso2022_jp"])
def test_japanese_encodings_are_compared_as_text(encoding):
    headers = [("content-type", "text/html")]
    assert is_same("<!-- 表示 @ -->", headers, encoding)
    assert not is_same("<p>在庫 @</p>", headers, encoding)


@pytest.mark.parametrize("kind", ["text/plain", "application/xml", "", "text/html, text/plain"])
def test_every_byte_counts_outside_html(kind):
    assert not is_same("<!-- @ -->", [("content-type", kind)])


def test_a_header_that_stages_read_counts():
    digests = {
        strict_digest("https://a.test/", b"<p>a", [*HTML, ("x-robots-tag", tag)]) for tag in ("all", "none")
    }
    assert len(digests) == 2
