import pytest

from tidecrawl.agents.fetch.visit.redirects import redirect_target
from tidecrawl.infra.http.response import Response

SITE = "https://a.test"
HERE = SITE + "/dir/page?q=1"
NEXT = SITE + "/next"
GO = '<meta http-equiv="refresh" content="0; url=/next">'


def page(body, kind="text/html", status=200):
    body = body.encode() if isinstance(body, str) else body
    return redirect_target(HERE, Response(status=status, headers=[("content-type", kind)], body=body))


@pytest.mark.parametrize(
    ("status", "location", "target"),
    [
        *((status, b"/next", NEXT) for status in (301, 302, 303, 307, 308)),
        *((status, b"/next", None) for status in (200, 201, 300, 304, 404)),
        (302, b"", None),
        (302, b"?q=1#top", HERE),
        (302, b"//B.test:443/a b", "https://b.test/a%20b"),
        (302, "/あ?表".encode("cp932"), SITE + "/%82%A0?%95\\"),
        (302, "/だ?あ".encode(), SITE + "/%E3%81%A0?%E3%81%82"),
        (302, "http://日本語.jp/あ".encode(), "http://xn--wgv71a119e.jp/%E3%81%82"),
        (302, b"mailto:me@a.test", "mailto:me@a.test"),
        (302, b"file:///etc/hosts", "file:///etc/hosts"),
        (302, b"http://[bad", "http://[bad"),
    ],
)
def test_location(status, location, target):
    response = Response(status=status, headers=[("location", location.decode("latin-1"))])
    assert redirect_target(HERE, response) == target


@pytest.mark.parametrize(
    ("content", "target"),
    [
        *((text, NEXT) for text in ("0;url=/next", " 5 , URL = '/next' x", "0.5; /next", "10 url='/next")),
        *((text, None) for text in ("0", "0;", "0; url=", "11; url=/next", "url=/next", "0; url=#top")),
        ("9" * 5000 + ";url=/next", None),
        ("0; url=javascript:go()", None),
        ("0; url=/next?a=1&copy=2", NEXT + "?a=1&copy=2"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refresh_in_a_header_and_in_a_page(content, target):
    assert redirect_target(HERE, Response(status=200, headers=[("refresh", content)])) == target
    assert page(f'<meta http-equiv=refresh content="{content}">') == target


PAGES = {
    "upper case": ("<META CONTENT='0;URL=/next' HTTP-EQUIV = 'Refresh'/>", NEXT),
    "no quotes": ("<meta http-equiv=refresh content=0;url=/next>", NEXT),
    "references": (GO.replace("/next", "&#47;next?a&amp;b"), NEXT + "?a&b"),
    "after text": ("<p>" + "words " * 999 + GO, NEXT),
    "first of two": (GO + GO.replace("next", "other"), NEXT),
    "base": ('<base href="//b.test/x/">' + GO.replace("/next", "next"), "https://b.test/x/next"),
    "bad base": ('<base href="http://[">' + GO, NEXT),
    "comment": (f"<!--[if IE]>{GO}<![endif]-->", None),
    "after a comment and a script": (f"<!-- <script> --><script>'<!--'</script>{GO}", NEXT),
    "script": (f"<SCRIPT>write('{GO}')</SCRIPT>", None),
    "textarea": (f"<textarea>{GO}</textarea>", None),
    "template": (f"<template>{GO}</template>", None),
    "attribute": (f"<a title='>{GO}'>", None),
    "noscript on an empty page": (
        f"<title>T</title><script>{'x' * 999}</script><noscript>{GO}</noscript>",
        NEXT,
    ),
    "noscript on a full page": (f"<noscript>{GO}</noscript><p>{'words ' * 99}", None),
    "noscript, text far down": (f"<noscript>{GO}</noscript>{'<i>' * 9999}{'words ' * 99}", None),
}


@pytest.mark.parametrize(("html", "target"), PAGES.values(), ids=PAGES)
def test_meta_refresh(html, target):
    assert page(html) == target


def test_only_a_successful_html_page_refreshes():
    assert (page(GO, kind="text/plain"), page(GO, status=404), page(GO, kind="")) == (None, None, NEXT)


@pytest.mark.parametrize(
    ("encoding", "label", "target"),
    [
        ("utf-8", "shift_jis", "/%E3%81%82?%E3%81%82"),
        ("utf-16", "", "/%E3%81%82?%E3%81%82"),
        ("utf-16-be", "utf-16be", "/%E3%81%82?%E3%81%82"),
        ("cp932", "Shift_JIS", "/%E3%81%82?%82%A0"),
        ("euc-jp", "euc-jp", "/%E3%81%82?%A4%A2"),
        ("cp932", "punycode", "/%E3%81%82?%82%A0"),
        ("cp932", "zlib", "/%E3%81%82?%82%A0"),
    ],
)
def test_a_refresh_in_any_encoding(encoding, label, target):
    html = f"<meta charset={label}><title>ページは移動しました</title>" + GO.replace("/next", "/あ?あ")
    kind = f"text/html; charset={label}" if "16" in label else "text/html"
    assert page(html.encode(encoding), kind) == SITE + target


@pytest.mark.parametrize(
    "piece", ["<div>", "<", "<a ", "<a b='", "<!--", "<script>", "-equiv ", "<meta a ", " "]
)
def test_a_hostile_page_is_passed_over(piece):
    assert page(f"<!--{GO}-->" + piece * ((10 << 20) // len(piece))) is None
